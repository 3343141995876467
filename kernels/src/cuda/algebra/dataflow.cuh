#pragma once

// Cholesky and one solve in a single launch. Each tile of L, and each piece of a substitution, is a
// task for one block. Tasks are dealt out in an order in which each needs only earlier ones, and
// take up their inputs as those appear. So all but the last update of a tile is done ahead of time.

#include "cuda/algebra/elimination.cuh"
#include "cuda/algebra/signals.cuh"

namespace stiction::kernels::cuda {

template <class T>
struct TaskMemory {
  SharedTile<T> tiles[2];
  SharedTile<T> finished[2];
};

/// Lᵢⱼ = (Hᵢⱼ − Σ Lᵢₖ Lⱼₖᵀ) Lⱼⱼ⁻ᵀ, where Lⱼⱼ Lⱼⱼᵀ = Hⱼⱼ − Σ Lⱼₖ Lⱼₖᵀ, over k < j.
///
/// Every task of a column finds Lⱼⱼ for itself, from tiles that it reads anyway. That takes one
/// hand-off out of each step of the critical path, and hides the division behind the factorisation.
template <class T>
class TileTask {
 public:
  __device__ TileTask(const Dataflow<T>& flow, TaskMemory<T>& shared, int i, int j)
      : flow_(flow), shared_(shared), i_(i), j_(j) {}

  __device__ __forceinline__ void run(Signals<T>& signals) {
    read(own_, flow_.h, i_, 1);
    read(diagonal_, flow_.h, j_, 1);
    if (flow_.first > 0) {
      subtract_update(own_, i_);
      subtract_update(diagonal_, j_);
    }
    subtract_earlier_columns(signals);
    __syncthreads();
    eliminate(signals);
  }

 private:
  __device__ __forceinline__ void read(TileSums<T>& sums, const Strided<const T>& m, int tile_row,
                                       T padding) const {
    sums.for_each([&](int i, int j, T& sum) {
      i += tile_row * kTileSize;
      j += j_ * kTileSize;
      sum = i == j ? padding : 0;
      if (i < flow_.rows && j <= i) sum = m(i, j);
    });
  }

  __device__ __forceinline__ void subtract_update(TileSums<T>& sums, int tile_row) const {
    TileSums<T> update;
    read(update, flow_.update, tile_row, 0);
    sums.subtract(update);
  }

  __device__ __forceinline__ void subtract_earlier_columns(Signals<T>& signals) {
    FetchedWhole<T> a(flow_.l, i_);
    FetchedWhole<T> b(flow_.l, j_);
    for (int k = flow_.first, ready = k; k < j_; ++k) {
      if (k == ready) {
        ready = min(j_, signals.await_tiles(i_, j_, k + 1, k + 1 == j_));
        a.fetch(k);
        b.fetch(k);
      }
      __syncthreads();
      a.store(shared_.tiles[0]);
      b.store(shared_.tiles[1]);
      __syncthreads();
      if (k + 1 < ready) {
        a.fetch(k + 1);
        b.fetch(k + 1);
      }
      own_.subtract_product(shared_.tiles[0], shared_.tiles[1]);
      diagonal_.subtract_product(shared_.tiles[1], shared_.tiles[1]);
    }
  }

  /// In each phase, warp 0 finishes the rows of the diagonal tile and warp 1 those of the task's
  /// own.
  __device__ __forceinline__ void eliminate(Signals<T>& signals) {
    const int warp = warp_index();
    auto& [diagonal, own] = shared_.finished;
#pragma unroll 1
    for (int first = 0;; first += kPhaseColumns) {
      diagonal_.store(shared_.tiles[0], first, kPhaseColumns);
      own_.store(shared_.tiles[1], first, kPhaseColumns);
      __syncthreads();
      if (warp < 2) finish_columns(warp, first);
      if (first + kPhaseColumns == kTileSize) break;
      __syncthreads();
      diagonal_.template subtract_product<kPhaseColumns>(diagonal, diagonal, first);
      own_.template subtract_product<kPhaseColumns>(own, diagonal, first);
    }
    if (warp == 1) signals.announce(i_, j_ + 1);
  }

