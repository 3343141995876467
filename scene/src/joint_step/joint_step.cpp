#include "joint_step/joint_step.hpp"

#include <algorithm>
#include <cmath>

#include "joint_step/constants.hpp"

namespace stiction::joint_step {

namespace math = kernels::math;
using math::Triple;

int JointStep::side_of(int constraint) const {
  const joint_space::Problem& problem = solver.problem;
  if (constraint < problem.contacts()) return 1;
  const math::RowBounds& bounds = problem.bounds[constraint - problem.contacts()];
  if (bounds.lower == 0 && std::isinf(bounds.upper)) return 1;
  return bounds.upper == 0 && std::isinf(bounds.lower) ? -1 : 0;
}

bool JointStep::is_equality(int constraint) const {
  const math::ConstraintLaw& law = solver.law(constraint);
  return !law.is_contact && std::isinf(law.bounds.lower) && std::isinf(law.bounds.upper);
}

double JointStep::closed_error(int constraint) const {
  const Position& own = positions[constraint];
  const int side = side_of(constraint);
  if (side == 0) return is_equality(constraint) ? own.error : 0;
  return side * own.error > kSlop * own.size ? 0 : own.error;
}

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

/// An unfinished iterate need not obey its bounds. Contacts come before the rows that they scale.
void JointStep::project(int constraint) {
  const math::ConstraintLaw& law = solver.law(constraint);
  const math::RowLayout layout = solver.problem.layout();
  Triple x = layout.read(impulses.data(), constraint);
  if (law.is_contact) {
    x = math::project_on_cone(x, law.mu);
  } else {
    const int anchor = law.bounds.scaled_by;
    const auto [lower, upper] = law.bounds.scaled(anchor < 0 ? 0 : impulses[3 * anchor]);
    x[0] = std::clamp(x[0], lower, upper);
  }
  layout.write(impulses.data(), constraint, x);
}

// Impulses α x change the energy, less the work of the targets, by α x·q + ½ α² x·W x. Where that
// is positive for an island that has not been solved, α goes to the bottom of the parabola.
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
    double slope = 0;
    double curvature = 0;
    for (const int constraint : solver.members(island)) {
      for (int k = 0; k < layout.width_of(constraint); ++k) {
        const int row = layout.first_row_of(constraint) + k;
        slope += impulses[row] * solver.law(constraint).q[k];
        curvature += impulses[row] * (problem.rate(row, solver.velocity().data()) -
                                      problem.rate(row, problem.velocity.data()));
      }
    }
    if (slope + curvature / 2 <= 0) continue;
    const double share = slope < 0 && curvature > 0 ? -slope / curvature : 0;
    for (const int constraint : solver.members(island)) {
      layout.write(impulses.data(), constraint,
                   math::times(layout.read(impulses.data(), constraint), share));
      project(constraint);
    }
  }
  solver.check(settings, impulses);
}

// Opposed overlaps press hard in the correction. If its friction could stop what slides, a body
// would hang in place while its speed grew. So it resists only what the correction adds.
void JointStep::keep_sliding(int constraint) {
  joint_space::Problem& problem = solver.problem;
  const bool is_contact = constraint < problem.contacts();
  if (!is_contact && solver.law(constraint).bounds.scaled_by < 0) return;
  const int first = problem.layout().first_row_of(constraint);
  const int end = first + problem.layout().width_of(constraint);
  for (int row = is_contact ? first + 1 : first; row < end; ++row) {
    problem.target[row] =
        problem.rate(row, velocity.data()) + problem.compliance[row] * impulses[row];
  }
}

// All of an island's constraints remove the same share of their errors. One motion then meets the
// targets of redundant contacts, as it made their overlaps.
bool JointStep::aim_correction(const Island& island, double seconds) {
  joint_space::Problem& problem = solver.problem;
  double deepest = 0;
  for (const int constraint : solver.members(island)) {
    const double error = closed_error(constraint);
    const int side = side_of(constraint);
    const Position& own = positions[constraint];
    double depth = side == 0 ? std::abs(error) : -side * error;
    if (depth <= kSlop * own.size) continue;
    if (side != 0) {  // Bodies that are parting need no help.
      const int row = problem.layout().first_row_of(constraint);
      const double parting = side * (problem.rate(row, velocity.data()) - problem.target[row]);
      if (depth - seconds * parting <= kSlop * own.size) continue;
    }
    deepest = std::max(deepest, depth / own.size);
  }
  if (deepest == 0) return false;
  is_recovering = is_recovering || deepest > kRecovery;
  const double rate = std::clamp(kRecovery / deepest, kDeepRecovery, 1.0) / seconds;
  for (const int constraint : solver.members(island)) {
    problem.target[problem.layout().first_row_of(constraint)] -= rate * closed_error(constraint);
    keep_sliding(constraint);
  }
  add_give(island, kGiveOfCorrection, impulses);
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
    settings.tolerance = std::max(settings.tolerance, kToleranceOfCorrection);
    settings.max_iterations = std::llround(std::ceil(static_cast<double>(settings.max_iterations) *
                                                     (kIterationsOfCorrection / kIterations)));
  }
  solver.solve(settings, {.share_of_start = 0, .tries_all = false, .bounds_work = bounds_work},
               corrected_);

  const std::span<const double> found = solver.velocity();
  double furthest = 0;
  for (std::size_t j = 0; j < found.size(); ++j) {
    furthest = std::max(furthest, seconds * std::abs(found[j] - velocity[j]));
  }
  double unit = 1;
  for (const Position& position : positions) unit = std::max(unit, position.size);
  const double share = std::min(kMostJointCorrection * unit / furthest, 1.0);
  for (std::size_t j = 0; j < found.size(); ++j) motion[j] += share * (found[j] - velocity[j]);
}

Result JointStep::run(double seconds, const Settings& settings) {
  joint_space::Problem& problem = solver.problem;
  for (int constraint = 0; constraint < problem.constraints(); ++constraint) {
    // An open contact or limit may close within the step, and go no further.
    const Position& own = positions[constraint];
    if (side_of(constraint) * own.error > kSlop * own.size) {
      problem.target[problem.layout().first_row_of(constraint)] -= own.error / seconds;
    }
  }
  find_give();
  for (const Island& island : solver.islands()) {
    if (settings.tolerance > 0) add_give(island, kGive, impulses);
  }
  const Result result = solver.solve(
      settings, {.share_of_start = kShareOfStart, .tries_all = false, .bounds_work = bounds_work},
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
