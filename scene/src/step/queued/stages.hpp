#pragma once

// A queued step is these stages, with three solves by ContactSolver between them. On a GPU each is
// one launch.

#include "exec/grid_partials.hpp"
#include "step/queued/finishing.hpp"
#include "step/queued/posing.hpp"
#include "step/queued/settling.hpp"
#include "step/queued/statics.hpp"

namespace stiction::step::queued {

enum class Stage : std::uint8_t {
  posing,
  before_sweeps,
  before_factorising,
  before_correcting,
  output
};

/// This and StaticsStage run on any team.
template <class T>
struct StepStage {
  Stage stage{};
  QueuedWorld world{};
  QueuedArrays<T> arrays{};
  bool factorises = false;

  template <class Team>
  STICTION_HD void operator()(const Team& team) const {
    const Finishing<Team, T> finishing(team, world, arrays);
    switch (stage) {
      case Stage::posing:
        return Posing<Team, T>(team, world, arrays).run();
      case Stage::before_sweeps:
        return finishing.before_sweeps();
      case Stage::before_factorising:
        return finishing.before_factorising();
      case Stage::before_correcting:
        return finishing.before_correcting(factorises);
      case Stage::output:
        return finishing.write_output();
    }
  }
};

struct StaticsStage {
  QueuedWorld world{};
  StaticsArrays arrays{};

  template <class Team>
  STICTION_HD void operator()(const Team& team) const {
    if (world.control->is_refused()) return;
    Statics<Team>(team, world, arrays).run();
    Settling<Team>(team, world, arrays.system, arrays.best_impulses).run();
  }
};

/// The blocks that are worth having for so many bodies and contacts.
int blocks_for(const Device& device, std::size_t elements);

/// Queues a stage on a GPU. There are `partials` for each block.
template <class Work>
void launch_stage(const Device& device, int blocks, kernels::cuda::GridPartials* partials,
                  const Work& work);

}  // namespace stiction::step::queued
