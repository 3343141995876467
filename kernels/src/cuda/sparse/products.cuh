#pragma once

// Rows of W x, for the contacts of one colour.

#include <algorithm>
#include <array>
#include <bit>

#include "cuda/sparse/kernels.hpp"
#include "exec/gpu_teams.cuh"

namespace stiction::kernels::cuda {

// With fewer blocks for each, lanes would mostly idle.
inline constexpr int kBlocksPerLane = 2;

template <class T>
__device__ int fewest_lanes_per_row(const SparseProblem<T>& problem) {
  constexpr int kFewestLanes = 4;
  const unsigned mean = problem.row_starts[problem.contacts] / max(problem.contacts, 1);
  return std::clamp<int>(std::bit_floor(mean / kBlocksPerLane), +kFewestLanes, +kWarpSize);
}

/// For a colour of so many short `rows`. One that leaves the grid idle gets more than the `fewest`.
__device__ __forceinline__ int lanes_per_row(int rows, int warps, int fewest) {
  int lanes = kWarpSize;
  for (int teams = warps; lanes > fewest && teams < rows; teams *= 2) lanes /= 2;
  return lanes;
}

/// A row's bits depend on how many rows are asked for at once, but not on its place among them.
template <int kThreads, class T>
class RowProducts {
 public:
  using Product = std::array<T, 3>;

  __device__ RowProducts(const GridTeam<kThreads>& team, const SparseSolve<T>& solve)
      : team_(team), solve_(solve), fewest_lanes_(fewest_lanes_per_row(solve.problem)) {}

  /// Takes the rows from `begin` up to `end`, once `wait` has returned. For each, its threads call
  /// `prepare(contact)`, and one then calls what that returns with the product. So the loads of the
  /// first visit hide behind the wait, and those of `prepare` behind the row's.
  template <class Wait, class Prepare>
  __device__ void visit(RowCounts begin, RowCounts end, Wait wait, Prepare prepare) const {
    visit_short(begin.short_rows, end.short_rows, wait, prepare);
    // From the last thread block down, since short rows fill the first ones first.
    const int first = begin.long_rows + static_cast<int>(gridDim.x - 1 - blockIdx.x);
    for (int at = first; at < end.long_rows; at += gridDim.x) {
      visit_long(solve_.colouring.order[solve_.problem.contacts - 1 - at], prepare);
    }
  }

 private:
  template <class Wait, class Prepare>
  __device__ void visit_short(int first, int last, Wait wait, Prepare prepare) const {
    const int lanes = lanes_per_row(last - first, team_.size() / kWarpSize, fewest_lanes_);
    const int teams = team_.size() >> (__ffs(lanes) - 1);
    const int lane = lane_index() & (lanes - 1);
    const auto fetch = [&](int at) { return at < last ? solve_.colouring.order[at] : RowVisit{}; };

    int at = first + (team_.rank() >> (__ffs(lanes) - 1));
    RowVisit next = fetch(at);
    wait();
    for (; __any_sync(kAllLanes, at < last); at += teams) {
      const RowVisit row = next;
      next = fetch(at + teams);
      const auto take = prepare(row.contact);
      const Product product =
          combine_lanes(math::multiply<T>(solve_.problem, row.blocks.share(lane, lanes), solve_.x),
                        lanes, AddArrays{});
      if (at < last && lane == 0) take(product);
    }
  }

  template <class Prepare>
  __device__ void visit_long(const RowVisit& row, Prepare prepare) const {
    const auto take = prepare(row.contact);
    const Product product = BlockTeam<kThreads>::combine_for_leader(
        math::multiply<T>(solve_.problem, row.blocks.share(threadIdx.x, kThreads), solve_.x),
        AddArrays{});
    if (threadIdx.x == 0) take(product);
    __syncthreads();
  }

  const GridTeam<kThreads>& team_;
  const SparseSolve<T>& solve_;
  int fewest_lanes_;
};

}  // namespace stiction::kernels::cuda
