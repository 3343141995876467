#pragma once

// Greedy colouring in parallel, after Jones and Plassmann (1993). Two contacts are linked if
// either's row has a block in the other's column. A contact takes the lowest free colour once every
// linked one of higher priority has chosen.
//
// There are no rounds. Warps take the contacts in order of priority, and all are resident, so the
// first that has yet to choose always can. The outcome is that of taking the contacts one by one,
// whatever the timing, and the colours have no limit.

#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_scan.cuh>

#include "cuda/sparse/kernels.hpp"
#include "exec/gpu_teams.cuh"
#include "exec/spin_timeout.cuh"
#include "graph/block_pattern.hpp"

namespace stiction::kernels::cuda {

// A warp would go round a longer row more than sixteen times, while the grid waits for it.
inline constexpr int kLongestShortRow = 16 * kWarpSize;

/// Calls `work(index)` in all lanes of one warp, for each index from `first` up to `last`.
template <class Team, class Work>
__device__ __forceinline__ void for_each_by_warp(const Team& team, int first, int last, Work work) {
  const int warps = team.size() / kWarpSize;
  for (int index = first + team.rank() / kWarpSize; index < last; index += warps) work(index);
}

template <int kThreads, class T>
class RowColourer {
 public:
  __device__ RowColourer(const GridTeam<kThreads>& team, const SparseProblem<T>& problem,
                         const RowColouring& arrays)
      : team_(team), problem_(problem), arrays_(arrays) {}

  /// Fills `colours`, `ends`, `order` and `totals` for a valid problem, from its `queue`. Returns
  /// false if any thread has given up a wait.
  __device__ bool run() {
    team_.distribute(problem_.contacts, [&](int contact) {
      arrays_.vertices[contact] = {};
      arrays_.colours[contact] = kUndecided;
      arrays_.ends[contact] = {};
    });
    if (team_.rank() == 0) *arrays_.totals = {};
    team_.sync();
    for_each_link([&](int /*row*/, Vertex& column) { atomicAdd(&column.readers, 1); });
    reserve_readers();
    if (arrays_.totals->readers > 0) {
      for_each_link([&](int row, Vertex& column) {
        arrays_.readers[atomicSub(&column.first_reader, 1) - 1] = row;
      });
    }
    for_each_by_warp(team_, 0, problem_.contacts, [&](int at) { choose(arrays_.queue[at]); });
    if (team_.combine(static_cast<int>(expired_)) > 0) return false;
    if (blockIdx.x == 0) accumulate_ends();
    team_.sync();
    team_.distribute(problem_.contacts, [&](int contact) { place(contact); });
    return true;
  }

 private:
  static constexpr int kWarps = kThreads / kWarpSize;
  // A word of bits for each lane.
  static constexpr int kColoursPerPass = kWarpSize * kWarpSize;

  static constexpr int kUndecided = -1;

  __device__ static bool goes_before(int contact, int other) {
    return colouring_priority(contact) > colouring_priority(other);
  }

  __device__ static bool is_long(const math::Blocks& row) {
    return row.last - row.first > kLongestShortRow;
  }

  /// Shares a row's blocks beside the diagonal among the lanes.
  template <class Work>
  __device__ void for_each_read(int contact, Work work) const {
    const math::Blocks row = math::row_of(problem_, contact);
    for (int at = row.first + lane_index(); at < row.last; at += kWarpSize) {
      if (const int column = problem_.columns[at]; column != contact) work(column);
    }
  }

  __device__ bool reads(int contact, int other) const {
    const math::Blocks row = math::row_of(problem_, contact);
    const int* columns = problem_.columns + row.first;
    const int count = row.last - row.first;
    return count > 0 && columns[math::index_in(columns, count, other)] == other;
  }

  /// The links that a contact must wait for, but does not find in its own row. A symmetric pattern
  /// has none.
  template <class Work>
  __device__ void for_each_link(Work work) const {
    for_each_by_warp(team_, 0, problem_.contacts, [&](int row) {
      for_each_read(row, [&](int column) {
        if (goes_before(row, column) && !reads(column, row)) work(row, arrays_.vertices[column]);
      });
    });
    team_.sync();
  }

  /// The linked contacts that choose first.
  template <class Work>
  __device__ void for_each_earlier(int contact, Work work) const {
    const int* readers = arrays_.readers + arrays_.vertices[contact].first_reader;
    const int count = arrays_.vertices[contact].readers;
    for_each_read(contact, [&](int other) {
      if (goes_before(other, contact)) work(other);
    });
    for (int at = lane_index(); at < count; at += kWarpSize) work(readers[at]);
  }

