#pragma once

// A method is a view of an operator and of its own workspace, written once for every team:
//
//   allocate(arena, op), world(index), state(), islands
//   start(team, criteria), advance(team, iterations), check(team)
//
// cpu/method.hpp and cuda/method.cuh make a Solver of it, for one problem or a batch.

#include <cstdint>

#include "methods/stopping.hpp"

namespace stiction::kernels::math {

/// What one call of a Solver asks of a method.
struct Command {
  bool starts = false;
  StopCriteria criteria{};
  std::int64_t iterations = 0;
  bool checks = false;
  Sweeper::When when = Sweeper::When::due;
  /// Where it is not null, the solve runs to its end, and each world's result goes here.
  Result* results = nullptr;

  static Command whole_solve(const StopCriteria& criteria, Result* results) {
    return {true, criteria, criteria.max_sweeps, true, Sweeper::When::due, results};
  }
};

/// The result of a whole solve, from those of its earlier stages and of its last.
STICTION_HD Result resumed(const Result& before, Result last) {
  if (last.iterations == 0) {
    last.method = before.method;
    last.variant = before.variant;
  }
  if (is_open(last) && before.status != Status::iteration_limit) last.status = before.status;
  last.iterations += before.iterations;
  last.columns_read = before.columns_read;
  return last;
}

/// `method` is that of one world.
template <class Team, class Method>
STICTION_HD void execute(const Team& team, const Method& method, int world,
                         const Command& command) {
  if (command.starts) {
    StopCriteria criteria = command.criteria;
    if (criteria.resumes) {
      const Result& before = command.results[world];
      if (!is_open(before)) return;
      criteria.max_sweeps =
          before.status == Status::iteration_limit ? criteria.max_sweeps - before.iterations : 0;
    }
    method.start(team, criteria);
  }
  for (bool again = true; again; again = command.results != nullptr && method.state().running) {
    method.advance(team, command.iterations);
    team.sync();
    if (command.checks && should_check(method.state(), command.when)) method.check(team);
    team.sync();
  }
  if (command.results != nullptr && team.leads()) {
    const Result own = result_of(method.state(), Team::kOnHost ? Backend::cpu : Backend::cuda);
    command.results[world] = command.criteria.resumes ? resumed(command.results[world], own) : own;
  }
}

}  // namespace stiction::kernels::math
