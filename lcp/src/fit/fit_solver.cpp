#include <utility>

#include "fit/fits.hpp"
#include "program/transfer.hpp"
#include "stiction/lcp/fit.hpp"

namespace stiction {
namespace {

// A step makes several round trips to the GPU, in about the time in which a core does this much.
constexpr double kLeastGpuMultiplications = 2e7;

Device place_fit(const fits::Samples& samples, const Device& device) {
  const double multiplications =
      static_cast<double>(samples.matrix.size()) * static_cast<double>(samples.columns());
  const bool stays =
      multiplications == 0 || (device.automatic() && multiplications < kLeastGpuMultiplications);
  return stays ? Device::cpu(device.threads()) : device;
}

template <class Fit, class T, class Run>
FitResult solve_fit(const Fit& fit, VectorView<T> coefficients, const Device& device,
                    const Settings& settings, Run run) {
  Monitor monitor(settings, Method::newton);
  const auto checked = fits::checked_samples(fit, coefficients, device, monitor.deadline());
  if (!checked) {
    programs::deliver(programs::Values(coefficients.size()), coefficients, device);
    return {{.status = monitor.deadline().status(),
             .method = Method::newton,
             .error = programs::kInfinity,
             .seconds = monitor.seconds(),
             .objective = programs::kInfinity}};
  }
  const fits::Samples& samples = *checked;
  const Device place = place_fit(samples, device);
  fits::Newton newton(samples, place, monitor.deadline());
  fits::BestFit best(samples.columns(), settings.tolerance, programs::round_to<T>);
  const fits::Outcome outcome = run(samples, newton, best, monitor);
  programs::deliver(best.x(), coefficients, device);
  return {{.status = outcome.status,
           .backend = place.backend(),
           .method = Method::newton,
           .through_host = samples.from_device || any_on_device(coefficients),
           .iterations = monitor.iterations(),
           .error = best.quality().error,
           .seconds = monitor.seconds(),
           .objective = best.quality().objective},
          outcome.advice};
}

}  // namespace

template <class T>
FitSolver<T>::FitSolver(const Device& device, Settings settings)
    : device_(device), settings_(std::move(settings)) {
  validate(settings_, Method::newton);
}

template <class T>
FitResult FitSolver<T>::solve(const NormFit<T>& fit, VectorView<T> coefficients) {
  return solve_fit(fit, coefficients, device_, settings_, [&](const auto& samples, auto&... state) {
    return fits::Outcome{fits::fit_norm(samples, fit.p, state...)};
  });
}

template <class T>
FitResult FitSolver<T>::solve(const LogisticFit<T>& fit, VectorView<T> coefficients) {
  return solve_fit(fit, coefficients, device_, settings_, fits::fit_logistic);
}

template class FitSolver<float>;
template class FitSolver<double>;

}  // namespace stiction
