#include "joint_space/solver.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "driver.hpp"
#include "graph/union_find.hpp"
#include "joint_space/limits.hpp"
#include "program/transfer.hpp"

namespace stiction::joint_space {

namespace math = kernels::math;
namespace joint = kernels::joint;

void Solver::factor() {
  whitening_.factor(problem);
  gathered_ = nullptr;
  join_blocks();
  find_islands();
}

/// A constraint that can move nothing gets no impulse, and nor do the rows that it scales.
bool Solver::is_idle(int constraint) const {
  if (whitening_.diagonal(problem.layout().first_row_of(constraint)) == 0) return true;
  if (constraint < problem.contacts()) return false;
  const int contact = problem.bounds[constraint - problem.contacts()].scaled_by;
  return contact >= 0 && whitening_.diagonal(3 * contact) == 0;
}

void Solver::join_blocks() {
  const auto sets = kernels::UnionFind::apart(parents_, problem.blocks());
  problem.meter.resize(laws_, problem.constraints());
  for (int constraint = 0; constraint < problem.constraints(); ++constraint) {
    problem.count_rows(constraint);
    ConstraintLaw& law = laws_[constraint];
    law.q = law.diagonal = {};
    law.is_contact = constraint < problem.contacts();
    law.idle = is_idle(constraint);
    law.mu = law.is_contact ? problem.mu[constraint] : 0;
    law.bounds =
        law.is_contact ? math::RowBounds{} : problem.bounds[constraint - problem.contacts()];
    if (law.idle) continue;
    const int anchor = block_of(law.bounds.scaled_by < 0 ? constraint : law.bounds.scaled_by);
    for (const Whitening::Touch touch : whitening_.touches(constraint)) {
      if (touch.block != anchor) sets.unite(anchor, touch.block);
    }
  }
}

void Solver::find_islands() {
  const kernels::UnionFind sets{parents_.data()};
  islands_.clear();
  island_of_.assign(problem.blocks(), -1);
  for (int constraint = 0; constraint < problem.constraints(); ++constraint) {
    if (laws_[constraint].idle) continue;
    int& island = island_of_[sets.find(block_of(constraint))];
    if (island < 0) {
      island = static_cast<int>(islands_.size());
      islands_.emplace_back();
    }
    ++islands_[island].count;
  }
  for (int block = 0; block < problem.blocks(); ++block) {
    const int island = island_of_[block] = island_of_[sets.find(block)];
    if (island < 0) continue;
    Island& own = islands_[island];
    if (own.freedoms == 0) own.first_freedom = problem.block_starts[block];
    own.freedoms += whitening_.size_of(block);
  }
  int members = 0;
  for (Island& island : islands_) {
    island.first = members;
    members += std::exchange(island.count, 0);
  }
  members_.resize(members);
  for (int constraint = 0; constraint < problem.constraints(); ++constraint) {
    if (laws_[constraint].idle) continue;
    Island& island = islands_[island_of_[block_of(constraint)]];
    members_[island.first + island.count++] = constraint;
  }
}

void Solver::find_laws() {
  const math::RowLayout layout = problem.layout();
  const double rounding =
      problem.in_float ? math::kRoundingOfTerms<float> : math::kRoundingOfTerms<double>;
  for (Island& island : islands_) {
    if (!island.open) continue;
    island.need = 0;
    for (const int constraint : members(island)) {
      ConstraintLaw& law = laws_[constraint];
      problem.count_rows(constraint);
      double terms = 0;
      for (int k = 0; k < layout.width_of(constraint); ++k) {
        const int row = layout.first_row_of(constraint) + k;
        double sum = -problem.target[row];
        double size = std::abs(sum);
        for (int at = problem.starts[row]; at < problem.starts[row + 1]; ++at) {
          const double term = problem.values[at] * problem.velocity[problem.columns[at]];
          sum += term;
          size += std::abs(term);
        }
        law.q[k] = sum;
        law.diagonal[k] = whitening_.diagonal(row) + problem.compliance[row];
        terms = std::max(terms, size);
      }
      law.rounding =
          std::max(rounding * terms, math::kRoundingOfCheck * math::largest_magnitude(law.q));
      island.need = std::max(island.need, law.need());
    }
  }
}

bool Solver::suits_dense_factors(const Settings& settings) const {
  const Method method = settings.method;
  return (method == Method::automatic || method == Method::newton ||
          method == Method::interior_point) &&
         settings.tolerance > 0 && settings.variant == Variant::automatic &&
         settings.min_iterations == 0 && settings.error_measure == ErrorMeasure::scaled &&
         (device_.backend() == Backend::cpu || device_.automatic());
}

void Solver::solve_densely(Island& island, const Settings& settings, const StepOptions& options,
                           const Deadline& deadline, double* x) {
  const std::span<const int> constraints = members(island);
  if (std::exchange(gathered_, nullptr) != &island) dense_.gather(problem, whitening_, constraints);
  gathered_ = &island;
  dense_.load(problem, laws_, x);

  const double need = joint::divisor_of(island.need, settings.least_q_norm);
  const double goal = joint::kMargin * settings.tolerance * need;
  // In float the answer is rounded afterwards, for which only the exact methods allow.
  const bool tries_warm = settings.method != Method::interior_point && !problem.in_float;
  const auto run_warm = [&] {
    const std::int64_t left =
        deadline.has_passed() ? 0 : settings.max_iterations - island.iterations;
    const auto most_steps = static_cast<int>(std::min<std::int64_t>(joint::kMostWarmSteps, left));
    const joint::WarmOutcome warm =
        dense_.run_warm({need, goal, options.share_of_start * goal, most_steps});
    island.iterations += warm.steps;
    return warm.passed;
  };
  island.status = Status::solved;
  island.method =
      tries_warm || settings.method == Method::automatic ? Method::newton : settings.method;
  if (!tries_warm || !run_warm()) {
    const math::IslandResult found =
        dense_.run_exact(settings, deadline, island.iterations, problem.in_float);
    island.iterations += found.iterations;
    island.status = found.status;
    if (found.method != Method::automatic) island.method = found.method;
  }
  // Where redundant contacts' targets disagree by noise, their loads must shift far for a tiny
  // gain. The exact methods stall on that plateau, and the warm one has the long steps to cross it.
  if (island.status == Status::stalled && !problem.in_float && run_warm()) {
    island.status = Status::solved;
  }
  dense_.store(problem, x);
  // The exact methods catch their own BrokenOff, and even the smallest island takes a microsecond.
  constexpr int kStepsOfIsland = 1000;
  problem.meter.count(kStepsOfIsland);
}

std::int64_t Solver::affordable(std::int64_t iterations) const {
  double constraints = 0;
  for (const Island* island : deferred_) constraints += island->count;
  const double share =
      std::clamp(kConstraintsAtFullEffort / constraints, kLeastShareOfIterations, 1.0);
  return std::llround(std::ceil(share * static_cast<double>(iterations)));
}

Result Solver::solve_as_bodies(Settings settings, const Stopwatch& stopwatch, double* x) {
  deferred_constraints_.clear();
  std::int64_t spent = 0;
  for (const Island* island : deferred_) {
    const std::span<const int> own = members(*island);
    deferred_constraints_.insert(deferred_constraints_.end(), own.begin(), own.end());
    spent = std::max(spent, island->iterations);
  }
  std::ranges::sort(deferred_constraints_);
  settings.max_iterations -= spent;
  if (!as_bodies_) as_bodies_ = std::make_unique<AsBodies>(device_);
  const Result result =
      as_bodies_->solve(problem, whitening_, laws_, deferred_constraints_, settings, stopwatch, x);
  for (Island* island : deferred_) {
    island->iterations += result.iterations;
    island->status = result.status;
    island->method = result.method;
  }
  return result;
}

Result Solver::solve_islands(const Settings& settings, const StepOptions& options,
                             const Stopwatch& stopwatch, double* x) {
  const Deadline deadline(settings, stopwatch);
  // This ends the overtime of the set-up, and leaves nothing to break off the check that follows.
  const kernels::cpu::Heeding heeding(problem.meter, deadline);
  const bool dense = suits_dense_factors(settings);
  deferred_.clear();
  for (Island& island : islands_) {
    if (!island.open) continue;
    island.iterations = 0;
    if (dense && island.freedoms <= kMostDenseFreedoms) {
      solve_densely(island, settings, options, deadline, x);
      const bool goes_on = options.tries_all && settings.method == Method::automatic;
      if (!goes_on || island.status != Status::stalled) continue;
    }
    deferred_.push_back(&island);
  }
  // Settings that no dense island would meet are judged by the solver of bodies.
  if (dense && deferred_.empty()) return {.method = Method::newton};
  Settings chosen = settings;
  if (dense && !options.tries_all) chosen.method = Method::newton;
  if (dense && options.bounds_work) chosen.max_iterations = affordable(settings.max_iterations);
  return solve_as_bodies(std::move(chosen), stopwatch, x);
}

/// Each island keeps its best iterate or its warm start, which the check may yet pass.
void Solver::break_off(const Settings& settings, Status status, double* x) {
  if (gathered_ != nullptr) dense_.store(problem, x);
  // The exact methods may have left its rows scaled.
  gathered_ = nullptr;
  for (Island& island : islands_) {
    if (island.status != Status::infeasible) island.status = status;
    if (settings.method != Method::automatic) island.method = settings.method;
  }
}

Result Solver::solve(const Settings& settings, const StepOptions& options, std::span<double> x,
                     const Stopwatch& stopwatch) {
  find_laws();
  for (int constraint = 0; constraint < problem.constraints(); ++constraint) {
    if (laws_[constraint].idle) problem.layout().write(x.data(), constraint, {});
  }
  Result result;
  try {
    result = solve_islands(settings, options, stopwatch, x.data());
  } catch (const kernels::cpu::BrokenOff&) {
    break_off(settings, Deadline(settings, stopwatch).status(), x.data());
  }
  if (problem.in_float) programs::round_to<float>(x);
  check(settings, x);
  return summarise(settings, result);
}

void Solver::check(const Settings& settings, std::span<const double> x) {
  const math::RowLayout layout = problem.layout();
  velocity_.resize(problem.freedoms());
  const std::span<const double> doubts =
      whitening_.respond(problem, x.data(), settings.tolerance, velocity_.data());
  math::EuclideanNorm residuals;
  math::EuclideanNorm references;
  for (Island& island : islands_) {
    if (!island.open) continue;
    double worst = 0;
    for (const int constraint : members(island)) {
      const ConstraintLaw& law = laws_[constraint];
      const Triple impulse = layout.read(x.data(), constraint);
      Triple product{};
      double doubt = 0;
      for (int k = 0; k < layout.width_of(constraint); ++k) {
        const int row = layout.first_row_of(constraint) + k;
        product[k] = problem.rate(row, velocity_.data()) + problem.compliance[row] * impulse[k];
        if (!doubts.empty()) doubt += std::abs(problem.rate(row, doubts.data()));
      }
      const double anchor = law.bounds.scaled_by < 0 ? 0 : x[3 * law.bounds.scaled_by];
      auto terms = law.error(impulse, product, anchor, settings.error_measure);
      terms.residual += doubt;
      worst =
          std::isnan(terms.residual) ? HUGE_VAL : std::max(worst, terms.residual - terms.rounding);
      if (settings.error_measure == ErrorMeasure::scaled) continue;
      residuals.add(terms.residual);
      references.add(terms.reference);
    }
    island.error = worst / joint::divisor_of(island.need, settings.least_q_norm);
  }
  if (settings.error_measure == ErrorMeasure::plain) {
    const double error =
        residuals.value() / joint::divisor_of(references.value(), settings.least_q_norm);
    for (Island& island : islands_) island.error = error;
  }
  for (int j = 0; j < problem.freedoms(); ++j) velocity_[j] += problem.velocity[j];
}

Result Solver::summarise(const Settings& settings, Result result) {
  result.status = settings.tolerance > 0 ? Status::solved : Status::unchecked;
  result.error = 0;
  result.iterations = 0;
  for (Island& island : islands_) {
    if (!island.open) continue;
    if (settings.tolerance > 0 && island.error <= settings.tolerance) {
      island.status = Status::solved;
    } else if (island.status == Status::solved) {
      island.status = Status::stalled;
    }
    if (island.status != Status::solved && result.status != Status::infeasible) {
      result.status = island.status == Status::infeasible ? island.status
                                                          : std::max(result.status, island.status);
    }
    if (island.iterations >= result.iterations) result.method = island.method;
    result.iterations = std::max(result.iterations, island.iterations);
    result.error = std::max(result.error, island.error);
  }
  return result;
}

template <class T>
Result Solver::solve(const JointSpaceProblem<T>& given, const Settings& settings,
                     VectorView<T> impulses, VectorView<T> velocities) {
  const Stopwatch stopwatch;
  validate(settings);
  const auto read_answer = [&] {
    read_finite<T>("impulses", impulses, given.impulse_count(), "rows", false, impulses_);
    require_output("velocities", velocities, given.velocity.size(), "freedoms");
  };
  const Deadline deadline(settings, stopwatch);
  const Overtime overtime(deadline);
  Result result;
  try {
    const kernels::cpu::Heeding heeding(problem.meter, overtime);
    read_problem(given, problem);
    read_answer();
    factor();
    result = solve(settings, {}, impulses_, stopwatch);
  } catch (const kernels::cpu::BrokenOff&) {
    // The answer that needs no set-up is no impulse at all. Its arrays may not have been checked.
    read_answer();
    assign_zeros(impulses_, impulses_.size());
    velocity_ = problem.velocity;
    result = {.status = deadline.status(),
              .method = settings.method == Method::automatic ? Method::newton : settings.method,
              .error = HUGE_VAL};
  }
  write_output<T>(impulses_, impulses);
  write_output<T>(velocity_, velocities);
  result.seconds = stopwatch.seconds();
  return result;
}

template Result Solver::solve(const JointSpaceProblem<float>&, const Settings&, VectorView<float>,
                              VectorView<float>);
template Result Solver::solve(const JointSpaceProblem<double>&, const Settings&, VectorView<double>,
                              VectorView<double>);

}  // namespace stiction::joint_space
