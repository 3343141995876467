#include "step/measure.hpp"

#include <algorithm>

#include "cpu/flatten.hpp"
#include "step/constants.hpp"
#include "step/constraint.hpp"
#include "step/parallel.hpp"

namespace stiction::step {
namespace {

// Δq = M⁻¹Gᵀp, and each link follows with G Δq.
void move_links(Problem& problem, const Articulation& whole) {
  const std::span<double> changes = part(problem.joint_changes, whole.freedoms);
  std::ranges::fill(changes, 0);
  const int end = whole.links.first + whole.links.count;
  for (int link = whole.links.first; link < end; ++link) {
    const auto columns = problem.columns_of(link);
    for (std::size_t j = 0; j < changes.size(); ++j) {
      changes[j] += dot(columns[j].response, problem.bodies[link].wrench);
    }
  }
  for (int link = whole.links.first; link < end; ++link) {
    const auto columns = problem.columns_of(link);
    Motion& velocity = problem.bodies[link].velocity;
    for (std::size_t j = 0; j < changes.size(); ++j) {
      velocity = plus(velocity, times(columns[j].jacobian, changes[j]));
    }
  }
}

/// A row whose bounds force an impulse is a motor, and may do any work.
bool is_forced(const ContactConstraint& /*contact*/) { return false; }
bool is_forced(const RowConstraint& row) { return row.lower > 0 || row.upper < 0; }

// A stalled motor or press does less than it offers, and must not leave the rest to others. The
// overlaps of a rigid island are one spring, whose work may surface at any of its contacts.
bool may_stall(const ContactConstraint& contact, const Problem& problem) {
  return !problem.is_rigid() || contact.driven != 0;
}
bool may_stall(const RowConstraint& /*row*/, const Problem& /*problem*/) { return true; }

/// Jᵀx on a group's two bodies. Contacts are summed about one point, and then shifted.
GroupWrenches wrenches_of(const Problem& problem, const Group& group) {
  std::array<Motion, 2> sums{};
  if (group.key.of_rows) {
    for (const RowConstraint& row : part(problem.rows, group.constraints)) {
      const int a = row.a == group.bodies[0] ? 0 : 1;
      sums[a] = plus(sums[a], times(row.jacobian_a, row.impulse[0]));
      sums[1 - a] = plus(sums[1 - a], times(row.jacobian_b, row.impulse[0]));
    }
    return {group.bodies, sums};
  }
  const Triple centre = problem.bodies[reference_body(group)].centre;
  Motion on_first{};
  for (const ContactConstraint& contact : part(problem.contacts, group.constraints)) {
    const Triple force = times(in_world_axes(contact, contact.impulse), side_of(group, contact));
    on_first = plus(on_first, {force, cross(minus(contact.point, centre), force)});
  }
  sums = {on_first, times(on_first, -1.0)};
  if (group.bodies[0] != kGround && group.bodies[1] != kGround) {
    const Triple shift = minus(centre, problem.bodies[group.bodies[1]].centre);
    sums[1].angular = plus(sums[1].angular, cross(shift, sums[1].linear));
  }
  return {group.bodies, sums};
}

/// What the check gathers over constraints. The last two are as in an Island.
struct Balance {
  double worst = 0;  ///< Residual.
  double curvature = 0;
  std::array<double, 2> excess_work{};

  template <class Constraint>
  void add(const Problem& problem, const Constraint& constraint, const Triple& rate) {
    if (constraint.diagonal == 0) return;
    const double residual = residual_of(constraint, problem, misfit_of(constraint, rate));
    worst = math::larger(residual - constraint.rounding, worst);

    const Triple& x = constraint.impulse;
    const Triple compliance = compliance_of(constraint);
    const double stored = compliance[0] * x[0] * x[0] + compliance[1] * (x[1] * x[1] + x[2] * x[2]);
    const double done = dot(x, rate) + stored;
    const double offered = is_forced(constraint) ? HUGE_VAL : dot(x, target_of(constraint));
    curvature += stored;
    const double most = may_stall(constraint, problem) ? math::larger(done, 0.0) : HUGE_VAL;
    excess_work[0] += done - math::smaller(offered - x[0] * constraint.bias, most);
    excess_work[1] += done - math::smaller(offered, most);
  }

  void add(const Problem& problem, const Group& group) {
    if (group.key.of_rows) {
      for (const RowConstraint& row : part(problem.rows, group.constraints)) {
        add(problem, row, rate_of(row, problem.bodies.data(), &Body::velocity));
      }
      return;
    }
    const ManifoldRates rates(group, problem.bodies.data(), &Body::velocity);
    for (const ContactConstraint& contact : part(problem.contacts, group.constraints)) {
      add(problem, contact, rates(contact));
    }
  }

  void merge(const Balance& other) {
    worst = math::larger(other.worst, worst);
    curvature += other.curvature;
    for (int k = 0; k < 2; ++k) excess_work[k] += other.excess_work[k];
  }
};

}  // namespace

// A body's terms are added in the order of the groups, whichever threads have found them.
STICTION_FLATTEN void sum_wrenches(Problem& problem, const Island& island) {
  const std::span<const int> groups = part(problem.groups_by_island, island.groups);
  const auto find = [&](int k) { return wrenches_of(problem, problem.groups[groups[k]]); };
  const bool is_shared = island.threads > 1;
  for_each_index(
      is_shared ? island.groups.count : 0, island.threads,
      [&](int k) { problem.group_wrenches[island.groups.first + k] = find(k); }, kGroupsPerThread);
  for (Body& body : part(problem.bodies, island.span.bodies)) body.wrench = {};
  for (int k = 0; k < island.groups.count; ++k) {
    const auto [bodies, wrenches] =
        is_shared ? problem.group_wrenches[island.groups.first + k] : find(k);
    for (int side = 0; side < 2; ++side) {
      if (bodies[side] == kGround) continue;
      Motion& sum = problem.bodies[bodies[side]].wrench;
      sum = plus(sum, wrenches[side]);
    }
  }
}

void measure(Problem& problem, Island& island) {
  sum_wrenches(problem, island);
  measure_from_wrenches(problem, island);
}

STICTION_FLATTEN void measure_from_wrenches(Problem& problem, Island& island) {
  const std::span<Body> bodies = part(problem.bodies, island.span.bodies);
  for (Body& body : bodies) {
    math::accelerate(body.velocity = body.free, body.inverse_mass, body.wrench);
  }
  for (const Articulation& whole : part(problem.articulations, island.span.articulations)) {
    move_links(problem, whole);
  }
  double curvature = 0;
  for (const Body& body : bodies) curvature += dot(body.wrench, minus(body.velocity, body.free));

  const auto balance = reduce_groups<Balance>(
      problem, island, [&](Balance& sums, const Group& group) { sums.add(problem, group); });
  island.curvature = curvature + balance.curvature;
  island.excess_work = balance.excess_work;
  const bool is_finite = std::isfinite(balance.worst + island.curvature);
  island.error = is_finite ? balance.worst / island.divisor : HUGE_VAL;
}

bool come_to_rest(Problem& problem, const Island& island) {
  if (!problem.is_solved(island) || island.span.articulations.count > 0) return false;
  const double limit = kStandstill * problem.settings.tolerance * island.demand.need;
  const std::span<Body> bodies = part(problem.bodies, island.span.bodies);
  const auto rests = [&](const Body& body) { return body.speed_of(body.velocity) <= limit; };
  if (!std::ranges::all_of(bodies, rests)) return false;
  for (Body& body : bodies) body.velocity = {};
  return true;
}

}  // namespace stiction::step
