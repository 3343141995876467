#include "step/joint_geometry.hpp"

#include <algorithm>
#include <utility>

#include "step/constants.hpp"
#include "step/moments.hpp"

namespace stiction::step {
namespace {

// The square of the share of a body's inertia that one joint may ask for and be left out.
constexpr double kNegligibleStiffness = 0.01;

/// That takes a chain, or a load that is far heavier than its link.
bool can_whip(const Island& island) { return island.span.bodies.count > 2 || island.is_hard; }

Triple turn_of(const Body& body, const Triple& torque) {
  Motion response{};
  math::accelerate(response, body.inverse_mass, {{}, torque});
  return response.angular;
}

// I' = I + a e eᵀ, by Sherman and Morrison's formula. The added inertia keeps the spin that the
// body shares with its neighbours. So a chain swings freely, and its zigzag is damped.
void add_inertia(Body& body, const Triple& axis, double inertia, const Triple& around) {
  const Triple turn = turn_of(body, axis);
  const double factor = inertia / (1 + inertia * dot(axis, turn));
  const double own = dot(axis, body.before.angular);
  const double kept =
      std::clamp((own + dot(axis, around)) / 2, std::min(own, 0.0), std::max(own, 0.0));
  const double lead = dot(axis, body.free.angular) - kAddedInertiaMemory * kept;
  body.free.angular = minus(body.free.angular, times(turn, factor * lead));
  const auto& [x, y, z] = turn;
  const std::array outer{x * x, y * y, z * z, x * y, x * z, y * z};
  for (int k = 0; k < 6; ++k) body.inverse_mass.angular[k] -= factor * outer[k];
}

Anchor anchor_at(std::span<const RowConstraint> rows, int body) {
  Anchor anchor;
  for (const RowConstraint& row : rows) anchor.add(jacobian_at(row, body));
  return anchor;
}

double turning_mobility(const Body& body) {
  const auto& inverse = body.inverse_mass.angular;
  return inverse[0] + inverse[1] + inverse[2];
}

void add_tension(Problem& problem, const Group& joint, int own, int other) {
  if (own == kGround) return;
  Body& body = problem.bodies[own];
  const std::span<const RowConstraint> rows = part(problem.rows, joint.constraints);
  // Nearly all joints are far too slack to matter, and can do without their anchor.
  double reach = 0;
  for (const RowConstraint& row : rows) {
    const Motion& jacobian = jacobian_at(row, own);
    if (jacobian.linear != Triple{}) reach += dot(jacobian.angular, jacobian.angular);
  }
  const double stiffness = joint.tension * problem.seconds;
  const double share = stiffness * turning_mobility(body);
  if (share * share * reach < kNegligibleStiffness) return;
  const Triple lever = times(anchor_at(rows, own).arm(), stiffness);
  const Triple& spin = problem.bodies[other == kGround ? own : other].before.angular;
  Body::Tension& sums = body.tension;
  sums.inertia += norm(lever);
  sums.line = dot(sums.line, lever) < 0 ? minus(sums.line, lever) : plus(sums.line, lever);
  sums.spins = plus(sums.spins, times(spin, norm(lever)));
}

void add_lacking_inertia(Body& body) {
  const auto& [wanted, line, spins] = body.tension;
  if (!(wanted * turning_mobility(body) > 1)) return;
  const auto axes = math::frame_of<double>({.normal = line}, {}).axes;
  for (int k = 0; k < 3; ++k) {
    // Arms that are not in one line resist a turn about their mean too.
    const double own = k > 0 ? wanted : wanted - norm(line);
    const double mobility = dot(axes[k], turn_of(body, axes[k]));
    if (!(own * mobility > 1)) continue;
    add_inertia(body, axes[k], kInertiaPerLack * (own - 1 / mobility), times(spins, 1 / wanted));
  }
}

/// Returns the largest push of the joint's rows.
double push_against_drift(Problem& problem, const Group& joint) {
  const double h = problem.seconds;
  const std::span<RowConstraint> rows = part(problem.rows, joint.constraints);
  const auto drift_at = [&](int body) {
    if (body == kGround) return Triple{};
    return anchor_at(rows, body).drift(problem.bodies[body].velocity.angular, h);
  };
  const std::array drifts{drift_at(joint.bodies[0]), drift_at(joint.bodies[1])};
  double largest = 0;
  for (RowConstraint& row : rows) {
    if (!row.is_equality()) continue;
    const int a = row.a == joint.bodies[0] ? 0 : 1;
    const double drift =
        dot(row.jacobian_a.linear, drifts[a]) + dot(row.jacobian_b.linear, drifts[1 - a]);
    if (row.is_baumgarte) {
      // The engine's own correction has the joint to itself while that is nearly closed.
      const double opening = row.error / h + row.bias + row.push + drift;
      const double room = kOpenJoint * joint.size * row.leverage / h;
      row.push -= std::clamp(opening - std::clamp(opening, -room, room), std::min(drift, 0.0),
                             std::max(drift, 0.0));
    } else {
      row.push -= drift + row.driven_drift + row.bias;
    }
    largest = std::max(largest, std::abs(row.push));
  }
  return largest;
}

}  // namespace

void Anchor::add(const Motion& jacobian) {
  for (int i = 0; i < 3; ++i) {
    moments_[i] = plus(moments_[i], times(jacobian.linear, jacobian.linear[i]));
  }
  right_ = plus(right_, cross(jacobian.linear, jacobian.angular));
}

Triple Anchor::arm() const { return solve_with_moments(moments_, right_); }

// A force F at the arm r turns a body back like a spring of K = |F||r| about the axes across r. A
// step takes that explicitly, which is unstable once h²K passes four times the inertia. So the body
// gets the inertia that it lacks. This is the geometric stiffness of Tournier et al. (2015), made
// diagonal and used only as far as it is needed, as by Andrews et al. (2017).
void add_geometric_stiffness(Problem& problem, const Island& island) {
  if (island.span.rows.count == 0) return;
  const std::span<Body> bodies = part(problem.bodies, island.span.bodies);
  for (Body& body : bodies) body.tension = {};
  problem.for_each_group(island, [&](Group& group) {
    if (!group.key.of_rows) return;
    Triple impulse{};
    for (const RowConstraint& row : part(problem.rows, group.constraints)) {
      impulse = plus(impulse, times(jacobian_at(row, row.a != kGround ? row.a : row.b).linear,
                                    row.impulse[0]));
    }
    group.tension = std::max(group.tension, norm(impulse));
    if (!can_whip(island)) return;
    add_tension(problem, group, group.bodies[0], group.bodies[1]);
    add_tension(problem, group, group.bodies[1], group.bodies[0]);
  });
  for (Body& body : bodies) add_lacking_inertia(body);
}

void withhold_biases(Problem& problem, Island& island) {
  for (RowConstraint& row : part(problem.rows, island.span.rows)) {
    if (std::exchange(row.is_baumgarte, false)) row.push = -row.erp * row.error / problem.seconds;
    row.target -= std::exchange(row.bias, 0);
    island.demand.push = std::max(island.demand.push, std::abs(row.push));
  }
}

void foresee_drift(Problem& problem, Island& island) {
  if (island.span.rows.count == 0) return;
  const double h = problem.seconds;
  const auto turns_slowly = [&](int body) {
    const Triple spin = body == kGround ? Triple{} : problem.bodies[body].velocity.angular;
    return dot(spin, spin) * h * h < kOpenJoint * kSlowTurn;
  };
  problem.for_each_group(island, [&](const Group& group) {
    if (!group.key.of_rows) return;
    const bool stays_closed = !can_whip(island) || std::ranges::all_of(group.bodies, turns_slowly);
    if (stays_closed && problem.rows[group.constraints.first].is_baumgarte) return;
    island.demand.push = std::max(island.demand.push, push_against_drift(problem, group));
  });
}

}  // namespace stiction::step
