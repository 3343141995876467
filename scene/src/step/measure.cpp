#include "step/measure.hpp"

#include <algorithm>

#include "cpu/flatten.hpp"
#include "step/balance.hpp"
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
    const auto columns = problem.view().columns_of(link);
    for (std::size_t j = 0; j < changes.size(); ++j) {
      changes[j] += dot(columns[j].response, problem.bodies[link].wrench);
    }
  }
  for (int link = whole.links.first; link < end; ++link) {
    const auto columns = problem.view().columns_of(link);
    Motion& velocity = problem.bodies[link].velocity;
    for (std::size_t j = 0; j < changes.size(); ++j) {
      velocity = plus(velocity, times(columns[j].jacobian, changes[j]));
    }
  }
}

/// Jᵀx on a group's two bodies.
GroupWrenches wrenches_of(const Problem& problem, const Group& group) {
  if (!group.key.of_rows) {
    return wrenches_of(group, part(problem.contacts, group.constraints), problem.bodies.data());
  }
  std::array<Motion, 2> sums{};
  for (const RowConstraint& row : part(problem.rows, group.constraints)) {
    const int a = row.a == group.bodies[0] ? 0 : 1;
    sums[a] = plus(sums[a], times(row.jacobian_a, row.impulse[0]));
    sums[1 - a] = plus(sums[1 - a], times(row.jacobian_b, row.impulse[0]));
  }
  return {group.bodies, sums};
}

void add_group(Balance& balance, const Problem& problem, const Group& group) {
  if (!group.key.of_rows) {
    return balance.add(group, part(problem.contacts, group.constraints), problem.bodies.data(),
                       problem.is_rigid());
  }
  for (const RowConstraint& row : part(problem.rows, group.constraints)) {
    if (row.diagonal == 0) continue;
    const Triple rate = rate_of(row, problem.bodies.data(), &Body::velocity);
    // A row whose bounds force an impulse is a motor, and may do any work.
    balance.add(row, rate, residual_of(row, problem, misfit_of(row, rate)),
                /*is_forced=*/row.lower > 0 || row.upper < 0, /*may_stall=*/true);
  }
}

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
      problem, island, [&](Balance& sums, const Group& group) { add_group(sums, problem, group); });
  island.curvature = curvature + balance.curvature;
  island.excess_work = balance.excess_work;
  const bool is_finite = std::isfinite(balance.worst + island.curvature);
  island.error = is_finite ? balance.worst / island.divisor : HUGE_VAL;
}

bool come_to_rest(Problem& problem, const Island& island) {
  if (!problem.is_solved(island) || island.span.articulations.count > 0) return false;
  const double limit = standstill_speed(problem.settings, island.demand);
  const std::span<Body> bodies = part(problem.bodies, island.span.bodies);
  const auto rests = [&](const Body& body) { return body.speed_of(body.velocity) <= limit; };
  if (!std::ranges::all_of(bodies, rests)) return false;
  for (Body& body : bodies) body.velocity = {};
  return true;
}

}  // namespace stiction::step