  __device__ __forceinline__ void finish_columns(int warp, int first) {
    const auto row =
        eliminate_phase<Diagonal::unfactored>(shared_.tiles[0], shared_.tiles[warp], first);
    T* out = &flow_.l(i_ * kTileSize + lane_index(), j_ * kTileSize + first);
#pragma unroll
    for (int c = 0; c < kPhaseColumns; ++c) {
      shared_.finished[warp](lane_index(), first + c) = row[c];
    }
    if (warp == 0) return;
#pragma unroll
    for (int c = 0; c < kPhaseColumns; ++c) out[c * flow_.l.column_step] = row[c];
  }

  const Dataflow<T>& flow_;
  TaskMemory<T>& shared_;
  int i_;
  int j_;
  TileSums<T> own_;
  TileSums<T> diagonal_;
};

/// xⱼ = Lⱼⱼ⁻¹ (bⱼ − Σ Lⱼₖ xₖ) over k < j, where L and the indices are reversed if `backward`.
/// A lane has a row, and a warp a quarter of the columns.
template <class T>
class SubstitutionTask {
 public:
  __device__ SubstitutionTask(const Dataflow<T>& flow, TaskMemory<T>& shared, int j, bool backward)
      : flow_(flow),
        shared_(shared),
        j_(j),
        backward_(backward),
        fetched_((backward ? reversed(flow.l.transposed()) : flow.l).read_only()) {}

  __device__ __forceinline__ void run(Signals<T>& signals) {
    const bool first_pass = !backward_ || flow_.which == Substitution::backward;
    const int i = unreversed(j_ * kTileSize + lane_index());
    T rest = first_pass && leads() && i < flow_.rows ? flow_.b(i, 0) : T(0);
    // The diagonal tile comes first, off the critical path, unless it is still being made.
    const bool diagonal_last = factoring() && !backward_;
    if (!diagonal_last) load_diagonal(signals);
    if (j_ > 0) fetch(signals, 0);
    if (!first_pass && leads()) rest = signals.await_value(false, i, j_ < 2);
    for (int k = 0; k < j_; ++k) {
      SharedTile<T>& tile = stage();
      if (k + 1 < j_) fetch(signals, k + 1);
      rest -= product(signals, tile, k);
    }
    if (diagonal_last) load_diagonal(signals);

    shared_.finished[0](lane_index(), warp_index()) = rest;
    __syncthreads();
    if (leads()) finish(signals, i);
  }

 private:
  __device__ static bool leads() { return warp_index() == 0; }
  __device__ static int left() {
    return static_cast<int>(threadIdx.x / kWarpSize) * kEntriesPerThread;
  }

  [[nodiscard]] __device__ bool factoring() const { return flow_.last > flow_.first; }
  [[nodiscard]] __device__ int last_tile() const { return flow_.l.rows / kTileSize - 1; }
  [[nodiscard]] __device__ int unreversed(int i) const {
    return backward_ ? flow_.l.rows - 1 - i : i;
  }

  __device__ __forceinline__ void fetch(Signals<T>& signals, int k) {
    if (factoring()) {
      const int row = backward_ ? last_tile() - k : j_;
      signals.await_tiles(row, row, (backward_ ? last_tile() - j_ : k) + 1, k == j_);
    }
    fetched_.fetch(j_, k);
  }

  __device__ __forceinline__ SharedTile<T>& stage() {
    __syncthreads();
    fetched_.store(shared_.tiles[0]);
    __syncthreads();
    return shared_.tiles[0];
  }

  __device__ __forceinline__ T product(Signals<T>& signals, SharedTile<T>& tile, int k) {
    std::array<T, kEntriesPerThread> entries;
#pragma unroll
    for (int c = 0; c < kEntriesPerThread; ++c) entries[c] = tile(lane_index(), left() + c);
    const int i = unreversed(k * kTileSize + left() + lane_index() % kEntriesPerThread);
    const T x = signals.await_value(backward_, i, k + 2 >= j_);
    T sum = 0;
#pragma unroll
    for (int c = 0; c < kEntriesPerThread; ++c) sum += entries[c] * __shfl_sync(kAllLanes, x, c);
    return sum;
  }

  /// Keeps the part below the diagonal, with each row divided by its diagonal entry.
  __device__ __forceinline__ void load_diagonal(Signals<T>& signals) {
    fetch(signals, j_);
    SharedTile<T>& tile = stage();
    const int i = lane_index();
    scale_ = 1 / tile(i, i);
#pragma unroll
    for (int c = 0; c < kEntriesPerThread; ++c) {
      const int j = left() + c;
      shared_.tiles[1](i, j) = j < i ? scale_ * tile(i, j) : T(0);
    }
  }

