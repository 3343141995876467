#include "step/yield.hpp"

#include <algorithm>
#include <utility>

#include "step/constants.hpp"
#include "step/constraint.hpp"
#include "step/contact_laws.hpp"
#include "step/measure.hpp"
#include "step/parallel.hpp"

namespace stiction::step {
namespace {

// A normal this close to a right angle with the way out does not open along it.
constexpr double kLeastCosine = 1e-3;
// Cosines between normals that count as one, and that oppose each other as a tetrahedron's do.
constexpr double kAlike = 0.99;
constexpr double kOpposed = -0.3;
// An impulse only approaches its bound.
constexpr double kNearBound = 0.99;
// A load that has grown by less is steady.
constexpr double kLeastGrowth = 1.001;
// A load that is real leaves far less in the springs, unless it acts through a long lever.
constexpr double kLeastShareInSprings = 0.1;

void press(ContactConstraint& contact, Demand& demand) {
  const double speed = std::exchange(contact.push, 0);
  contact.target[0] += speed;
  contact.bias = speed;
  demand.merge({.need = speed, .impact = speed, .unrest = speed, .drive = speed});
}

/// `side_of(contact)` is 1 or -1 for the contacts to look at, so that all their normals point into
/// the same bodies, and 0 for the rest.
template <class SideOf>
void press_if_opposed(std::span<ContactConstraint> contacts, Demand& demand, SideOf side_of) {
  const auto for_each_overlap = [&](auto visit) {
    for (ContactConstraint& contact : contacts) {
      if (contact.push > 0 && side_of(contact) != 0) {
        visit(contact, times(contact.normal, side_of(contact)));
      }
    }
  };
  // If every contact opens along the sum of the normals, that is a way out.
  Triple way_out{};
  for_each_overlap(
      [&](ContactConstraint&, const Triple& normal) { way_out = plus(way_out, normal); });
  bool opposed = false;
  for_each_overlap([&](ContactConstraint&, const Triple& normal) {
    opposed = opposed || dot(normal, way_out) <= kLeastCosine;
  });
  if (!opposed) return;
  // A floor between two jaws has nothing against it.
  std::vector<Triple> normals;
  for_each_overlap([&](ContactConstraint&, const Triple& normal) {
    const auto is_alike = [&](const Triple& other) { return dot(normal, other) > kAlike; };
    if (std::ranges::none_of(normals, is_alike)) normals.push_back(normal);
  });
  for_each_overlap([&](ContactConstraint& contact, const Triple& normal) {
    const auto opposes = [&](const Triple& other) { return dot(normal, other) < kOpposed; };
    if (std::ranges::any_of(normals, opposes)) press(contact, demand);
  });
}

double side_of_moving_body(const ContactConstraint& contact) {
  if (contact.b == kGround) return 1;
  return contact.a == kGround ? -1 : 0;
}

/// A motor is to have its whole strength.
double yield_load(const Island& island) {
  return std::max(kYieldLoad * island.mass * std::max(island.demand.need, island.pull),
                  island.demand.strength);
}

template <class Constraint>
double load_of(const Constraint& constraint, const Triple& impulse) {
  return std::abs(impulse[0]) * leverage_of(constraint);
}

void concede(ContactConstraint& contact, double rate, double /*most*/) {
  if (contact.compliance > 0 || rate >= contact.target[0]) return;
  contact.bias += rate - contact.target[0];
  contact.target[0] = rate;
}

void concede(RowConstraint& row, double rate, double most) {
  const double bound = rate < row.target ? row.upper : -row.lower;
  if (!row.is_firm() || bound * row.leverage <= most) return;
  if (row.bias != 0) row.bias += rate - row.target;
  row.target = rate;
}

}  // namespace

void press_squeezed_bodies(Problem& problem, Island& island) {
  if (island.demand.depth == 0) return;
  const std::span<ContactConstraint> contacts = part(problem.contacts, island.span.contacts);
  const double drive = island.demand.drive;
  press_if_opposed(contacts, island.demand, side_of_moving_body);

  // A compound can squeeze another body by itself. The manifolds of a pair are mostly consecutive.
  for (std::size_t first = 0, end = 0; first < contacts.size(); first = end) {
    const ContactConstraint& lead = contacts[first];
    while (end < contacts.size() && contacts[end].a == lead.a && contacts[end].b == lead.b) ++end;
    if (dot(contacts[end - 1].normal, lead.normal) > 1 - kLeastCosine) continue;
    press_if_opposed(contacts.subspan(first, end - first), island.demand,
                     [](const ContactConstraint& /*contact*/) { return 1.0; });
  }
  island.is_squeezed = island.demand.drive > drive;
  // A correction knows no friction, and would squirt a jammed body out.
  for (ContactConstraint& contact : island.history.yields ? contacts : contacts.first(0)) {
    if (contact.push > 0) press(contact, island.demand);
  }
  island.has_pressed_contacts =
      std::ranges::any_of(contacts, [](const Spring& spring) { return spring.bias > 0; });
}

void release_pressed_contacts(Problem& problem, Island& island) {
  if (!std::exchange(island.has_pressed_contacts, false)) return;
  for (ContactConstraint& contact : part(problem.contacts, island.span.contacts)) {
    if (!(contact.bias > 0)) continue;
    contact.push = contact.bias;
    contact.target[0] -= std::exchange(contact.bias, 0);
    island.demand.push = std::max(island.demand.push, contact.push);
  }
}

void set_give(Problem& problem, const Island& island) {
  const Demand& demand = island.demand;
  const double conflict =
      island.history.yields ? std::max(demand.drive, kProbingSpeed * demand.need) : 0;
  const double probing_load = kProbingLoad * yield_load(island);
  visit_groups(problem, island, [&](const Group& group) {
    // A soft spring that remembered a far larger load would throw its bodies apart.
    const double least = probing_load > 0 ? conflict / std::max(probing_load, group.load) : 0;
    const double own = give_of(group, demand, island.mass, problem.seconds);
    const double give = own > 0 ? std::max(own, least) : 0;
    if (group.key.of_rows) {
      for (RowConstraint& row : part(problem.rows, group.constraints)) {
        row.give = give * row.leverage * row.leverage;
      }
    } else {
      for (ContactConstraint& contact : part(problem.contacts, group.constraints)) {
        contact.give *= give;
      }
    }
  });
}

double overload_of(Problem& problem, const Island& island) {
  if (island.demand.drive == 0 && !island.has_joint_loop) return 0;
  const double most = yield_load(island);
  double overload = 0;
  problem.for_each_constraint(island, [&](const auto& constraint) {
    const double before = kLeastGrowth * load_of(constraint, constraint.remembered);
    overload = std::max(overload, load_of(constraint, constraint.impulse) - std::max(most, before));
  });
  return overload;
}

bool breaks_by_biases(const Problem& problem, const Island& island) {
  if (problem.is_rigid() || !island.has_joint_loop) return false;
  const auto rows = part(problem.rows, island.span.rows);
  const auto is_at_its_strength = [](const RowConstraint& row) {
    const double x = row.impulse[0];
    return row.is_equality() && (x <= kNearBound * row.lower || x >= kNearBound * row.upper);
  };
  return std::ranges::any_of(rows, is_at_its_strength) &&
         std::ranges::any_of(rows, [](const RowConstraint& row) { return row.bias != 0; });
}

void ease_rows_that_hold(Problem& problem, const Island& island) {
  if (!island.has_joint_loop || island.method == Method::pgs) return;
  const double noise = kCalm * island.divisor;
  for (RowConstraint& row : part(problem.rows, island.span.rows)) {
    if (!row.is_equality()) continue;
    const double slip = rate_of(row, problem.bodies.data(), &Body::velocity)[0] - row.target;
    if (std::abs(slip) > noise) continue;
    row.impulse[0] = std::clamp(row.impulse[0], kNearBound * row.lower, kNearBound * row.upper);
  }
}

bool is_jammed(const Island& island, double overload) {
  return island.has_joint_loop &&
         overload > (island.history.yields ? 0 : kJammingLoad * yield_load(island));
}

// It compares Δxᵀ give Δx with ΔxᵀJ M⁻¹ JᵀΔx.
bool is_self_stress(Problem& problem, const Island& island) {
  if (island.span.articulations.count > 0) return true;
  const std::span<Body> bodies = part(problem.bodies, island.span.bodies);
  for (Body& body : bodies) body.wrench = {};
  double in_springs = 0;
  problem.for_each_constraint(island, [&](const auto& constraint) {
    const Triple change = minus(constraint.impulse, constraint.remembered);
    add_wrenches(constraint, problem.bodies.data(), change);
    in_springs += constraint.give * dot(change, change);
  });
  double in_bodies = 0;
  for (const Body& body : bodies) {
    Motion response{};
    math::accelerate(response, body.inverse_mass, body.wrench);
    in_bodies += dot(body.wrench, response);
  }
  sum_wrenches(problem, island);
  return in_springs > kLeastShareInSprings * in_bodies;
}

// The springs have found the velocities that meet the targets best, at the price of a large stress
// that moves nothing. With those velocities for targets, a second solve adds no such stress, and
// still finds any load that is real.
void concede(Problem& problem, Island& island) {
  const double most = yield_load(island);
  double share = 1;
  problem.for_each_constraint(island, [&](const auto& constraint) {
    const double before = load_of(constraint, constraint.remembered);
    const double after = load_of(constraint, constraint.impulse);
    if (after > std::max(most, before)) share = std::min(share, (most - before) / (after - before));
  });
  share = std::max(share, 0.0);
  island.has_conceded = true;
  problem.for_each_constraint(island, [&](auto& constraint) {
    concede(constraint, rate_of(constraint, problem.bodies.data(), &Body::velocity)[0], most);
    const Triple growth = minus(constraint.impulse, constraint.remembered);
    constraint.impulse = constraint.remembered = plus(constraint.remembered, times(growth, share));
  });
}

}  // namespace stiction::step
