#pragma once

// One problem across the device. A step of Dijkstra's method would cost a barrier of the grid, and
// there are some 40 n of them. So each search starts from all free rows at once, grows a forest of
// shortest paths, and augments along one path in every tree that has reached a free column.
//
// A block owns tiles of columns. In each round it nominates the nearest of them whose distance has
// fallen since its last turn, and all blocks then read the rows that hold the nominees. The nearest
// nominee of all is final, so the rounds end. The others usually are too, and are otherwise
// nominated again.
//
// With D no less than the lengths of the chosen paths, v_j -= D - d_j for each column with d_j < D
// makes their reduced costs 0, and no reduced cost negative. Unless the matrix is square, a column
// that stays free must keep its price, so D is at most the distance of any that was not chosen.

#include <cooperative_groups.h>

#include "cuda/assignment/nearest.cuh"
#include "cuda/launch.cuh"
#include "math/assignment/certificate.hpp"
#include "math/assignment/search.hpp"

namespace stiction::kernels::cuda {

inline constexpr int kForestThreads = 512;

/// A row whose costs the next round reads.
template <class Real>
struct Source {
  int row = kUnassigned;
  Real distance{};
  Real offset{};  // the distance less the row's dual
};

/// The greatest of some distances, and the least of others.
template <class Real>
struct Span {
  Real farthest{-kForbidden};
  Real nearest{kForbidden};

  static __device__ Span joined(const Span& a, const Span& b) {
    return {a.farthest < b.farthest ? b.farthest : a.farthest,
            b.nearest < a.nearest ? b.nearest : a.nearest};
  }
};

/// The way to a column.
template <class Real>
struct Offer {
  Real distance{kForbidden};
  int row = kUnassigned;

  /// Ties go by a hash, so that the trees share the columns evenly, whatever the order of offers.
  __device__ void consider(const Offer& other, int column) {
    const auto order = [column](int of) {
      const unsigned mixed = (static_cast<unsigned>(of) + column * 0x85EB'CA6BU) * 0x9E37'79B1U;
      return (mixed ^ mixed >> 15U) * 0xC2B2'AE35U;
    };
    if (!(other.distance < Real{kForbidden}) || distance < other.distance) return;
    if (other.distance < distance || order(other.row) < order(row)) *this = other;
  }
};

template <class Real>
struct ForestArrays {
  Source<Real>* roots;     // room for the rows
  Source<Real>* nominees;  // two for each block, used in turn, since a slow one may still read
  Span<Real>* spans;       // likewise
  Real* holder_dual;       // by column
  int* choice;             // by root: its tree's nearest free column
  AssignmentStanding* standing;  // starts as 0
};

/// It needs a cooperative grid of at most kForestThreads blocks.
template <class T, class Real>
class Forest {
 public:
  __device__ Forest(const Costs<T>& costs, const hungarian::State& state,
                    const ForestArrays<Real>& arrays)
      : costs_(costs), state_(state), arrays_(arrays) {}

  /// With `while_halving`, it also stops after a search that leaves most of its roots free.
  __device__ void advance(int most_searches, bool while_halving) {
    // Some 20 ms, after which the host looks at the clock.
    constexpr int kRoundsPerLaunch = 4096;
    AssignmentStanding& standing = *arrays_.standing;
    for (int searches = 0, before = 2 * costs_.rows;; ++searches) {
      plant();
      const int roots = standing.unassigned;
      if (roots == 0 || searches == most_searches || turn_ >= kRoundsPerLaunch) return;
      if (while_halving && 2 * roots > before) return;
      before = roots;
      grow(roots);
      choose();
      const bool found = augment();
      if (leads()) standing = {searches + 1, found ? 0 : roots, !found};
      if (!found) return;
      sync();
    }
  }

 private:
  using Block = BlockTeam<kForestThreads>;

  static __device__ void sync() { cooperative_groups::this_grid().sync(); }
  static __device__ bool leads() { return grid_thread() == 0; }
  static __device__ int blocks() { return static_cast<int>(gridDim.x); }
  static __device__ int block() { return static_cast<int>(blockIdx.x); }

