#pragma once

// The independent part of a sweep: products of W's tiles with impulses that are already known.

#include <array>

#include "cuda/dense/band.cuh"

namespace stiction::kernels::cuda {

/// One worker's share of a tile, in registers. Lanes lie side by side along each line, so loads
/// coalesce at any stride and alignment.
template <class L, Layout kLayout>
class Tile {
  using B = Band<L>;
  using T = typename L::Scalar;
  static constexpr bool kByColumn = kLayout == Layout::column_major;

 public:
  /// A bit for each of the worker's lines.
  using Lines = unsigned;
  static constexpr Lines kAllLines = (1U << B::kLines) - 1;

  /// A thread's running sums, over all the tiles of a band.
  using Sums = std::array<T, kByColumn ? B::kGroup : B::kLines>;

  /// Where the workers leave their sums for the chain warp.
  struct Totals {
    static constexpr int kParts = kByColumn ? kWorkers : kTeams;
    std::array<typename B::Values, kParts> parts;

    /// By columns, both teams share a worker's part, so the second must take_over() first.
    __device__ void store(int team, int worker, const Sums& sums) {
      if constexpr (kByColumn) {
#pragma unroll
        for (int k = 0; k < B::kGroup; ++k) parts[worker][k * kWarpSize + lane_index()] = sums[k];
      } else {
        store_warp_sums(sums, &parts[team][worker * B::kLines]);
      }
    }

    __device__ void take_over(int worker, Sums& sums) const {
      if constexpr (kByColumn) {
#pragma unroll
        for (int k = 0; k < B::kGroup; ++k) sums[k] += parts[worker][k * kWarpSize + lane_index()];
      }
    }

    /// A chain lane's rows of the product, after kStored teams have stored.
    template <int kStored = kTeams>
    __device__ typename B::Group group(int lane) {
      typename B::Group total = parts[0].group(lane);
#pragma unroll
      for (int part = 1; part < (kByColumn ? kWorkers : kStored); ++part) {
        const typename B::Group more = parts[part].group(lane);
#pragma unroll
        for (int k = 0; k < B::kGroup; ++k) total[k] += more[k];
      }
      return total;
    }
  };

  __device__ Tile(const DenseProblem<T>& problem, int worker)
      : problem_(problem), first_line_(worker * B::kLines) {}

  /// The lines that a product with `x` needs: all rows, or the columns whose impulse is not zero.
  __device__ Lines needed_for(const typename B::Values& x) const {
    if constexpr (!kByColumn) return kAllLines;
    const int lane = lane_index();
    return __ballot_sync(kAllLanes, lane < B::kLines && x[first_line_ + lane] != 0);
  }

  /// Starts to load `lines` of the tile in row band `band` and column band `other`, and returns
  /// how many of them exist. What is left out keeps an old finite value, and meets a zero impulse.
  __device__ int load(int band, int other, Lines lines) {
    const int line = (kByColumn ? other : band) * B::kRows + first_line_;
    const int along = (kByColumn ? band : other) * B::kRows + lane_index();
    const int existing = min(B::kRows - first_line_, problem_.rows - line);
    lines &= (1U << max(0, min(existing, +B::kLines))) - 1;
    const T* source = problem_.matrix + line * problem_.stride + along;
    if (problem_.rows - along + lane_index() >= B::kRows) {
      load_lines(source, lines, B::kRows);
    } else {
      load_lines(source, lines, problem_.rows - along);
    }
    return __popc(lines);
  }

  // sums += tile x
  __device__ void multiply(const typename B::Values& x, Sums& sums) const {
#pragma unroll
    for (int l = 0; l < B::kLines; ++l) {
#pragma unroll
      for (int k = 0; k < B::kGroup; ++k) {
        if constexpr (kByColumn) {
          sums[k] += entries_[l][k] * x[first_line_ + l];
        } else {
          sums[l] += entries_[l][k] * x[k * kWarpSize + lane_index()];
        }
      }
    }
  }

  /// Calls visit(row, column, value) for this thread's entries, with indices within the tile.
  template <class Visitor>
  __device__ void for_each(Visitor visit) const {
#pragma unroll
    for (int l = 0; l < B::kLines; ++l) {
      const int line = first_line_ + l;
      if (line >= B::kRows) break;
#pragma unroll
      for (int k = 0; k < B::kGroup; ++k) {
        const int along = k * kWarpSize + lane_index();
        visit(kByColumn ? along : line, kByColumn ? line : along, entries_[l][k]);
      }
    }
  }

 private:
  // Inlined twice, so that a whole tile's constant `length` removes the test of each entry.
  __device__ __forceinline__ void load_lines(const T* source, Lines lines, int length) {
#pragma unroll
    for (int l = 0; l < B::kLines; ++l, source += problem_.stride) {
      // Hides the pointer from the optimiser, which would keep every line's offset in registers.
      asm volatile("" : "+l"(source));
#pragma unroll
      for (int k = 0; k < B::kGroup; ++k) {
        if ((lines >> l & 1) != 0 && k * kWarpSize < length) {
          entries_[l][k] = __ldg(source + k * kWarpSize);
        }
      }
    }
  }

  const DenseProblem<T>& problem_;
  int first_line_;
  std::array<std::array<T, B::kGroup>, B::kLines> entries_{};
};

}  // namespace stiction::kernels::cuda
