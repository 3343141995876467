#include "joint_step/joint_step.hpp"

#include <algorithm>
#include <cmath>

namespace stiction::joint_step {

namespace math = kernels::math;

void JointStep::find_give() {
  const joint_space::Problem& problem = solver.problem;
  const int count = problem.constraints();
  scales_.resize(count);
  for (int constraint = 0; constraint < count; ++constraint) {
    const double own = solver.whitening().diagonal(problem.layout().first_row_of(constraint));
    const bool shares = constraint > 0 && positions[constraint].continues_joint;
    scales_[constraint] = shares ? std::max(own, scales_[constraint - 1]) : own;
  }
  for (int constraint = count - 1; constraint > 0; --constraint) {
    if (positions[constraint].continues_joint) scales_[constraint - 1] = scales_[constraint];
  }
}

void JointStep::add_give(const Island& island, double share, const std::vector<double>& centre) {
  joint_space::Problem& problem = solver.problem;
  for (const int constraint : solver.members(island)) {
    const double give = share * scales_[constraint];
    const int first = problem.layout().first_row_of(constraint);
    for (int row = first; row < first + problem.layout().width_of(constraint); ++row) {
      problem.compliance[row] += give;
      problem.target[row] += give * centre[row];
    }
  }
}

/// Contacts come before the rows that they scale.
void JointStep::project(int constraint) {
  const math::ConstraintLaw& law = solver.law(constraint);
  const math::RowLayout layout = solver.problem.layout();
  const int anchor = law.bounds.scaled_by;
  layout.write(impulses.data(), constraint,
               joint::admissible(law, layout.read(impulses.data(), constraint),
                                 anchor < 0 ? 0 : impulses[3 * anchor]));
}

void JointStep::guard_energy(const Settings& settings) {
  const joint_space::Problem& problem = solver.problem;
  const math::RowLayout layout = problem.layout();
  for (Island& island : solver.islands()) {
    island.open = island.status != Status::solved;
    if (!island.open) continue;
    for (const int constraint : solver.members(island)) project(constraint);
  }
  solver.check(settings, impulses);
  for (const Island& island : solver.islands()) {
    if (!island.open) continue;
    joint::EnergyChange energy;
    for (const int constraint : solver.members(island)) {
      for (int k = 0; k < layout.width_of(constraint); ++k) {
        const int row = layout.first_row_of(constraint) + k;
        energy.slope += impulses[row] * solver.law(constraint).q[k];
        energy.curvature += impulses[row] * (problem.rate(row, solver.velocity().data()) -
                                             problem.rate(row, problem.velocity.data()));
      }
    }
    const double share = energy.safe_share();
    if (share == 1) continue;
    for (const int constraint : solver.members(island)) {
      layout.write(impulses.data(), constraint,
                   math::times(layout.read(impulses.data(), constraint), share));
      project(constraint);
    }
  }
  solver.check(settings, impulses);
}

void JointStep::keep_sliding(int constraint) {
  joint_space::Problem& problem = solver.problem;
  for (int k = 0; k < 3; ++k) {
    if (!joint::keeps_sliding(solver.law(constraint), k)) continue;
    const int row = problem.layout().first_row_of(constraint) + k;
    problem.target[row] =
        problem.rate(row, velocity.data()) + problem.compliance[row] * impulses[row];
  }
}

bool JointStep::aim_correction(const Island& island, double seconds) {
  joint_space::Problem& problem = solver.problem;
  double deepest = 0;
  for (const int constraint : solver.members(island)) {
    const Position& own = positions[constraint];
    // Most have none, and then need no product with J.
    if (own.depth(solver.law(constraint), 0) == 0) continue;
    const int row = problem.layout().first_row_of(constraint);
    const double travel = seconds * (problem.rate(row, velocity.data()) - problem.target[row]);
    deepest = std::max(deepest, own.depth(solver.law(constraint), travel));
  }
  if (deepest == 0) return false;
  is_recovering = is_recovering || deepest > joint::kRecovery;
  const double rate = joint::share_of_recovery(deepest) / seconds;
  for (const int constraint : solver.members(island)) {
    problem.target[problem.layout().first_row_of(constraint)] -=
        rate * positions[constraint].closed_error(solver.law(constraint));
    keep_sliding(constraint);
  }
  add_give(island, joint::kGiveOfCorrection, impulses);
  return true;
}

void JointStep::correct(double seconds, Settings settings) {
  bool any = false;
  for (Island& island : solver.islands()) {
    island.open = aim_correction(island, seconds);
    any = any || island.open;
  }
  if (!any) return;
  corrected_ = impulses;
  if (settings.tolerance > 0) {
    settings.tolerance = std::max(settings.tolerance, joint::kToleranceOfCorrection);
    settings.max_iterations =
        std::llround(std::ceil(static_cast<double>(settings.max_iterations) *
                               (joint::kIterationsOfCorrection / joint::kIterations)));
  }
  solver.solve(settings, {.share_of_start = 0, .tries_all = false, .bounds_work = bounds_work},
               corrected_);

  const std::span<const double> found = solver.velocity();
  double furthest = 0;
  for (std::size_t j = 0; j < found.size(); ++j) {
    furthest = std::max(furthest, seconds * std::abs(found[j] - velocity[j]));
  }
  double largest = 0;
  for (const Position& position : positions) largest = std::max(largest, position.size);
  const double share = joint::share_of_correction(furthest, largest);
  for (std::size_t j = 0; j < found.size(); ++j) motion[j] += share * (found[j] - velocity[j]);
}

Result JointStep::run(double seconds, const Settings& settings) {
  joint_space::Problem& problem = solver.problem;
  for (int constraint = 0; constraint < problem.constraints(); ++constraint) {
    problem.target[problem.layout().first_row_of(constraint)] -=
        positions[constraint].opening(solver.law(constraint)) / seconds;
  }
  find_give();
  for (const Island& island : solver.islands()) {
    if (settings.tolerance > 0) add_give(island, joint::kGiveOfDiagonal, impulses);
  }
  const Result result = solver.solve(
      settings,
      {.share_of_start = joint::kShareOfStart, .tries_all = false, .bounds_work = bounds_work},
      impulses);
  islands.assign(solver.islands().begin(), solver.islands().end());
  if (result.status != Status::solved) guard_energy(settings);
  velocity.assign(solver.velocity().begin(), solver.velocity().end());
  motion = velocity;
  is_recovering = false;
  correct(seconds, settings);
  return result;
}

}  // namespace stiction::joint_step