  /// Leaves each `first_reader` at the end of a stretch of its own. Their order does not matter.
  __device__ void reserve_readers() const {
    __shared__ cub::WarpScan<int>::TempStorage storage[kWarps];
    const int groups = (problem_.contacts + kWarpSize - 1) / kWarpSize;
    for_each_by_warp(team_, 0, groups, [&](int group) {
      const int contact = group * kWarpSize + lane_index();
      const bool present = contact < problem_.contacts;
      int end = 0;
      int all = 0;
      cub::WarpScan<int>(storage[threadIdx.x / kWarpSize])
          .InclusiveSum(present ? arrays_.vertices[contact].readers : 0, end, all);
      const int base = lane_index() == 0 ? atomicAdd(&arrays_.totals->readers, all) : 0;
      end += __shfl_sync(kAllLanes, base, 0);
      if (present) arrays_.vertices[contact].first_reader = end;
    });
    team_.sync();
  }

  __device__ int await_colour(int contact) {
    int colour = load_relaxed(arrays_.colours[contact]);
    for (SpinTimeout timeout; colour == kUndecided && !expired_; expired_ = timeout.exhausted()) {
      colour = load_relaxed(arrays_.colours[contact]);
    }
    return colour;
  }

  /// The lowest free colour from `base` on, less `base`, or kColoursPerPass if that is further.
  __device__ int first_free(int contact, int base) {
    __shared__ unsigned bits[kWarps][kWarpSize];
    unsigned* taken = bits[threadIdx.x / kWarpSize];
    taken[lane_index()] = 0;
    __syncwarp();
    for_each_earlier(contact, [&](int other) {
      const int bit = await_colour(other) - base;
      if (bit >= 0 && bit < kColoursPerPass) atomicOr(taken + bit / 32, 1U << bit % 32);
    });
    __syncwarp();
    const unsigned free = ~taken[lane_index()];
    const unsigned words = __ballot_sync(kAllLanes, free != 0);
    if (words == 0) return kColoursPerPass;
    const int word = __ffs(words) - 1;
    return 32 * word + __ffs(__shfl_sync(kAllLanes, free, word)) - 1;
  }

  __device__ void choose(int contact) {
    int colour = 0;
    for (int found = kColoursPerPass; found == kColoursPerPass; colour += found) {
      found = first_free(contact, colour);
    }
    if (lane_index() != 0) return;
    store_relaxed(arrays_.colours[contact], colour);
    RowCounts& counts = arrays_.ends[colour];
    int* count = is_long(math::row_of(problem_, contact)) ? &counts.long_rows : &counts.short_rows;
    arrays_.vertices[contact].place = atomicAdd(count, 1);
  }

  /// By one thread block. Colours are taken lowest first, so those in use have no gaps.
  __device__ void accumulate_ends() const {
    using Scan = cub::BlockScan<RowCounts, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename Scan::TempStorage storage;
    const auto add = [](const RowCounts& a, const RowCounts& b) {
      return RowCounts{a.short_rows + b.short_rows, a.long_rows + b.long_rows};
    };
    RowCounts so_far;
    for (int colour = threadIdx.x; so_far.total() < problem_.contacts; colour += kThreads) {
      const RowCounts own = colour < problem_.contacts ? arrays_.ends[colour] : RowCounts{};
      RowCounts end;
      RowCounts all;
      Scan(storage).InclusiveScan(own, end, add, all);
      end = add(so_far, end);
      so_far = add(so_far, all);
      if (own.total() > 0) arrays_.ends[colour] = end;
      if (own.total() > 0 && end.total() == problem_.contacts) {
        arrays_.totals->colours = colour + 1;
        arrays_.totals->rows = end;
      }
      __syncthreads();
    }
  }

  __device__ void place(int contact) const {
    const math::Blocks row = math::row_of(problem_, contact);
    const RowCounts end = arrays_.ends[arrays_.colours[contact]];
    const int place = arrays_.vertices[contact].place;
    const int at =
        is_long(row) ? problem_.contacts - end.long_rows + place : end.short_rows - 1 - place;
    arrays_.order[at] = {contact, row};
  }

  const GridTeam<kThreads>& team_;
  const SparseProblem<T>& problem_;
  const RowColouring& arrays_;
  bool expired_ = false;
};

}  // namespace stiction::kernels::cuda
