#pragma once

// The last paths of a square problem, whose forests are hundreds of rounds deep. Here a round reads
// the shortlists and not the matrix. The trees grow from the free columns, so that each row finds
// its own distance t_i to one of them, by Bellman and Ford's method:
//
//   t_i = min(cutoff_i - u_i, min over the shortlist of c_ij - u_i - v_j + t_j).
//
// A column's t_j is 0 if it is free, and otherwise its row's. The first term is less than any way
// off the list. A row whose way ends there is lost, and gets no path until the lists are new.
//
// Each free column takes the nearest free row of its tree. With D the farthest of those,
// v_j -= min(t_j, D) makes the paths' reduced costs 0, and none negative, on the lists or off them.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "cuda/assignment/nearest.cuh"
#include "cuda/assignment/shortlist.cuh"
#include "math/assignment/search.hpp"

namespace stiction::kernels::cuda {

inline constexpr int kShortForestThreads = 1024;

/// How far it is to a free column, and to which.
struct alignas(16) Way {
  double distance = kForbidden;
  int end = kUnassigned;
};

struct ShortStanding {
  int searches = 0;
  int unassigned = 0;
  int last_busy_round = 0;
  bool stale = false;  ///< Most free rows were lost.
};

struct ShortForestArrays {
  Shortlists lists;
  double* reduced_costs;    // of the lists' entries
  Way* ways;                // by column, twice: a round reads one set and writes the other
  int* choice;              // by free column: its tree's nearest free row
  ShortStanding* standing;  // starts as 0
};

/// It needs a cooperative grid. By row, the state's `distance` and `mark` hold the way, `parent`
/// its next column, and `least` the distance of leaving the list.
template <class T>
class ShortForest {
 public:
  __device__ ShortForest(const Costs<T>& costs, const hungarian::State& state,
                         const ShortForestArrays& arrays)
      : costs_(costs), state_(state), arrays_(arrays) {}

  /// It makes at least one search.
  __device__ void advance(int most_searches) {
    // Some 20 ms, after which the host looks at the clock.
    constexpr int kRoundsPerLaunch = 8192;
    for (int searches = 1;; ++searches) {
      plant();
      grow();
      choose();
      const Census census = take_census();
      augment(census.depth);
      const bool stale = census.lost > census.paths + census.beaten;
      const int unassigned = census.lost + census.beaten;
      if (stale || unassigned == 0 || searches == most_searches || round_ >= kRoundsPerLaunch) {
        if (grid_thread() == 0) *arrays_.standing = {searches, unassigned, round_, stale};
        return;
      }
    }
  }

 private:
  using Block = BlockTeam<kShortForestThreads>;
  using Tile =
      cooperative_groups::thread_block_tile<kShortlistLength, cooperative_groups::thread_block>;

  /// The fates of the free rows.
  struct Census {
    double depth = 0;
    int paths = 0;
    int beaten = 0;
    int lost = 0;
  };

  static __device__ void sync() { cooperative_groups::this_grid().sync(); }
  static __device__ int threads() { return static_cast<int>(gridDim.x) * kShortForestThreads; }

  /// Rows and columns alike.
  template <class Body>
  __device__ void each_index(Body body) const {
    for (int index = grid_thread(); index < costs_.rows; index += threads()) body(index);
  }

  /// A tile of threads for each row, and a thread for each entry of its list.
  template <class Body>
  __device__ void each_entry(Body body) const {
    const Tile tile = cooperative_groups::tiled_partition<kShortlistLength>(
        cooperative_groups::this_thread_block());
    for (int entry = grid_thread(); entry < costs_.rows * kShortlistLength; entry += threads()) {
      body(tile, entry / kShortlistLength, entry);
    }
  }

  __device__ Way* ways(int round) const { return arrays_.ways + round % 2 * costs_.columns; }
  __device__ bool is_free(int row) const { return state_.column_of[row] == kUnassigned; }
  __device__ double priced(int row, int column) const {
    return column == kUnassigned ? kForbidden : costs_(row, column) - state_.price.high[column];
  }