  /// A shuffle takes as long as three multiplications, so every lane finds four unknowns for
  /// itself.
  __device__ __forceinline__ T solve_diagonal(T x) const {
    constexpr int kAtOnce = 4;
    SharedTile<T>& l = shared_.tiles[1];
#pragma unroll
    for (int first = 0; first < kTileSize; first += kAtOnce) {
      std::array<T, kAtOnce> known;
#pragma unroll
      for (int j = 0; j < kAtOnce; ++j) known[j] = __shfl_sync(kAllLanes, x, first + j);
#pragma unroll
      for (int j = 0; j < kAtOnce; ++j) {
#pragma unroll
        for (int i = j + 1; i < kAtOnce; ++i) known[i] -= l(first + i, first + j) * known[j];
        x -= l(lane_index(), first + j) * known[j];
      }
    }
    return x;
  }

  __device__ __forceinline__ void finish(Signals<T>& signals, int i) {
    const auto part = [&](int warp) { return shared_.finished[0](lane_index(), warp); };
    const T x = solve_diagonal(scale_ * ((part(0) + part(1)) + (part(2) + part(3))));
    signals.post(backward_, i, x);
    if (!backward_ && flow_.which == Substitution::both) return;
    if (factoring()) signals.await_tiles(last_tile(), last_tile(), last_tile() + 1, false);
    // A failed pivot spoils the last one too.
    const bool factored = usable_pivot(__ldcg(&flow_.l(flow_.rows - 1, flow_.rows - 1)));
    if (factored && i < flow_.rows) flow_.b(i, 0) = x;
  }

  const Dataflow<T>& flow_;
  TaskMemory<T>& shared_;
  int j_;
  bool backward_;
  Fetched<T> fetched_;
  T scale_;
};

/// Tells the host the first entry of L's diagonal that is not a positive number.
template <class T>
__device__ __forceinline__ void check_pivots(const Dataflow<T>& flow, Signals<T>& signals) {
  __shared__ int first_bad;
  if (threadIdx.x == 0) first_bad = flow.rows;
  __syncthreads();
  for (int tile = warp_index(); tile * kTileSize < flow.rows; tile += kTileWarps) {
    if (tile >= flow.first && tile < flow.last) signals.await_tiles(tile, tile, tile + 1, false);
    const int i = tile * kTileSize + lane_index();
    if (i < flow.rows && !usable_pivot(__ldcg(&flow.l(i, i)))) atomicMin(&first_bad, i);
  }
  __syncthreads();
  if (threadIdx.x == 0) flow.verdict->pivot = first_bad < flow.rows ? first_bad : kNoPivot;
}

/// The tasks of one stage. Stages run down the columns of tiles, and then back up for the back
/// substitution.
struct Stage {
  int tiles = 0;
  int substitutions = 0;

  template <class T>
  __host__ __device__ Stage(const Dataflow<T>& flow, int stage) {
    const int columns = flow.l.rows / kTileSize;
    const Substitution other = stage < columns ? Substitution::backward : Substitution::forward;
    if (stage >= flow.first && stage < flow.last) tiles = columns - stage;
    if (flow.b.data != nullptr && flow.which != other) substitutions = 1;
  }
};

template <class T>
__global__ void __launch_bounds__(kTileThreads, 2)
    run_dataflow(const __grid_constant__ Dataflow<T> flow) {
  __shared__ TaskMemory<T> shared;
  Signals<T> signals(flow);
  const int columns = flow.l.rows / kTileSize;
  int task = static_cast<int>(blockIdx.x);  // counted from the stage's first
  for (int index = flow.first; index < 2 * columns; ++index) {
    const Stage stage(flow, index);
    for (; task < stage.tiles + stage.substitutions; task += static_cast<int>(gridDim.x)) {
      if (task < stage.tiles) {
        TileTask<T>(flow, shared, index + task, index).run(signals);
      } else {
        SubstitutionTask<T>(flow, shared, index % columns, index >= columns).run(signals);
      }
    }
    task -= stage.tiles + stage.substitutions;
  }
  if (task == 0 && flow.checks_pivots) check_pivots(flow, signals);
}

}  // namespace stiction::kernels::cuda
