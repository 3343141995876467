#include "step/measure.hpp"

#include <algorithm>

#include "cpu/flatten.hpp"
#include "step/constants.hpp"
#include "step/constraint.hpp"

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

}  // namespace

STICTION_FLATTEN void sum_wrenches(Problem& problem, const Island& island) {
  for (Body& body : part(problem.bodies, island.span.bodies)) body.wrench = {};
  problem.for_each_constraint(island, [&](const auto& constraint) {
    add_wrenches(constraint, problem.bodies.data(), constraint.impulse);
  });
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

  double worst = 0;
  std::array<double, 2> excess{};
  problem.for_each_constraint(island, [&](const auto& constraint) {
    if (constraint.diagonal == 0) return;
    const Triple rate = rate_of(constraint, problem.bodies.data(), &Body::velocity);
    const double residual = residual_of(constraint, problem, misfit_of(constraint, rate));
    worst = math::larger(residual - constraint.rounding, worst);

    const Triple& x = constraint.impulse;
    const Triple compliance = compliance_of(constraint);
    const double stored = compliance[0] * x[0] * x[0] + compliance[1] * (x[1] * x[1] + x[2] * x[2]);
    const double done = dot(x, rate) + stored;
    const double offered = is_forced(constraint) ? HUGE_VAL : dot(x, target_of(constraint));
    curvature += stored;
    const double most = may_stall(constraint, problem) ? math::larger(done, 0.0) : HUGE_VAL;
    excess[0] += done - math::smaller(offered - x[0] * bias_of(constraint), most);
    excess[1] += done - math::smaller(offered, most);
  });
  island.error = std::isfinite(worst + curvature) ? worst / island.divisor : HUGE_VAL;
  island.excess_work = excess;
  island.curvature = curvature;
}

// A semi-implicit Euler step from the velocities v₋ to v, with the impulses x, changes the sum of
// kinetic and potential energy by
//
//   ΔE = xᵀJ v - ½ ‖v - v₋‖²_M
//
// So it adds no more than the work c of motors, kinematic bodies, springs and restitution if
// xᵀJ v ≤ c. A solution obeys that, but an unfinished solve need not. Scaling x by α keeps it in
// its cones, and obeys it for
//
//   α = clamp(1 - (xᵀJ v - c) / xᵀW x, 0, 1)
//
// Correcting the drift of joints is work too. It counts towards c only in an island that is nearly
// solved, or it would feed the sway of a chain that the sweeps cannot hold.
void guard_energy(Problem& problem, Island& island) {
  const bool bias_may_work = problem.is_rigid() || island.error <= kGlaringError;
  const double excess = island.excess_work[bias_may_work ? 1 : 0];
  if (!(excess > 0 && island.curvature > 0)) return;
  const double factor = std::max(1 - excess / island.curvature, 0.0);
  problem.for_each_constraint(
      island, [&](Spring& spring) { spring.impulse = times(spring.impulse, factor); });
  for (double& change : part(problem.joint_changes, island.span.freedoms)) change *= factor;
  for (Body& body : part(problem.bodies, island.span.bodies)) {
    body.velocity = plus(body.free, times(minus(body.velocity, body.free), factor));
  }
}

// With p = Jᵀx and the change d that the forces make, ‖v - v₋‖²_M = pᵀM⁻¹p + 2 pᵀd + dᵀM d.
bool gains_by_biases(Problem& problem, Island& island) {
  double& debt = island.history.energy_debt;
  const double work = island.excess_work[0] - island.excess_work[1];
  if (problem.is_rigid() || (work == 0 && debt == 0)) return false;
  double lost = 0;
  double kinetic = island.mass * island.demand.need * island.demand.need;
  for (const Body& body : part(problem.bodies, island.span.bodies)) {
    const Motion pull = minus(body.free, body.before);
    const double speed = body.speed_of(body.before);
    lost += (dot(body.wrench, plus(minus(body.velocity, body.free), times(pull, 2.0))) +
             body.mass() * dot(pull.linear, pull.linear)) /
            2;
    kinetic += body.mass() * speed * speed / 2;
  }
  const double gain = std::min(island.excess_work[0] - lost, work);
  if (gain <= 0 || debt + gain <= kEnergyMargin * kinetic) {
    debt = std::max(debt + gain, 0.0);
    return false;
  }
  return true;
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
