#include "step/energy.hpp"

#include <algorithm>

#include "step/balance.hpp"
#include "step/constraint.hpp"
#include "step/mass_root.hpp"
#include "step/parallel.hpp"

namespace stiction::step {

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
  const double factor = safe_share(island.excess_work[bias_may_work ? 1 : 0], island.curvature);
  if (factor == 1) return;
  visit_groups(problem, island, [&](const Group& group) {
    problem.for_each_constraint(
        group, [&](Spring& spring) { spring.impulse = times(spring.impulse, factor); });
  });
  for (double& change : part(problem.joint_changes, island.span.freedoms)) change *= factor;
  for (Body& body : part(problem.bodies, island.span.bodies)) {
    body.velocity = plus(body.free, times(minus(body.velocity, body.free), factor));
  }
}

void guard_velocities(Problem& problem, const Island& island) {
  const std::span<Body> bodies = part(problem.bodies, island.span.bodies);
  KineticBalance balance;
  for (const Body& body : bodies) balance.merge(KineticBalance::of(body, body.velocity));
  problem.for_each_constraint(island, [&](const auto& constraint) {
    const Triple& x = constraint.impulse;
    balance.excess -= std::max(dot(x, target_of(constraint)) - x[0] * constraint.bias, 0.0);
  });
  const double share = balance.shed_share();
  if (share == 0) return;
  for (Body& body : bodies) body.velocity = shed(body, body.velocity, share);
}

// With p = Jᵀx and the change d that the forces make, ‖v - v₋‖²_M = pᵀM⁻¹p + 2 pᵀd + dᵀM d.
bool gains_by_biases(Problem& problem, Island& island) {
  double& debt = island.history.energy_debt;
  const double work = island.excess_work[0] - island.excess_work[1];
  if (problem.is_rigid() || (work == 0 && debt == 0)) return false;
  double lost = 0;
  // The need of a squeeze is itself a bias.
  const double need = island.has_pressed_contacts
                          ? std::max(island.pull, kProbingSpeed * island.demand.need)
                          : island.demand.need;
  double kinetic = island.mass * need * need;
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

}  // namespace stiction::step