  template <class Body>
  __device__ void each_column(Body body) const {
    for (int column = grid_thread(); column < costs_.columns; column += blocks() * kForestThreads) {
      body(column);
    }
  }

  __device__ Real distance(int column) const { return state_.distance.at<Real>(column); }
  __device__ Real price(int column) const { return state_.price.at<Real>(column); }
  __device__ bool reached(int column) const { return distance(column) < Real{kForbidden}; }
  __device__ bool is_free(int column) const { return state_.row_of[column] == kUnassigned; }

  /// This turn's entries of an array that has two for each block.
  template <class Entry>
  __device__ Entry* of_turn(Entry* entries) const {
    return entries + turn_ % 2 * blocks();
  }

  /// Joins the spans that the blocks' first threads bring. It includes a barrier of the grid.
  __device__ Span<Real> exchange(const Span<Real>& own) {
    Span<Real>* const spans = of_turn(arrays_.spans);
    if (Block::rank() == 0) spans[block()] = own;
    sync();
    ++turn_;
    return Block::combine(Block::rank() < blocks() ? spans[Block::rank()] : Span<Real>{},
                          [](auto a, auto b) { return Span<Real>::joined(a, b); });
  }

  /// Lists the free rows, and forgets the last search.
  __device__ void plant() const {
    each_column([&](int column) {
      state_.distance.set(column, Real{kForbidden});
      state_.mark[column] = 0;
      arrays_.choice[column] = kUnassigned;
      if (is_free(column)) return;
      arrays_.holder_dual[column] = Real{costs_(state_.row_of[column], column)} - price(column);
    });
    for (int row = block(); row < costs_.rows; row += blocks()) {
      if (state_.column_of[row] != kUnassigned) continue;
      const double least = hungarian::least_in_row(Block{}, costs_, state_.price.high, row);
      if (Block::rank() != 0) continue;
      // That dual is rounded, which only moves its whole tree. So a root bounds no distance.
      arrays_.roots[atomicAdd(&arrays_.standing->unassigned, 1)] = {row, Real{-kForbidden},
                                                                    Real{-least}};
    }
    sync();
  }

  __device__ void grow(int roots) {
    const Source<Real>* sources = arrays_.roots;
    // No column beyond the farthest free one can lie on a path.
    Real horizon{kForbidden};
    for (int count = roots;; count = blocks()) {
      Source<Real>* const nominees = of_turn(arrays_.nominees);
      horizon = exchange(read(sources, count, horizon, nominees[block()])).farthest;
      sources = nominees;
      const bool named = Block::rank() < blocks() && sources[Block::rank()].row != kUnassigned;
      if (__syncthreads_or(named) == 0) return;
    }
  }

  /// One round of one block. Its first warp gets the span of the block's free columns.
  __device__ Span<Real> read(const Source<Real>* sources, int count, Real horizon,
                             Source<Real>& nominee) const {
    hungarian::Nearest<Real> nearest{horizon, kUnassigned};
    Span<Real> free;
    for (int first = block() * kWarpSize; first < costs_.columns; first += blocks() * kWarpSize) {
      const int column = first + lane_index();
      const Offer<Real> offer = best_offer(sources, count, min(column, costs_.columns - 1));
      if (Block::rank() >= kWarpSize || column >= costs_.columns) continue;
      Real own = distance(column);
      bool waits = state_.mark[column] != 0;
      const bool held = !is_free(column);
      if (offer.distance < own) {
        own = offer.distance;
        waits = held;
        state_.distance.set(column, own);
        state_.parent[column] = offer.row;
        state_.mark[column] = held ? 1 : 0;
      }
      if (waits) nearest = hungarian::Nearest<Real>::nearer(nearest, {own, column});
      if (!held) free = Span<Real>::joined(free, {.farthest = own});
    }
    if (Block::rank() >= kWarpSize) return free;
    nominate(nearest, nominee);
    return LaneTeam().combine(free, [](auto a, auto b) { return Span<Real>::joined(a, b); });
  }

