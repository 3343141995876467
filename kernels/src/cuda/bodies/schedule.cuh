#pragma once

// The ways in which a team goes through a world's groups.

#include "cuda/bodies/kernels.hpp"
#include "exec/gpu_teams.cuh"

namespace stiction::kernels::cuda {

struct Schedule {
  SweepTask* tasks;
  const ColourStarts& starts;
  /// The team has no work, and only keeps in step with others.
  bool resting = false;

  /// Colours are taken lowest first, so those in use have no gaps. That of hubs is not among them.
  [[nodiscard]] __device__ bool uses(int colour) const {
    return !resting && starts[colour] < starts[math::kHubColour];
  }

  [[nodiscard]] __device__ int size_of(int colour) const {
    return starts[colour + 1] - starts[colour];
  }

  /// Calls `work` for this thread's tasks of a colour.
  template <class Team, class Work>
  __device__ void visit_colour(const Team& team, int colour, Work work) const {
    const bool serial = colour == math::kOverflowColour;
    const int stride = serial ? 1 : team.size();
    const int end = resting || (serial && team.rank() != 0) ? 0 : starts[colour + 1];
    for (int at = starts[colour] + team.rank(); at < end; at += stride) work(SweepTask(tasks[at]));
  }

  /// Every colour but that of hubs, with a sync after each.
  template <class Team, class Work>
  __device__ void visit(const Team& team, Work work) const {
    for (int colour = 0; team.anywhere(uses(colour)); ++colour) {
      visit_colour(team, colour, work);
      team.sync();
    }
  }

  /// Calls `work(at, colour)` for this thread's places in the first `colours`, with no sync. Each
  /// colour begins a new warp, and the dealing goes round the grid's warps without starting over.
  template <class Team, class Work>
  __device__ void stream(const Team& grid, int colours, Work work) const {
    int place = grid.rank();
    for (int colour = 0; starts[colour] < starts[colours]; ++colour) {
      const int size = size_of(colour);
      const int padded = (size + kWarpSize - 1) / kWarpSize * kWarpSize;
      for (; place < padded; place += grid.size()) {
        if (place < size) work(starts[colour] + place, colour);
        __syncwarp();
      }
      place -= padded;
    }
  }
};

}  // namespace stiction::kernels::cuda
