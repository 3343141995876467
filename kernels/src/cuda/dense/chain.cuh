#pragma once

// The dependent part of a sweep: the rows of one band, each of which waits for all before it.
//
// With g = W x taken before the band moves, row i's push is
//
//   p_i = gain_i g_i + drift_i + Σ_{j<i} gain_i W_ij Δ_j
//
// One warp holds every p in registers. A lane resolves its own group of rows, and broadcasts the
// changes to the lanes after it, so the latency of a shuffle is paid once a group.

#include <array>

#include "cuda/dense/band.cuh"

namespace stiction::kernels::cuda {

/// gain_i W_ij for the groups below the diagonal, in shared memory. Packed as a triangle, it fits
/// the 48 KB that every card gives a block.
template <class L>
class Couplings {
  using B = Band<L>;
  using T = typename L::Scalar;

 public:
  /// The chain warp fills these in before one team of workers calls stage().
  typename B::Values gains;

  template <class DiagonalTile>
  __device__ void stage(const DiagonalTile& tile) {
    tile.for_each([this](int row, int column, T value) {
      const int lane = row / B::kGroup;
      const int owner = column / B::kGroup;
      if (lane > owner) {
        groups_[column % B::kGroup][slot(owner, lane)][row % B::kGroup] = gains[row] * value;
      }
    });
  }

  /// What the k-th change of lane `owner` adds to the pushes of a later `lane`. Other lanes get
  /// values that mean nothing, which is quicker than to keep them from reading.
  __device__ typename B::Group from(int owner, int k, int lane) const {
    return groups_[k][slot(owner, lane)];
  }

 private:
  __device__ static constexpr int slot(int owner, int lane) {
    return owner * (2 * kWarpSize - 3 - owner) / 2 + lane;
  }

  std::array<std::array<typename B::Group, kWarpSize*(kWarpSize - 1) / 2 + 1>, B::kGroup> groups_;
};

// sum += a b, in lanes after `owner`. From an `if`, the compiler would make a branch or a select,
// and either lengthens the chain.
template <class T>
__device__ __forceinline__ void add_product_after(int owner, int lane, T& sum, T a, T b) {
  if constexpr (sizeof(T) == sizeof(float)) {
    asm("{ .reg .pred p; setp.gt.s32 p, %3, %4; @p fma.rn.f32 %0, %1, %2, %0; }"
        : "+f"(sum)
        : "f"(a), "f"(b), "r"(lane), "r"(owner));
  } else {
    asm("{ .reg .pred p; setp.gt.s32 p, %3, %4; @p fma.rn.f64 %0, %1, %2, %0; }"
        : "+d"(sum)
        : "d"(a), "d"(b), "r"(lane), "r"(owner));
  }
}

/// One lane's share of the chain.
template <class L>
class Chain {
  using B = Band<L>;
  using T = typename L::Scalar;
  using Group = typename B::Group;
  using Rows = typename L::Rows;
  static constexpr int kUnits = B::kGroup / L::kRows;
  using Anchors = std::array<T, kUnits>;

 public:
  /// Reads the constants of this lane's rows. They serve every later visit to the band.
  __device__ void load(const DenseProblem<T>& problem, int band, T zero, Couplings<L>& couplings) {
    band_row_ = band * B::kRows;
    owners_ = ceil_div(min(+B::kRows, problem.rows - band_row_), B::kGroup);
    const int first = first_row();
    Group gains;
#pragma unroll
    for (int unit = 0; unit < kUnits; ++unit) {
      const int row = first + unit * L::kRows;
      const bool exists = row < problem.rows;
      laws_[unit] = exists ? L::load(problem, row, zero) : L{};
#pragma unroll
      for (int k = 0; k < L::kRows; ++k) gains[unit * L::kRows + k] = laws_[unit].gain[k];
#pragma unroll
      for (int j = 0; j < unit; ++j) {
        within_[unit][j] = exists ? gains[unit] * problem.at(row, first + j) : T(0);
      }
    }
    couplings.gains.group(lane_index()) = gains;
  }

  __device__ int first_row() const { return band_row_ + lane_index() * B::kGroup; }

  /// Picks up the impulses that scale this lane's bounds, where they lie in [first, first + count).
  /// `values` starts at row `first`.
  __device__ void note_anchors(const T* values, int first, int count) {
    if constexpr (L::kLinked) {
#pragma unroll
      for (int unit = 0; unit < kUnits; ++unit) {
        const int offset = laws_[unit].link() - first;
        if (offset >= 0 && offset < count) anchors_[unit] = values[offset];
      }
    }
  }

