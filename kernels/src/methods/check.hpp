#pragma once

// The start of a solve and its float64 checks, for any method, operator and team. Only the leader
// writes the SolveState. Teams that move in step may call all but `check` with nothing to do.

#include "exec/team.hpp"
#include "methods/certificate.hpp"
#include "methods/stopping.hpp"
#include "operators/law.hpp"

namespace stiction::kernels::math {

/// Begins the state, and ends it at once on a fault. Returns whether the solve goes on.
template <class Team>
STICTION_HD bool reset_state(const Team& team, SolveState& state, const StopCriteria& criteria,
                             const Validation& found) {
  if (team.leads()) {
    state = {.criteria = criteria,
             .largest_diagonal = found.largest_diagonal,
             .largest_need = found.largest_need};
    if (found.fault.kind != Fault::Kind::none) refuse(state, found.fault);
  }
  return found.fault.kind == Fault::Kind::none;
}

/// Validates a world and finds its islands. Returns whether the solve goes on, after a barrier.
template <class Team, class Operator>
STICTION_HD bool begin_solve(const Team& team, const WorldOf<Operator>& world,
                             const Islands& islands, SolveState& state,
                             const StopCriteria& criteria) {
  const bool valid =
      reset_state(team, state, criteria,
                  world.fits ? world.op.validate(team) : Validation{{Fault::Kind::world}});
  valid ? find_islands(team, world.op, islands, criteria.measure) : team.sync();
  return valid;
}

/// Judges each island by the threads' partial certificates, and then the solve.
template <class Team>
STICTION_HD IslandSummary update_islands(const Team& team, const Islands& islands,
                                         SolveState& state, Certificate certificate,
                                         bool due = true) {
  certificate = team.combine(certificate);
  if (team.leads()) certificate.flush();
  team.sync();
  const bool valid = certificate.fault.kind == Fault::Kind::none;
  const auto summary = team.template reduce<IslandSummary>(
      due && valid ? islands.nodes : 0, [&](IslandSummary& found, int node) {
        if (islands.roots[node] != node) return;
        Island& island = islands.states[node];
        found.merge(update_island(
            island, island.open ? certificate.error(island, state.criteria) : 0, state));
      });
  if (team.leads() && due) {
    valid ? update_status(state, summary, certificate.reference.value(), islands.constraints)
          : refuse(state, certificate.fault);
  }
  return summary;
}

/// Calls `keep(constraint)` where the check has found an island's best iterate, and then
/// `close(constraint)` where it has ended an island's solve. Neither may read the SolveState.
template <class Team, class Keep, class Close>
STICTION_HD void apply_check(const Team& team, const Islands& islands, const IslandSummary& summary,
                             Keep keep, Close close) {
  team.distribute(summary.improved + summary.closed > 0 ? islands.constraints : 0,
                  [&](int constraint) {
                    if (!islands.is_open(constraint)) return;
                    const Island& island = islands.of_constraint(constraint);
                    if (island.improved) keep(constraint);
                    if (island.open) return;
                    int& label = islands.labels[constraint];
                    label = island.diverged ? IslandLabel::diverged(label) : IslandLabel::kSolved;
                    close(constraint);
                  });
}

/// Checks the impulses `x`, whose `products` with W are at hand, and hands the caller those that
/// are the best so far. `law_of(constraint)` gives a ConstraintLaw. A closed island's `x` becomes
/// 0.
template <class Team, class Operator, class X, class LawOf, class Close>
STICTION_HD IslandSummary check(const Team& team, const Operator& op, const Islands& islands,
                                SolveState& state, X* x, const double* products, LawOf law_of,
                                Close close) {
  const RowLayout layout{op.contacts()};
  const auto certify = [&](Certificate& certificate, int index) {
    if (!islands.is_open(index)) return;
    const ConstraintLaw law = law_of(index);
    const Vector3<double> product = layout.read(products, index);
    if constexpr (requires { op.fault_in(index); }) {
      if (state.checks == 0 && !std::isfinite(product[0] + product[1] + product[2])) {
        certificate.fault.merge(op.fault_in(index));
      }
    }
    const double anchor = law.bounds.scaled_by >= 0 ? x[law.bounds.scaled_by] : 0;
    certificate.add(islands.of_constraint(index),
                    law.error(layout.read(x, index), product, anchor, state.criteria.measure));
  };
  const IslandSummary summary = update_islands(
      team, islands, state, team.template accumulate<Certificate>(islands.constraints, certify));
  const auto keep = [&](int index) {
    for (int k = 0, row = layout.first_row_of(index); k < layout.width_of(index); ++k, ++row) {
      op.impulse(row) = static_cast<typename Operator::Scalar>(x[row]);
    }
  };
  apply_check(team, islands, summary, keep, [&](int index) {
    layout.write(x, index, {});
    close(index);
  });
  if (summary.improved + summary.closed > 0) op.deliver(team, islands);
  return summary;
}

/// The same for Gauss-Seidel on a matrix.
template <class Team, class Operator, class T>
STICTION_HD IslandSummary check(const Team& team, const Operator& op, const Islands& islands,
                                SolveState& state, T* x, const double* products) {
  return check(
      team, op, islands, state, x, products, [&](int index) { return op.law(index, state); },
      [](int /*index*/) {});
}

/// Fills `products` with W x. It ends with a barrier.
template <class Team, class Operator, class X>
STICTION_HD void multiply_open(const Team& team, const Operator& op, const Islands& islands,
                               const X* x, double* products) {
  const auto store = [&](Nothing& /*unused*/, int index, const Vector3<double>& product) {
    RowLayout{op.contacts()}.write(products, index, product);
  };
  op.template apply<Nothing>(team, islands, x, Identity{}, store);
  team.sync();
}

}  // namespace stiction::kernels::math
