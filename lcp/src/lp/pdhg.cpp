// The primal-dual hybrid gradient method, applied to linear programs as in the PDLP of Applegate
// and others (2021).

#include "lp/pdhg.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>

namespace stiction::lp {
namespace {

using kernels::PdhgPoint;
using programs::Ray;

// If the iteration's own error is this far under the tolerance, and within the rounding of the
// caller's precision, and the check still fails, then that precision cannot hold an answer.
constexpr double kStallMargin = 1e-3;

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

// On the slow side too. The iteration ends this much sooner, so that its answer can be checked.
double guess_check_seconds(const GivenProgram& program) {
  return 1e-7 * (1.0 * program.matrix.entries + program.rows() + program.columns());
}

/// Shows an engine the presolved program with its scales, and the answer so far as its start.
class PreparedProgram final : public kernels::PdhgProblem {
 public:
  PreparedProgram(const GivenProgram& program, const Presolve& presolve, const Scaling& scaling,
                  const Answer& answer, const Deadline& deadline)
      : program_(&program), presolve_(&presolve), answer_(&answer) {
    interruption = &deadline;
    row_scale = scaling.row_scale();
    column_scale = scaling.column_scale();
    units = scaling.units();
    scratch = program.scratch;
  }

  [[nodiscard]] bool list_entries(const Visit& visit) const override {
    const programs::GivenMatrix& matrix = program_->matrix;
    std::array<Entry, kBatchEntries> batch{};
    std::size_t count = 0;
    bool in_time = !interruption->has_passed();
    for (int line = 0; line < matrix.lines() && in_time; ++line) {
      matrix.for_each_in(line, [&](int index, double value, int /*place*/) {
        batch[count++] = matrix.by_rows ? Entry{line, index, value} : Entry{index, line, value};
        if (count < batch.size()) return;
        visit(batch);
        count = 0;
        in_time = !interruption->has_passed();
      });
    }
    visit(std::span(batch).first(count));
    return in_time;
  }

  [[nodiscard]] Line row(int i) const override {
    const Interval bounds = presolve_->row_bounds(i);
    return {bounds.lower, bounds.upper, answer_->y[i]};
  }

  [[nodiscard]] Line column(int j) const override {
    const Interval bounds = presolve_->bounds(j);
    return {bounds.lower, bounds.upper, answer_->x[j], program_->cost[j]};
  }

 private:
  /// They fit in the first cache, and outweigh a look at the clock.
  static constexpr std::size_t kBatchEntries = 1024;

