#include "step/measure.hpp"

#include <algorithm>

#include "step/balance.hpp"
#include "step/constraint.hpp"
#include "step/parallel.hpp"
#include "stiction/kernels/internal/platform.hpp"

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
  GroupWrenches sums{};
  for (const RowConstraint& row : part(problem.rows, group.constraints)) {
    const int a = row.a == group.bodies[0] ? 0 : 1;
    sums[a] = plus(sums[a], times(row.jacobian_a, row.impulse[0]));
    sums[1 - a] = plus(sums[1 - a], times(row.jacobian_b, row.impulse[0]));
  }
  return sums;
}

void share_wrenches(Problem& problem, const Island& island) {
  visit_groups(problem, island, [&](const Group& group) {
    problem.group_wrenches[&group - problem.groups.data()] = wrenches_of(problem, group);
  });
  visit_bodies(problem, island, [&](Body& body) {
    const int* starts = &problem.incident_starts[&body - problem.bodies.data()];
    Motion sum{};
    for (const int entry : part(problem.incident, {starts[0], starts[1] - starts[0]})) {
      sum = plus(sum, problem.group_wrenches[entry / 2][entry % 2]);
    }
    body.wrench = sum;
  });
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

// A body's terms are added in the order of the groups, on any number of threads.
STICTION_FLATTEN void sum_wrenches(Problem& problem, const Island& island) {
  if (island.threads > 1) return share_wrenches(problem, island);
  for (Body& body : part(problem.bodies, island.span.bodies)) body.wrench = {};
  problem.for_each_group(island, [&](const Group& group) {
    const GroupWrenches wrenches = wrenches_of(problem, group);
    for (int side = 0; side < 2; ++side) {
      if (group.bodies[side] == kGround) continue;
      Motion& sum = problem.bodies[group.bodies[side]].wrench;
      sum = plus(sum, wrenches[side]);
    }
  });
}

void measure(Problem& problem, Island& island) {
  sum_wrenches(problem, island);
  measure_from_wrenches(problem, island);
}

STICTION_FLATTEN void measure_from_wrenches(Problem& problem, Island& island) {
  visit_bodies(problem, island, [](Body& body) {
    math::accelerate(body.velocity = body.free, body.inverse_mass, body.wrench);
  });
  for (const Articulation& whole : part(problem.articulations, island.span.articulations)) {
    move_links(problem, whole);
  }
  const auto curvature = reduce_bodies<double>(problem, island, [](double& sum, const Body& body) {
    sum += dot(body.wrench, minus(body.velocity, body.free));
  });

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
  const auto count_moving = [&](int& count, const Body& body) {
    count += body.speed_of(body.velocity) <= limit ? 0 : 1;
  };
  if (reduce_bodies<int>(problem, island, count_moving) > 0) return false;
  visit_bodies(problem, island, [](Body& body) { body.velocity = {}; });
  return true;
}

}  // namespace stiction::step
