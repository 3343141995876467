#include "step/projection.hpp"

#include <algorithm>

#include "step/constraint.hpp"

namespace stiction::step {
namespace {

// These call `visit(axis, lack)` for each of a constraint's own axes that the projection holds.

template <class Visit>
void for_each_held_axis(const Problem& problem, const RowConstraint& row, const Visit& visit) {
  if (!row.is_equality() || row.diagonal == 0) return;
  visit({1, 0, 0}, row.push - rate_of(row, problem.bodies.data(), &Body::push)[0]);
}

/// One that bears a load stays closed, and does not slip.
template <class Visit>
void for_each_held_axis(const Problem& problem, const ContactConstraint& contact,
                        const Visit& visit) {
  const bool is_loaded = contact.impulse[0] > 0;
  if (!(is_loaded || contact.push > 0) || contact.diagonal == 0) return;
  const Triple rate = rate_of(contact, problem.bodies.data(), &Body::push);
  visit({1, 0, 0}, std::max(contact.push, 0.0) - rate[0]);
  if (!is_loaded || contact.mu == 0) return;
  visit({0, 1, 0}, -rate[1]);
  visit({0, 0, 1}, -rate[2]);
}

/// Only there do contacts keep their states, so that a linear solve can stand for them.
bool stands(const Island& island) {
  return !island.is_jointed() && !island.has_pressed_contacts && island.error <= kGlaringError &&
         island.speed <= kStirred * island.pull;
}

}  // namespace

void Projection::assemble(Problem& problem, const Island& island, const Group& group) {
  const std::array nodes = nodes_of(group, island);
  // A light body that has hit a structure must not bend it, so a contact counts for what it bears.
  const double borne = island.pull > 0 ? group.load * group.constraints.count / island.pull : 0;
  const double mass = group.key.of_rows ? island.mass : std::max(group.mass, borne);
  BodyMatrix::Terms sums;
  problem.for_each_constraint(group, [&](const auto& constraint) {
    const int own = constraint.a == island.span.bodies.first + nodes[0] ? 0 : 1;
    const double leverage = leverage_of(constraint);
    const double weight = kProjectionStiffness * mass / (leverage * leverage);
    for_each_held_axis(problem, constraint, [&](const Triple& axis, double lack) {
      const std::array wrenches = wrenches_of(constraint, problem.bodies.data(), axis);
      std::array<Scaled, 2> scaled{};
      for (int side = 0; side < 2 && nodes[side] >= 0; ++side) {
        scaled[side] = roots_[nodes[side]].scaled_wrench(wrenches[side ^ own]);
        add_multiple(pushes_[nodes[side]], scaled[side], weight * lack);
      }
      sums.add(scaled, weight, nodes[1] >= 0);
    });
  });
  matrix_.add(nodes, sums);
}

// (M + Jᵀg J) p = Jᵀg push. A finite g keeps p moderate where joints disagree, or a chain is
// straight.
void Projection::solve(Problem& problem, Island& island) {
  if (!island.is_hard || island.span.articulations.count > 0) return;
  const double allowance = problem.settings.budget * kForHardIslands.of(island.weight());
  const bool with_contacts = stands(island) && island.demand.depth > 0 &&
                             island.history.factor_cost * island.weight() <= allowance;
  const double closed = (with_contacts ? kClosedContact : kClosedJoint) * island.size;
  const auto is_open = [&](const auto& constraint) {
    double most = 0;
    for_each_held_axis(problem, constraint, [&](const Triple& /*axis*/, double lack) {
      most = std::max(most, std::abs(lack));
    });
    return most * problem.seconds > closed * leverage_of(constraint);
  };
  const auto contacts = part(problem.contacts, with_contacts ? island.span.contacts : Slice{});
  if (std::ranges::none_of(part(problem.rows, island.span.rows), is_open) &&
      std::ranges::none_of(contacts, is_open)) {
    return;
  }
  const std::span<Body> bodies = part(problem.bodies, island.span.bodies);
  matrix_.find_pattern(problem, island, with_contacts);
  const int assembled = with_contacts ? island.constraints() : island.span.rows.count;
  const double cost = factors_.analyse(matrix_) + kAssemblyCost * assembled;
  if (cost > allowance) return;
  island.work += cost;
  ++island.factorisations;
  roots_.clear();
  for (const Body& body : bodies) roots_.emplace_back(body.inverse_mass);
  pushes_.assign(bodies.size(), {});
  matrix_.set_to_identity();
  problem.for_each_group(island, [&](const Group& group) {
    if (with_contacts || group.key.of_rows) assemble(problem, island, group);
  });
  if (!factors_.factor(matrix_, 1)) return;
  factors_.solve(pushes_, 1);

  double turn = kMostProjectedTurn;
  for (std::size_t node = 0; node < bodies.size(); ++node) {
    turn = std::max(turn, norm(roots_[node].motion_of(pushes_[node]).angular) * problem.seconds);
  }
  for (std::size_t node = 0; node < bodies.size(); ++node) {
    const Motion change = times(roots_[node].motion_of(pushes_[node]), kMostProjectedTurn / turn);
    bodies[node].push = plus(bodies[node].push, change);
  }
}

}  // namespace stiction::step