  /// The band's new impulses, from its old ones and from g.
  __device__ Group solve(const Group& x, const Group& product, const Couplings<L>& couplings) {
    Group push;
#pragma unroll
    for (int k = 0; k < B::kGroup; ++k) {
      const L& law = laws_[k / L::kRows];
      push[k] = law.gain[k % L::kRows] * product[k] + law.drift[k % L::kRows];
    }

    // Every lane resolves its group in every round, and only the owner's answer counts. A lane's
    // pushes stop changing after its own round, so the last round leaves all with their answer.
    if (kUnrolls && owners_ > kMostOwnersInALoop) {
#pragma unroll
      for (int owner = 0; owner < kWarpSize - 1; ++owner) round(owner, x, push, couplings);
    } else {
#pragma unroll 4
      for (int owner = 0; owner < owners_ - 1; ++owner) round(owner, x, push, couplings);
    }
    return resolve(push, x).after;
  }

  /// The band's share of SolveState::step, squared.
  __device__ double squared_step(const Group& before, const Group& after, double scale) const {
    double sum = 0;
#pragma unroll
    for (int unit = 0; unit < kUnits; ++unit) {
      sum += math::squared_step(laws_[unit], rows_of(before, unit), rows_of(after, unit), scale);
    }
    return warp_sum(sum);
  }

 private:
  // Straight-line code takes a round from about 105 cycles to 75, so it wins even where a third of
  // its rounds are for padding. The other laws' rounds are too long to gain from it.
  static constexpr bool kUnrolls = sizeof(T) == sizeof(float) && !L::kLinked;
  static constexpr int kMostOwnersInALoop = 22;

  struct Move {
    Group change;
    Group after;
  };

  __device__ static Rows rows_of(const Group& group, int unit) {
    Rows rows;
#pragma unroll
    for (int k = 0; k < L::kRows; ++k) rows[k] = group[unit * L::kRows + k];
    return rows;
  }

  __device__ __forceinline__ void round(int owner, const Group& x, Group& push,
                                        const Couplings<L>& couplings) {
    const int lane = lane_index();
    std::array<Group, B::kGroup> columns;
#pragma unroll
    for (int k = 0; k < B::kGroup; ++k) columns[k] = couplings.from(owner, k, lane);
    const Group change = resolve(push, x).change;
#pragma unroll
    for (int k = 0; k < B::kGroup; ++k) {
      const T delta = __shfl_sync(kAllLanes, change[k], owner);
#pragma unroll
      for (int r = 0; r < B::kGroup; ++r)
        add_product_after(owner, lane, push[r], columns[k][r], delta);
      if (lane > owner) follow(anchors_, band_row_ + owner * B::kGroup + k, delta, 0);
    }
  }

  /// Passes a change of `row` on to the units from `first_unit` on whose bounds it scales.
  __device__ void follow(Anchors& anchors, int row, T delta, int first_unit) const {
    if constexpr (L::kLinked) {
#pragma unroll
      for (int unit = first_unit; unit < kUnits; ++unit) {
        if (laws_[unit].link() == row) anchors[unit] += delta;
      }
    }
  }

  // Only scalar laws have several units in a group, so there `unit` is also the row.
  __device__ Move resolve(Group push, const Group& x) const {
    Move move;
    Anchors anchors = anchors_;
#pragma unroll
    for (int unit = 0; unit < kUnits; ++unit) {
      const Rows before = rows_of(x, unit);
      const Rows change = laws_[unit].change(rows_of(push, unit), before, anchors[unit]);
      const Rows after = laws_[unit].apply(change, before, anchors[unit]);
#pragma unroll
      for (int k = 0; k < L::kRows; ++k) {
        move.change[unit * L::kRows + k] = change[k];
        move.after[unit * L::kRows + k] = after[k];
      }
#pragma unroll
      for (int later = unit + 1; later < kUnits; ++later) {
        push[later] += within_[later][unit] * change[0];
      }
      follow(anchors, first_row() + unit, change[0], unit + 1);
    }
    return move;
  }

  std::array<L, kUnits> laws_;
  std::array<std::array<T, kUnits>, kUnits> within_;
  Anchors anchors_{};
  int band_row_ = 0;
  int owners_ = 0;
};

}  // namespace stiction::kernels::cuda
