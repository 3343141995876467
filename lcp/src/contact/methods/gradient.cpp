#include "contact/methods/gradient.hpp"

#include <new>
#include <utility>

#include "stiction/kernels/errors.hpp"

namespace stiction::methods {
namespace {

// Nominal seconds, on one core and on a Hopper GPU. A column holds three entries.
constexpr double kCostOfSteppedRow = 1e-8;
constexpr double kCostOfColumn = 1.5e-9;
constexpr double kCostOfStepOnGpu = 5e-6;
constexpr double kCostOfColumnOnGpu = 1e-11;

}  // namespace

void Gradient::prepare() {
  if (sweeper_) return;
  kernels::GradientProblem problem = task_->gradient_form();
  const auto columns =
      static_cast<double>(problem.outer.columns.size() + problem.inner.columns.size());
  step_cost_ = task_->shape.device.backend() == Backend::cuda
                   ? kCostOfStepOnGpu + kCostOfColumnOnGpu * columns
                   : kCostOfSteppedRow * task_->shape.rows + kCostOfColumn * columns;
  sweeper_ = kernels::make_gradient_sweeper(task_->shape.device, std::move(problem));
}

double Gradient::step_cost() {
  prepare();
  return step_cost_;
}

bool Gradient::is_possible() {
  try {
    if (!too_large_) prepare();
  } catch (const InputError&) {
    too_large_ = true;
  } catch (const DeviceError&) {
    too_large_ = true;
  } catch (const std::bad_alloc&) {
    too_large_ = true;
  }
  return !too_large_;
}

Result Gradient::run(Values& x, const Settings& limits, Watcher* watcher) {
  prepare();
  sweeper_->start(x, {.tolerance = limits.tolerance,
                      .max_sweeps = limits.max_iterations,
                      .measure = limits.error_measure,
                      .variant = Variant::automatic,
                      .least_q = limits.least_q_norm});
  const kernels::Course course = drive(*sweeper_, limits, step_cost_, *stopwatch_, watcher);
  sweeper_->finish(x);
  Result result = kernels::result_of(course, task_->shape.device.backend());
  result.method = Method::gradient;
  return result;
}

}  // namespace stiction::methods
