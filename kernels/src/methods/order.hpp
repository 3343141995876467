#pragma once

// A method is a view of an operator and of its own workspace, written once for every team:
//
//   allocate(arena, op), world(index), course(), islands
//   start(team, goal), advance(team, iterations), check(team)
//
// cpu/method.hpp and cuda/method.cuh make a Solver of it, for one problem or a batch.

#include <cstdint>

#include "methods/stopping.hpp"

namespace stiction::kernels::math {

/// What one call of a Solver asks of a method.
struct Order {
  bool starts = false;
  Goal goal{};
  std::int64_t iterations = 0;
  bool checks = false;
  Sweeper::When when = Sweeper::When::due;
  /// Where it is not null, the solve runs to its end, and each world's result goes here.
  Result* results = nullptr;

  static Order whole_solve(const Goal& goal, Result* results) {
    return {true, goal, goal.max_sweeps, true, Sweeper::When::due, results};
  }
};

/// `method` is that of one world.
template <class Team, class Method>
STICTION_HD void carry_out(const Team& team, const Method& method, int world, const Order& order) {
  if (order.starts) method.start(team, order.goal);
  for (bool again = true; again; again = order.results != nullptr && method.course().running) {
    method.advance(team, order.iterations);
    team.sync();
    if (order.checks && should_check(method.course(), order.when)) method.check(team);
    team.sync();
  }
  if (order.results != nullptr && team.leads()) {
    order.results[world] = result_of(method.course(), Team::kOnHost ? Backend::cpu : Backend::cuda);
  }
}

}  // namespace stiction::kernels::math
