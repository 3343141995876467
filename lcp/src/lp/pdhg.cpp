#include "lp/pdhg.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "lp/prepared_program.hpp"

namespace stiction::lp {
namespace {

using kernels::PdhgPoint;

// If the iteration's own error is this far under the tolerance, and within the rounding of the
// caller's precision, and the check still fails, then that precision cannot hold an answer.
constexpr double kHopelessMargin = 1e-3;

// A ray that has failed is tried again after this part of the iterations so far.
constexpr std::int64_t kRayRetryDivisor = 16;

// The driver takes iterations spent before it began for its own, and so for quick ones.
constexpr std::int64_t kMostRunGrowth = 8;

double ray_tolerance(const Settings& settings) {
  return std::min(settings.tolerance, programs::kRayTolerance);
}

// On the slow side, so that the first run of iterations is short rather than long.
double guess_iteration_seconds(const GivenProgram& program, Backend backend) {
  const double work = 2.0 * program.matrix.entries + program.rows() + program.columns();
  return backend == Backend::cpu ? 1e-7 + 2e-9 * work : 5e-6 + 2e-11 * work;
}

}  // namespace

Result Pdhg::solve(const Task& task, std::int64_t spent) {
  task_ = &task;
  const Settings& settings = task.settings;
  const Backend backend = task.device.backend();
  told_ = {.sweeps = spent};
  longest_run_ = std::numeric_limits<int>::max();
  if (spent >= task.max_iterations) answer_->measure();
  if (program_->has_crossed_bounds) {
    std::ranges::fill(answer_->trial_y, 0);
    answer_->offer_infeasibility_ray(0);
    end(Status::infeasible);
  } else if (settings.tolerance > 0 && answer_->error() <= settings.tolerance) {
    end(Status::solved);
  } else if (spent >= task.max_iterations) {
    end(settings.tolerance > 0 ? Status::iteration_limit : Status::unchecked);
  } else {
    set_up();
  }
  if (told_.running) {
    told_ = drive(*this, settings, guess_iteration_seconds(*program_, backend), task.stopwatch);
  }
  if (std::isinf(answer_->error())) answer_->measure();
  return {.status = told_.status,
          .backend = backend,
          .variant = backend == Backend::cpu ? Variant::simd : Variant::full_kernel,
          .method = Method::pdhg,
          .iterations = told_.sweeps,
          .error = answer_->error(),
          .objective = answer_->objective()};
}

void Pdhg::set_up() {
  if (has_time()) presolve_.reduce(*program_, task_->deadline());
  if (has_time() && task_->settings.tolerance > 0) offer_rays_of_presolve();
  if (has_time()) scaling_.fit(*program_, presolve_, task_->deadline());
  if (!has_time()) return;
  course_ = {.units = scaling_.units(),
             .max_iterations = task_->max_iterations,
             .iterations = told_.sweeps,
             .step = scaling_.step()};
  start_engine(task_->begins_in_float);
}

/// Whether the solve goes on. It ends it if the deadline has passed.
bool Pdhg::has_time() {
  if (told_.running && task_->deadline().has_passed()) end(task_->deadline().status());
  return told_.running;
}

void Pdhg::offer_rays_of_presolve() {
  const double tolerance = ray_tolerance(task_->settings);
  if (presolve_.infeasibility_ray(answer_->trial_y) &&
      answer_->offer_infeasibility_ray(tolerance)) {
    end(Status::infeasible);
  } else if (presolve_.unboundedness_ray(answer_->trial_x) &&
             answer_->offer_unboundedness_ray(tolerance)) {
    end(Status::unbounded);
  }
}

/// Begins an epoch at the best answer so far.
void Pdhg::start_engine(bool in_float) {
  const Device& device = task_->device;
  Engines& engines = engines_[device.backend() == Backend::cpu ? 0 : 1];
  std::unique_ptr<kernels::PdhgEngine>& engine = in_float ? engines.in_float : engines.in_double;
  if (!engines.memory) engines.memory = kernels::make_packed_program(device);
  if (!engine && in_float) engine = kernels::make<kernels::PdhgIn<float>>(device, engines.memory);
  if (!engine) engine = kernels::make<kernels::PdhgIn<double>>(device, engines.memory);
  engine_ = engine.get();
  const Deadline deadline = task_->deadline();
  if (!engine_->start(PreparedProgram(*program_, presolve_, scaling_, *answer_, deadline))) {
    return end(deadline.status());
  }

  course_.tolerance = task_->settings.tolerance;
  course_.in_float = in_float;
  course_.restarted_at = course_.gain_at = course_.iterations;
  course_.next_check = course_.iterations + 1;
  course_.best_error = course_.gain_error = programs::kInfinity;
  if (!std::isnormal(course_.weight)) course_.weight = course_.fallback_weight = 1;
}

void Pdhg::advance(std::int64_t iterations) {
  iterations = std::min(iterations, longest_run_);
  longest_run_ = kMostRunGrowth * iterations;
  engine_->advance(course_, iterations);
  told_.sweeps = course_.iterations;
  told_.best_error = std::min(course_.best_error, answer_->error());
}

void Pdhg::check(When when) {
  if (!course_.running) return verify_claim();
  if (when == When::now && std::isfinite(course_.best_error) && verify_point()) end(Status::solved);
}

void Pdhg::verify_claim() {
  const Settings& settings = task_->settings;
  const Status claim = course_.status;
  const bool last = course_.iterations >= task_->max_iterations;
  if (claim == Status::infeasible || claim == Status::unbounded) {
    if (verify_ray(claim)) return end(claim);
    course_.rays_after = course_.iterations + course_.iterations / kRayRetryDivisor;
    course_.running = !last;
    if (!last) return;
  }

  if (verify_point()) return end(Status::solved);
  if (settings.tolerance == 0) return end(claim);
  if (last) return end(Status::iteration_limit);
  course_.running = true;
  if (course_.in_float) return start_engine(false);
  if (claim != Status::solved) return end(claim);
  if (course_.best_error <= std::min(kHopelessMargin * settings.tolerance, program_->rounding)) {
    return end(Status::stalled);
  }
  course_.tolerance = course_.best_error / 2;
}

bool Pdhg::verify_point() {
  const double tolerance = task_->settings.tolerance;
  engine_->read(PdhgPoint::best, answer_->trial_x, answer_->trial_y);
  presolve_.restore_x(answer_->trial_x);
  presolve_.restore_duals(answer_->trial_y);
  answer_->offer_point(tolerance == 0);
  return tolerance > 0 && answer_->error() <= tolerance;
}

bool Pdhg::verify_ray(Status claim) {
  const double tolerance = ray_tolerance(task_->settings);
  const auto verify = [&](PdhgPoint point) {
    engine_->read(point, answer_->trial_x, answer_->trial_y);
    if (claim == Status::unbounded) return answer_->offer_unboundedness_ray(tolerance);
    presolve_.restore_ray(answer_->trial_y);
    return answer_->offer_infeasibility_ray(tolerance);
  };
  return verify(PdhgPoint::move) || verify(PdhgPoint::image);
}

void Pdhg::end(Status status) {
  told_.status = status;
  told_.running = false;
}

}  // namespace stiction::lp
