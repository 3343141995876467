#pragma once

// A batch of small systems. A block is one warp, and some of its lanes solve each system.

#include <algorithm>
#include <bit>

#include "cuda/algebra/elimination.cuh"

namespace stiction::kernels::cuda {

/// Where row i of a packed lower triangle begins.
constexpr int packed_row(int i) { return i * (i + 1) / 2; }

struct BatchPlan {
  int lanes = 0;     ///< So many solve each system.
  int elements = 0;  ///< A system's L has so many, with b as one more row.
  int blocks = 0;
  /// 0 if the systems are too large, and lie in global memory.
  std::size_t shared_bytes = 0;

  template <class T>
  BatchPlan(const SystemBatchForm<T>& batch, int multiprocessors)
      : lanes(std::clamp<int>(std::bit_ceil<unsigned>(batch.layout.most_rows) / 2, 4, kWarpSize)),
        // Odd, to spread the systems over the banks.
        elements(packed_row(batch.layout.most_rows + 1) | 1),
        blocks((batch.layout.count - 1) / (kWarpSize / lanes) + 1),
        shared_bytes(sizeof(T) * elements * (kWarpSize / lanes)) {
    constexpr std::size_t kSharedOnEveryCard = 48 << 10;
    if (shared_bytes <= kSharedOnEveryCard) return;
    shared_bytes = 0;
    blocks = std::min(blocks, 4 * multiprocessors);
  }
};

template <class T>
class SmallSystem {
 public:
  __device__ SmallSystem(T* room, int lanes)
      : l_(room),
        lanes_(lanes),
        rank_(lane_index() & (lanes - 1)),
        mask_(kAllLanes >> (kWarpSize - lanes) << (lane_index() - rank_)) {}

  __device__ __forceinline__ int solve(const Strided<const T>& h, T* b) {
    const int n = h.rows;
    __syncwarp(mask_);
    for (int i = rank_; i < n; i += lanes_) {
#pragma unroll 4
      for (int j = 0; j <= i; ++j) row(i)[j] = __ldg(&h(i, j));
      row(n)[i] = b[i];
    }
    for (int j = 0; j < n; ++j) {
      __syncwarp(mask_);
      if (!finish_column(j, n)) return j;
    }
    // The last row is now L⁻¹ b.
    for (int j = n - 1; j >= 0; --j) {
      __syncwarp(mask_);
      const T x = row(n)[j] * row(j)[j];
      for (int k = rank_; k < j; k += lanes_) row(n)[k] -= row(j)[k] * x;
      if (rank_ == 0) b[j] = x;
    }
    return kNoPivot;
  }

 private:
  [[nodiscard]] __device__ T* row(int i) const { return l_ + packed_row(i); }

  /// hᵢⱼ − Σ lᵢₖ lⱼₖ over k < j.
  [[nodiscard]] __device__ __forceinline__ T rest(int i, int j) const {
    T sum = 0;
#pragma unroll 4
    for (int k = 0; k < j; ++k) sum += row(i)[k] * row(j)[k];
    return row(i)[j] - sum;
  }

  /// The diagonal gets the reciprocal of L's.
  __device__ __forceinline__ bool finish_column(int j, int last_row) {
    const int first = j + rank_;
    const T value = first <= last_row ? rest(first, j) : T(0);
    const T pivot = __shfl_sync(mask_, value, 0, lanes_);
    if (!usable_pivot(pivot)) return false;
    const T scale = reciprocal_root(pivot);
    if (first <= last_row) row(first)[j] = rank_ == 0 ? scale : value * scale;
    for (int i = first + lanes_; i <= last_row; i += lanes_) row(i)[j] = rest(i, j) * scale;
    return true;
  }

  T* l_;
  int lanes_;
  int rank_;
  unsigned mask_;
};

template <class T, bool kShared>
__global__ void __launch_bounds__(kWarpSize)
    solve_systems(SystemBatchForm<T> batch, BatchPlan plan, const int* earlier, T* scratch) {
  extern __shared__ double system_memory[];
  const int teams = kWarpSize / plan.lanes;
  const int team = lane_index() / plan.lanes;
  const int first = static_cast<int>(blockIdx.x) * teams + team;
  SmallSystem<T> system(kShared ? reinterpret_cast<T*>(system_memory) + team * plan.elements
                                : scratch + std::int64_t{first} * plan.elements,
                        plan.lanes);
  for (std::int64_t next = first; next < batch.layout.count; next += plan.blocks * teams) {
    const auto index = static_cast<int>(next);
    CholeskyResult result;
    if (batch.layout.fits(index, earlier[index])) {
      result = result_of_pivot(
          system.solve(batch.matrix(index), batch.b + batch.layout.worlds[index].rows.first));
    }
    if (lane_index() % plan.lanes == 0) batch.results[index] = result;
  }
}

}  // namespace stiction::kernels::cuda