  const GivenProgram* program_;
  const Presolve* presolve_;
  const Answer* answer_;
};

}  // namespace

Result Pdhg::solve(const Request& request, std::int64_t spent) {
  request_ = &request;
  deadline_ = request.deadline();
  const Settings& settings = request.settings;
  const Backend backend = request.device.backend();
  progress_ = {.sweeps = spent};
  longest_run_ = std::numeric_limits<int>::max();
  if (spent >= request.max_iterations) answer_->measure();
  if (program_->has_crossed_bounds) {
    std::ranges::fill(answer_->trial_y, 0);
    answer_->offer_ray(Ray::infeasibility, 0);
    end(Status::infeasible);
  } else if (settings.tolerance > 0 && answer_->error() <= settings.tolerance) {
    end(Status::solved);
  } else if (spent >= request.max_iterations) {
    end(settings.tolerance > 0 ? Status::iteration_limit : Status::unchecked);
  } else {
    set_up();
  }
  if (progress_.running) {
    std::optional<Settings> sooner;
    if (const double spare = guess_check_seconds(*program_) - Overtime::kSeconds; spare > 0) {
      sooner.emplace(settings).time_limit = std::max(0.0, settings.time_limit - spare);
    }
    progress_ = drive(*this, sooner ? *sooner : settings,
                      guess_iteration_seconds(*program_, backend), request.stopwatch);
  }
  if (std::isinf(answer_->error())) answer_->measure();
  return {.status = progress_.status,
          .backend = backend,
          .variant = backend == Backend::cpu ? Variant::simd : Variant::full_kernel,
          .method = Method::pdhg,
          .iterations = progress_.sweeps,
          .error = answer_->error(),
          .objective = answer_->objective()};
}

void Pdhg::set_up() {
  if (has_time()) presolve_.reduce(*program_, deadline_);
  if (has_time() && request_->settings.tolerance > 0) offer_rays_of_presolve();
  if (has_time()) scaling_.fit(*program_, presolve_, deadline_);
  if (!has_time()) return;
  state_ = {.units = scaling_.units(),
            .max_iterations = request_->max_iterations,
            .iterations = progress_.sweeps,
            .step = scaling_.step()};
  start_engine(request_->begins_in_float);
}

/// Whether the solve goes on. It ends it if the deadline has passed.
bool Pdhg::has_time() {
  program_->overtime.look();
  if (progress_.running && deadline_.has_passed()) end(deadline_.status());
  return progress_.running;
}

void Pdhg::offer_rays_of_presolve() {
  const double tolerance = ray_tolerance(request_->settings);
  if (presolve_.infeasibility_ray(answer_->trial_y) &&
      answer_->offer_ray(Ray::infeasibility, tolerance)) {
    end(Status::infeasible);
  } else if (presolve_.unboundedness_ray(answer_->trial_x) &&
             answer_->offer_ray(Ray::descent, tolerance)) {
    end(Status::unbounded);
  }
}

/// Begins an epoch at the best answer so far.
void Pdhg::start_engine(bool in_float) {
  const Device& device = request_->device;
  Engines& engines = engines_[device.backend() == Backend::cpu ? 0 : 1];
  std::unique_ptr<kernels::PdhgEngine>& engine = in_float ? engines.in_float : engines.in_double;
  if (!engines.memory) engines.memory = kernels::make_packed_program(device);
  if (!engine && in_float) engine = kernels::make<kernels::PdhgIn<float>>(device, engines.memory);
  if (!engine) engine = kernels::make<kernels::PdhgIn<double>>(device, engines.memory);
  engine_ = engine.get();
  if (!engine_->start(PreparedProgram(*program_, presolve_, scaling_, *answer_, deadline_))) {
    return end(deadline_.status());
  }

  state_.tolerance = request_->settings.tolerance;
  state_.in_float = in_float;
  state_.restarted_at = state_.gain_at = state_.iterations;
  state_.next_check = state_.iterations + 1;
  state_.best_error = state_.gain_error = programs::kInfinity;
  // The rounding of floats, once they stall, drives the weight far from any use.
  state_.weight = state_.fallback_weight;
  state_.offset_sum = 0;
}

void Pdhg::advance(std::int64_t iterations) {
  iterations = std::min(iterations, longest_run_);
  longest_run_ = kMostRunGrowth * iterations;
  engine_->advance(state_, iterations);
  progress_.sweeps = state_.iterations;
  progress_.best_error = std::min(state_.best_error, answer_->error());
}

void Pdhg::check(When when) {
  if (!state_.running) return verify_claim();
  if (when == When::now && std::isfinite(state_.best_error) && verify_point()) end(Status::solved);
}

void Pdhg::verify_claim() {
  const Settings& settings = request_->settings;
  const Status claim = state_.status;
  const bool last = state_.iterations >= request_->max_iterations;
  if (claim == Status::infeasible || claim == Status::unbounded) {
    if (verify_ray(claim)) return end(claim);
    state_.rays_after = state_.iterations + state_.iterations / kRayRetryDivisor;
    state_.running = !last;
    if (!last) return;
  }

  if (verify_point()) return end(Status::solved);
  if (settings.tolerance == 0) return end(claim);
  if (last) return end(Status::iteration_limit);
  state_.running = true;
  if (state_.in_float) return start_engine(false);
  if (claim != Status::solved) return end(claim);
  if (state_.best_error <= std::min(kStallMargin * settings.tolerance, program_->rounding)) {
    return end(Status::stalled);
  }
  state_.tolerance = state_.best_error / 2;
}

bool Pdhg::verify_point() {
  const double tolerance = request_->settings.tolerance;
  engine_->read(PdhgPoint::best, answer_->trial_x, answer_->trial_y);
  presolve_.restore_x(answer_->trial_x);
  presolve_.restore_duals(answer_->trial_y);
  answer_->offer_point(tolerance == 0);
  return tolerance > 0 && answer_->error() <= tolerance;
}

bool Pdhg::verify_ray(Status claim) {
  const double tolerance = ray_tolerance(request_->settings);
  const auto verify = [&](PdhgPoint point) {
    engine_->read(point, answer_->trial_x, answer_->trial_y);
    if (claim == Status::unbounded) return answer_->offer_ray(Ray::descent, tolerance);
    presolve_.restore_ray(answer_->trial_y);
    return answer_->offer_ray(Ray::infeasibility, tolerance);
  };
  return verify(PdhgPoint::move) || verify(PdhgPoint::image);
}

void Pdhg::end(Status status) {
  progress_.status = status;
  progress_.running = false;
}

}  // namespace stiction::lp
