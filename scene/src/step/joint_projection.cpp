#include "step/joint_projection.hpp"

#include <algorithm>

#include "step/constraint.hpp"

namespace stiction::step {

// (M + Jᵀg J) p = Jᵀg push. A finite g keeps p moderate where joints disagree, or a chain is
// straight.
void JointProjection::solve(Problem& problem, Island& island) {
  const auto lack_of = [&](const RowConstraint& row) {
    return row.push - rate_of(row, problem.bodies.data(), &Body::push)[0];
  };
  const auto is_open = [&](const RowConstraint& row) {
    return row.is_equality() &&
           std::abs(lack_of(row)) * problem.seconds > kClosedJoint * island.size * row.leverage;
  };
  if (!island.is_hard || island.span.articulations.count > 0 ||
      std::ranges::none_of(part(problem.rows, island.span.rows), is_open)) {
    return;
  }
  const std::span<Body> bodies = part(problem.bodies, island.span.bodies);
  matrix_.find_pattern(problem, island, /*with_contacts=*/false);
  const double cost = factors_.analyse(matrix_) + kAssemblyCost * island.span.rows.count;
  if (cost > problem.settings.budget * kForHardIslands.of(island.weight())) return;
  island.work += cost;
  ++island.factorisations;
  roots_.clear();
  for (const Body& body : bodies) roots_.emplace_back(body.inverse_mass);
  pushes_.assign(bodies.size(), {});
  matrix_.set_to_identity();
  problem.for_each_group(island, [&](const Group& group) {
    if (!group.key.of_rows) return;
    const std::array nodes = nodes_of(group, island);
    BodyMatrix::Terms sums;
    for (const RowConstraint& row : part(problem.rows, group.constraints)) {
      if (!row.is_equality() || row.diagonal == 0) continue;
      const double weight = kProjectionStiffness * island.mass / (row.leverage * row.leverage);
      std::array<Scaled, 2> scaled{};
      for (int side = 0; side < 2 && nodes[side] >= 0; ++side) {
        const bool is_a = row.a == island.span.bodies.first + nodes[side];
        scaled[side] = roots_[nodes[side]].scaled_wrench(is_a ? row.jacobian_a : row.jacobian_b);
        add_multiple(pushes_[nodes[side]], scaled[side], weight * lack_of(row));
      }
      sums.add(scaled, weight, nodes[1] >= 0);
    }
    matrix_.add(nodes, sums);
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
