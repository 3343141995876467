#pragma once

// The one loop of the iterative methods, between two checks.

#include <cmath>
#include <cstdint>

#include "methods/stopping.hpp"

namespace stiction::kernels::math {

/// What the loop asks of one iteration.
struct Iteration {
  /// How many have gone before it in this solve.
  std::int64_t index = 0;
  /// The team has no work, and only keeps in step with others.
  bool resting = false;
  /// Whether its step is wanted. A sum over all rows costs a GPU a barrier or two.
  bool measured = true;
};

/// In place of the step of an iteration that has not measured it.
inline constexpr double kUnmeasured = -1;

/// The squared step of an iteration, from each thread's share of it.
template <class Team>
STICTION_HD double measure(const Team& team, const Iteration& iteration, double share) {
  return Team::kOnHost || iteration.measured ? team.combine(share) : kUnmeasured;
}

/// Sweeper::advance. `iterate(iteration)` returns its squared SolveState::step, which is the same
/// for all threads. Returns how many iterations ran. A barrier must follow before the SolveState is
/// read.
template <class Team, class Iterate>
STICTION_HD std::int64_t advance(const Team& team, SolveState& state, std::int64_t asked,
                                 Iterate iterate) {
  const std::int64_t allowed = sweeps_allowed(state, asked);
  const std::int64_t before = state.sweeps;
  // A fixed number of iterations needs no step until the last.
  const bool watched = state.criteria.tolerance > 0;
  std::int64_t done = 0;
  double step = state.step;
  for (bool resting = allowed <= 0; team.anywhere(!resting);) {
    const bool measured = team.anywhere(!resting && (watched || done + 1 == allowed));
    const double squared = iterate(Iteration{before + done, resting, measured});
    if (resting) continue;
    if (squared != kUnmeasured) step = std::sqrt(squared);
    resting = ++done == allowed || (squared != kUnmeasured && calls_for_check(state, step));
  }
  if (team.leads() && done > 0) {
    state.sweeps += done;
    state.step = step;
  }
  return done;
}

}  // namespace stiction::kernels::math
