#include "stiction/lcp/derivative.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>
#include <vector>

#include "available_memory.hpp"
#include "deadline.hpp"
#include "derivative/active_set.hpp"
#include "derivative/adjoint_system.hpp"
#include "derivative/solved_problem.hpp"
#include "messages.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction {
namespace {

using methods::Values;

// Well above what the rounding of a singular W leaves of its zero eigenvalues.
template <class T>
constexpr double kDefaultCutoff = std::is_same_v<T, float> ? 1e-5 : 1e-10;

// Some thousands of float64 roundings, as a simulator leaves in q.
constexpr double kNoiseShare = 1e-12;

DerivativeSettings checked(const DerivativeSettings& settings) {
  if (!(settings.tolerance >= 0)) {
    throw InputError(sentence("tolerance is ", settings.tolerance, ", but must not be negative"));
  }
  if (!(settings.cutoff == 0 || (settings.cutoff >= 1e-14 && settings.cutoff < 1))) {
    throw InputError(
        sentence("cutoff is ", settings.cutoff, ", but must be 0, or from 1e-14 to below 1"));
  }
  return settings;
}

// The solve cannot tell states apart that are closer than its residual, so those are in doubt. But
// most are still right as found, so only those within a typical row's residual are overruled. The
// cap keeps a rough answer from putting every contact at a kink.
std::vector<derivative::Margins> margins_of(const derivative::SolvedProblem& solved,
                                            double rounding) {
  struct Island {
    double need = 0;
    double residual = 0;
    int rows = 0;
  };
  const methods::System& system = solved.system;
  const Values rho = system.impulse_scales();
  Values u;
  system.velocities(solved.impulses, u);
  std::vector<Island> islands(rho.size());
  const auto island_of = [&](int constraint) -> Island& {
    const int label = solved.islands[constraint];
    return islands[label >= 0 ? label : kernels::IslandLabel::diverged(label)];
  };
  for (int i = 0; i < system.constraints(); ++i) {
    Island& own = island_of(i);
    own = {std::max(own.need, system.need(i, rho[i])),
           std::hypot(own.residual, system.residual(i, solved.impulses, u, rho[i])),
           own.rows + system.width_of(i)};
  }
  // An island whose q is mere noise beside the others' lies at a kink for any practical change.
  double noise = 0;
  for (const Island& own : islands) noise = std::max(noise, kNoiseShare * own.need);
  std::vector<derivative::Margins> margins;
  for (int i = 0; i < system.constraints(); ++i) {
    const Island& own = island_of(i);
    const auto limited = [&](double v) {
      return std::clamp(v, 8 * rounding * own.need, 1e-3 * own.need);
    };
    margins.push_back(
        {limited(own.residual / std::sqrt(own.rows)), std::max(limited(10 * own.residual), noise)});
  }
  return margins;
}

// g + Wᵀ a
Values plus_transposed_product(Values g, const linear::SparseColumns& w, const Values& a) {
  for (int j = 0; j < w.size(); ++j) {
    for (int k = w.starts[j]; k < w.starts[j + 1]; ++k) g[j] += w.values[k] * a[w.rows[k]];
  }
  return g;
}

}  // namespace

template <class T>
class Derivative<T>::Workspace {
 public:
  template <class Input>
  Workspace(const Input& input, const Device& device, const DerivativeSettings& settings)
      : device_(device),
        solved_(derivative::checked_copy(input, device, checked(settings).tolerance)),
        active_(solved_.system, solved_.impulses,
                margins_of(solved_, std::numeric_limits<T>::epsilon())),
        adjoint_(active_.reduce(solved_.system.w),
                 settings.cutoff > 0 ? settings.cutoff : kDefaultCutoff<T>,
                 Deadline({.stop = settings.stop, .on_poll = settings.on_poll}, Stopwatch())) {}