  __device__ void nominate(hungarian::Nearest<Real> nearest, Source<Real>& nominee) const {
    nearest = LaneTeam().combine(
        nearest, [](auto a, auto b) { return hungarian::Nearest<Real>::nearer(a, b); });
    if (lane_index() != 0) return;
    const int column = nearest.order;
    nominee = {};
    if (column == kUnassigned) return;
    state_.mark[column] = 0;
    nominee = {state_.row_of[column], nearest.distance,
               nearest.distance - arrays_.holder_dual[column]};
  }

  /// The warps share the sources, and the first one gets the result for its lanes' columns.
  __device__ Offer<Real> best_offer(const Source<Real>* sources, int count, int column) const {
    constexpr int kInFlight = 8;
    const int warp = Block::rank() / kWarpSize;
    const Real own_price = price(column);
    Offer<Real> best;
    for (int first = warp * kInFlight; first < count;
         first += kForestThreads / kWarpSize * kInFlight) {
      int rows[kInFlight];
      T given[kInFlight];
#pragma unroll
      for (int k = 0; k < kInFlight; ++k) {
        rows[k] = first + k < count ? sources[first + k].row : kUnassigned;
      }
#pragma unroll
      for (int k = 0; k < kInFlight; ++k) {
        given[k] = rows[k] != kUnassigned ? costs_.given(rows[k], column) : T(0);
      }
#pragma unroll
      for (int k = 0; k < kInFlight; ++k) {
        if (rows[k] == kUnassigned) continue;
        const Source<Real>& source = sources[first + k];
        const Real through = (Real{costs_.cost_of(given[k])} - own_price) + source.offset;
        // Rounding must not shorten a path, or the parents could form a cycle.
        best.consider({through < source.distance ? source.distance : through, rows[k]}, column);
      }
    }

    __shared__ alignas(Offer<Real>) unsigned char storage[kForestThreads * sizeof(Offer<Real>)];
    auto* const offers = reinterpret_cast<Offer<Real>*>(storage);
    offers[Block::rank()] = best;
    Block::sync();
    for (int other = 1; warp == 0 && other < kForestThreads / kWarpSize; ++other) {
      best.consider(offers[other * kWarpSize + lane_index()], column);
    }
    Block::sync();
    return best;
  }

  /// Leaves the root of each reached free column in its mark, and finds each root's choice.
  __device__ void choose() const {
    each_column([&](int column) {
      if (!is_free(column) || !reached(column)) return;
      int root = state_.parent[column];
      while (state_.column_of[root] != kUnassigned) root = state_.parent[state_.column_of[root]];
      state_.mark[column] = root;
      keep_nearest(arrays_.choice[root], column, [&](int of) { return distance(of); });
    });
    sync();
  }

  /// Returns false if no tree has reached a free column, and then closes the columns in the forest.
  __device__ bool augment() {
    const auto chosen = [&](int column) { return arrays_.choice[state_.mark[column]] == column; };
    Span<Real> span;
    each_column([&](int column) {
      if (!is_free(column) || !reached(column)) return;
      span = Span<Real>::joined(span, chosen(column) ? Span<Real>{.farthest = distance(column)}
                                                     : Span<Real>{.nearest = distance(column)});
    });
    span = exchange(Block::combine(span, [](auto a, auto b) { return Span<Real>::joined(a, b); }));
    const bool found = Real{-kForbidden} < span.farthest;
    const bool capped = costs_.rows < costs_.columns && span.nearest < span.farthest;
    const Real depth = capped ? span.nearest : span.farthest;

    each_column([&](int column) {
      if (!reached(column)) return;
      if (!found) return state_.price.set(column, Real{hungarian::kClosed});
      if (depth < distance(column)) return;
      state_.price.set(column, price(column) - (depth - distance(column)));
      if (!is_free(column) || !chosen(column)) return;
      flip_path(state_, column, [&](int on_path) { return state_.parent[on_path]; });
    });
    return found;
  }

  const Costs<T>& costs_;
  const hungarian::State& state_;
  const ForestArrays<Real>& arrays_;
  int turn_ = 0;
};

}  // namespace stiction::kernels::cuda
