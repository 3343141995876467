#pragma once

// How the new x̄ reaches the rows, and the new y the columns. A sweep over one side is a turn.

#include "cuda/launch.cuh"
#include "cuda/pdhg/kernels.hpp"
#include "exec/gpu_teams.cuh"
#include "exec/spin_timeout.cuh"
#include "exec/versioned_slot.hpp"

namespace stiction::kernels::cuda {

inline constexpr int kPdhgWarps = PdhgGrid<float>::kWarps;
inline constexpr int kPdhgThreads = kPdhgWarps * kWarpSize;
/// The loads that a thread has in flight before it waits for the first.
inline constexpr int kLoadsInFlight = 4;

using PdhgTeam = GridTeam<kPdhgThreads>;

__device__ __forceinline__ void sync_grid() { PdhgTeam(nullptr).sync(); }

/// Bounds a wait for slots. Once one wait has expired, all others soon do.
class SharedTimeout {
 public:
  __device__ explicit SharedTimeout(int& expired) : expired_(expired) {}

  /// Call once in each spin.
  __device__ bool over() {
    if (timeout_.exhausted()) store_relaxed(expired_, 1);
    return ++spins_ % kSpinsPerLook == 0 && load_relaxed(expired_) != 0;
  }

 private:
  static constexpr unsigned kSpinsPerLook = 64;
  int& expired_;
  SpinTimeout timeout_;
  unsigned spins_ = 0;
};

/// The slices that a warp takes, in rising order.
struct SliceShare {
  int first;
  int end;
  int stride;
};

/// For programs whose time goes into bytes. Each turn ends at a barrier across the grid, and
/// gathers straight from the other side's vector.
template <class T>
struct Streaming {
  static constexpr int kBlocksPerMultiprocessor = 2;

  /// The matrix is read once a turn, so it should leave the cache to the vectors.
  template <class Entry>
  __device__ static Entry load(const Entry* entry) {
    return __ldcs(entry);
  }

  __device__ static SliceShare share(const PdhgSide<T>& side) {
    return {static_cast<int>(blockIdx.x) * kPdhgWarps + warp_index(), side.slice_count,
            static_cast<int>(gridDim.x) * kPdhgWarps};
  }

  /// Returns what the side's indices point into, for a vector that a barrier has made whole.
  __device__ static const T* fetch(const PdhgSide<T>& /*side*/, const T* vector) { return vector; }

  /// The same for what the other side publishes in a turn.
  __device__ static const T* await(const PdhgSide<T>& /*side*/, const PdhgSide<T>& other,
                                   std::uint32_t /*turn*/, int& /*expired*/) {
    sync_grid();
    return other.vectors.current;
  }

  __device__ static void publish(const PdhgSide<T>& /*side*/, const PdhgSide<T>& /*other*/,
                                 int /*line*/, T /*value*/, std::uint32_t /*turn*/) {}
};

/// For programs whose time goes into waiting. There is no barrier across the grid: each value is
/// posted in a slot, and a block waits only for those in its halo, which it copies to shared
/// memory. With no fence to empty it, the L1 cache keeps the block's part of the matrix.
///
/// One slot for each line is enough. xⱼ is replaced only once every yᵢ of its column has arrived,
/// and those were computed by all the blocks that read xⱼ. The same holds the other way round.
///
/// A block that works alone has every line in its halos, and writes to them directly.
template <class T>
struct HaloExchange {
  static constexpr int kBlocksPerMultiprocessor = 1;

  template <class Entry>
  __device__ static Entry load(const Entry* entry) {
    return __ldg(entry);
  }

  __device__ static SliceShare share(const PdhgSide<T>& side) {
    return {load(side.cuts + blockIdx.x) + warp_index(), load(side.cuts + blockIdx.x + 1),
            kPdhgWarps};
  }

  __device__ static const T* fetch(const PdhgSide<T>& side, const T* vector) {
    const Halo halo(side);
    __syncthreads();
    for (int k = static_cast<int>(threadIdx.x); k < halo.size; k += kPdhgThreads) {
      halo.values[k] = vector[load(halo.lines + k)];
    }
    __syncthreads();
    return halo.values;
  }

  __device__ static const T* await(const PdhgSide<T>& side, const PdhgSide<T>& other,
                                   std::uint32_t turn, int& expired) {
    if (gridDim.x > 1) {
      const Halo halo(side);
      for (int k = static_cast<int>(threadIdx.x); k < halo.size;
           k += kLoadsInFlight * kPdhgThreads) {
        await_some(halo, k, other.slots, turn, expired);
      }
    }
    __syncthreads();
    return halo_values(side);
  }

  __device__ static void publish(const PdhgSide<T>& side, const PdhgSide<T>& other, int line,
                                 T value, std::uint32_t turn) {
    if (gridDim.x > 1) return side.slots[line].post(value, turn);
    halo_values(other)[line] = value;
  }

 private:
  __device__ static T* halo_values(const PdhgSide<T>& side) {
    extern __shared__ double pdhg_halos[];
    return reinterpret_cast<T*>(pdhg_halos) + side.halo_offset;
  }

  struct Halo {
    const int* lines;
    int size;
    T* values;

    __device__ explicit Halo(const PdhgSide<T>& side) : values(halo_values(side)) {
      const int first = load(side.halo_starts + blockIdx.x);
      lines = side.halo + first;
      size = load(side.halo_starts + blockIdx.x + 1) - first;
    }
  };

  __device__ static void await_some(const Halo& halo, int first, PdhgSlot<T>* slots,
                                    std::uint32_t turn, int& expired) {
    std::array<int, kLoadsInFlight> lines;
    std::array<Versioned<T>, kLoadsInFlight> seen;
#pragma unroll
    for (int n = 0; n < kLoadsInFlight; ++n) {
      const int k = first + n * kPdhgThreads;
      lines[n] = k < halo.size ? load(halo.lines + k) : 0;
      seen[n] = {0, k >= halo.size};
    }
    SharedTimeout timeout(expired);
    for (bool whole = false; !whole && !timeout.over();) {
#pragma unroll
      for (int n = 0; n < kLoadsInFlight; ++n) {
        if (!seen[n].current) seen[n] = slots[lines[n]].read(turn);
      }
      whole = true;
#pragma unroll
      for (const Versioned<T>& one : seen) whole &= one.current;
    }
#pragma unroll
    for (int n = 0; n < kLoadsInFlight; ++n) {
      const int k = first + n * kPdhgThreads;
      if (k < halo.size) halo.values[k] = seen[n].value;
    }
  }
};

}  // namespace stiction::kernels::cuda