  __device__ void plant() const {
    each_entry([&](const Tile& tile, int row, int entry) {
      const double value = priced(row, arrays_.lists.columns[entry]);
      const double cutoff = arrays_.lists.cutoff[row];
      const int held = state_.column_of[row];
      const double least = cooperative_groups::reduce(
          tile, value, [](double a, double b) { return std::fmin(a, b); });
      const double dual = held == kUnassigned ? std::fmin(least, cutoff) : priced(row, held);
      // Rounding must not make a cycle negative.
      arrays_.reduced_costs[entry] = std::fmax(value - dual, 0.0);
      if (tile.thread_rank() != 0) return;
      const double leaving = std::fmax(cutoff - dual, 0.0);
      state_.least[row] = state_.distance.high[row] = leaving;
      state_.parent[row] = state_.mark[row] = kUnassigned;
      if (held != kUnassigned) ways(0)[held] = ways(1)[held] = {leaving};
    });
    each_index([&](int column) {
      arrays_.choice[column] = kUnassigned;
      if (state_.row_of[column] == kUnassigned) ways(0)[column] = ways(1)[column] = {0, column};
    });
    sync();
  }

  __device__ void grow() {
    volatile int& last_busy_round = arrays_.standing->last_busy_round;
    do {
      ++round_;
      bool busy = false;
      each_entry([&](const Tile& tile, int row, int entry) { busy |= relax(tile, row, entry); });
      if (__syncthreads_or(busy) != 0 && Block::rank() == 0) last_busy_round = round_;
      sync();
    } while (last_busy_round >= round_);
  }

  /// Returns true in one of the tile's threads if the row's way has changed.
  __device__ bool relax(const Tile& tile, int row, int entry) const {
    using Nearest = hungarian::Nearest<double>;
    const int column = arrays_.lists.columns[entry];
    const int held = state_.column_of[row];
    const double leaving = state_.least[row];
    const Way before{state_.distance.high[row], state_.mark[row]};
    // A tie leaves the way as it is, or the ways could form a cycle.
    const int order = column == state_.parent[row] ? -1 : entry;
    Way way = column == kUnassigned ? Way{} : ways(round_)[column];
    way.distance += arrays_.reduced_costs[entry];

    tile.sync();
    const Nearest nearest = cooperative_groups::reduce(
        tile, Nearest{way.distance, order}, [](auto a, auto b) { return Nearest::nearer(a, b); });
    if (order != nearest.order || !(way.distance < leaving)) return false;
    state_.distance.high[row] = way.distance;
    state_.mark[row] = way.end;
    state_.parent[row] = column;
    if (held != kUnassigned) ways(round_ + 1)[held] = way;
    return way.distance != before.distance || way.end != before.end;
  }

  __device__ void choose() const {
    each_index([&](int row) {
      if (!is_free(row) || state_.mark[row] == kUnassigned) return;
      keep_nearest(arrays_.choice[state_.mark[row]], row,
                   [&](int of) { return state_.distance.high[of]; });
    });
    sync();
  }

  /// Every block counts all rows, which is quicker than to exchange counts.
  __device__ Census take_census() const {
    Census own;
    Block{}.distribute(costs_.rows, [&](int row) {
      if (!is_free(row)) return;
      if (state_.mark[row] == kUnassigned) {
        ++own.lost;
      } else if (arrays_.choice[state_.mark[row]] != row) {
        ++own.beaten;
      } else {
        ++own.paths;
        own.depth = std::fmax(own.depth, state_.distance.high[row]);
      }
    });
    sync();
    return Block::combine(own, [](const Census& a, const Census& b) {
      return Census{std::fmax(a.depth, b.depth), a.paths + b.paths, a.beaten + b.beaten,
                    a.lost + b.lost};
    });
  }

  __device__ void augment(double depth) const {
    each_index([&](int end) {
      state_.price.high[end] -= std::fmin(ways(0)[end].distance, depth);
      for (int row = arrays_.choice[end]; row != kUnassigned;) {
        const int column = state_.parent[row];
        const int displaced = state_.row_of[column];
        state_.column_of[row] = column;
        state_.row_of[column] = row;
        row = displaced;
      }
    });
    sync();
  }

  const Costs<T>& costs_;
  const hungarian::State& state_;
  const ShortForestArrays& arrays_;
  int round_ = 0;
};

}  // namespace stiction::kernels::cuda