  // In the symbols of ActiveSet, a loss with the gradient g changes by g·dx. With Aᵀ λ = Bᵀ g, its
  // gradients are  q̄ = -C λ,  W̄ = q̄ xᵀ  and  θ̄ = Eᵀ(g + Wᵀ q̄).
  GradientResult backward(VectorView<const T> impulse_gradient, const Gradients<T>& out) {
    require_size("impulse_gradient", impulse_gradient, solved_.impulses.size(), "rows");
    require_fit(out);
    const std::vector<T> given =
        derivative::finite_copy("impulse_gradient", impulse_gradient, device_);
    const Values g(given.begin(), given.end());

    const auto [lambda, residual] = adjoint_.solve(active_.gather(g));
    const Values by_q = active_.scatter(lambda);
    const auto by_law = active_.law_gradients(plus_transposed_product(g, solved_.system.w, by_q));

    deliver(out.matrix,
            [&](T* host) { solved_.shape.write_outer_product(by_q, solved_.impulses, host); });
    deliver_values(out.q, by_q);
    deliver_values(out.mu, by_law.mu);
    deliver_values(out.lower, by_law.lower);
    deliver_values(out.upper, by_law.upper);
    return {.error = solved_.error,
            .active_rows = active_.size(),
            .kinks = active_.kinks(),
            .singular = adjoint_.singular(),
            .unresolved = residual > 0 ? residual / active_.gathered_size(g) : 0};
  }

 private:
  void require_fit(const Gradients<T>& out) const {
    const auto require = [&](const char* name, VectorView<T> view, std::size_t count,
                             const char* things) {
      if (view.empty()) return;
      require_size(name, view, count, things);
      if (view.memory() == Memory::host) return;
      if (device_.backend() == Backend::cpu) {
        throw InputError(sentence(name, " is in device memory, but the device is the CPU"));
      }
      require_memory(static_cast<double>(count) * sizeof(T), name);
    };
    const std::size_t rows = solved_.impulses.size();
    require("the gradient of q", out.q, rows, "rows");
    require("the gradient of the matrix", out.matrix, solved_.shape.entries, "matrix entries");
    require("the gradient of mu", out.mu, solved_.system.mu.size(), "contacts");
    require("the gradient of lower", out.lower, solved_.boxed ? rows : 0, "lower bounds");
    require("the gradient of upper", out.upper, solved_.boxed ? rows : 0, "upper bounds");
  }

  /// `write` fills an array in host memory.
  template <class Write>
  void deliver(VectorView<T> view, Write write) const {
    if (view.empty()) return;
    if (view.memory() == Memory::host) return write(view.data());
    std::vector<T> staged(view.size());
    write(staged.data());
    detail::copy(device_, detail::as_bytes(VectorView<const T>(staged)), detail::as_bytes(view));
  }

  void deliver_values(VectorView<T> view, const Values& values) const {
    deliver(view, [&](T* host) { std::copy(values.begin(), values.end(), host); });
  }

  Device device_;
  derivative::SolvedProblem solved_;
  derivative::ActiveSet active_;
  derivative::AdjointSystem adjoint_;
};

template <class T>
Derivative<T>::Derivative(const Lcp<T>& problem, VectorView<const T> impulses, const Device& device,
                          const DerivativeSettings& settings)
    : workspace_(std::make_unique<Workspace>(DenseInput<T>(problem, impulses), device, settings)) {}

template <class T>
Derivative<T>::Derivative(const BoxedLcp<T>& problem, VectorView<const T> impulses,
                          const Device& device, const DerivativeSettings& settings)
    : workspace_(std::make_unique<Workspace>(DenseInput<T>(problem, impulses), device, settings)) {}

template <class T>
Derivative<T>::Derivative(const FrictionProblem<T>& problem, VectorView<const T> impulses,
                          const Device& device, const DerivativeSettings& settings)
    : workspace_(std::make_unique<Workspace>(DenseInput<T>(problem, impulses), device, settings)) {}

template <class T>
Derivative<T>::Derivative(const SparseFrictionProblem<T>& problem, VectorView<const T> impulses,
                          const Device& device, const DerivativeSettings& settings)
    : workspace_(std::make_unique<Workspace>(SparseInput<T>(problem, impulses), device, settings)) {
}

template <class T>
Derivative<T>::Derivative(Derivative&& other) noexcept = default;
template <class T>
Derivative<T>& Derivative<T>::operator=(Derivative&& other) noexcept = default;
template <class T>
Derivative<T>::~Derivative() = default;

template <class T>
GradientResult Derivative<T>::backward(VectorView<const T> impulse_gradient,
                                       const Gradients<T>& gradients) {
  return workspace_->backward(impulse_gradient, gradients);
}

template class Derivative<float>;
template class Derivative<double>;

}  // namespace stiction
