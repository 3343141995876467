#pragma once

// Dense matrices of a few dozen rows, for a warp or for one thread. A lane takes a row, and reads
// it in packs of 16 bytes.
//
// A world's kernel is several times as long as a GPU's instruction cache, so fetching it can cost
// more than running it. Loops are therefore unrolled very little.

#include <array>
#include <cmath>

#include "joint_space/unroll.hpp"
#include "stiction/kernels/internal/host_device.hpp"

namespace stiction::kernels::joint {

/// Calls `work()`. On a GPU its code is compiled once more for arrays that all lie in shared
/// memory, where an access takes a third of the instructions. It must reach them by these very
/// pointers.
template <class Work, class... Elements>
STICTION_HD auto with_arrays(const Work& work, [[maybe_unused]] Elements*... arrays) {
#ifdef __CUDA_ARCH__
  if ((__isShared(arrays) && ...)) {
    (__builtin_assume(__isShared(arrays)), ...);
    return work();
  }
#endif
  return work();
}

template <class Real>
struct alignas(16) Pack {
  static constexpr int kSize = 16 / sizeof(Real);

  std::array<Real, kSize> values{};

  STICTION_HD void add(Real weight, const Pack other) {
    for (int k = 0; k < kSize; ++k) values[k] += weight * other.values[k];
  }
};

/// A matrix by rows. The rest of each row's last pack holds zeros.
template <class Real>
struct SmallMatrix {
  using Packed = Pack<Real>;
  /// The most packs that a lane sums in its registers.
  static constexpr int kTile = 32 / Packed::kSize;
  using Tile = std::array<Packed, kTile>;

  Packed* data = nullptr;
  int columns = 0;
  int packs = 0;

  [[nodiscard]] STICTION_HD int tiles() const { return (packs + kTile - 1) / kTile; }
  /// Rows of an odd number of packs fall in different banks of shared memory.
  [[nodiscard]] STICTION_HD Packed* packed(int row) const { return data + row * (packs | 1); }
  [[nodiscard]] STICTION_HD Real* operator[](int row) const {
    return reinterpret_cast<Real*>(packed(row));
  }

  template <class Memory>
  STICTION_HD void plan(Memory& memory, int rows, int width) {
    columns = width;
    packs = (width + Packed::kSize - 1) / Packed::kSize;
    memory.provide(data, std::size_t{1} * rows * (packs | 1));
  }

  /// Calls `use(place in the tile, pack)` for the packs of one tile of a row.
  template <class Use>
  STICTION_HD void for_each_pack(int tile, int row, const Use& use) const {
    Packed* own = packed(row) + tile * kTile;
    const int count = packs - tile * kTile;
    STICTION_UNROLL(16)
    for (int at = 0; at < kTile; ++at) {
      if (at < count) use(at, own[at]);
    }
  }

  STICTION_HD void add_to(Tile& sums, int tile, int row, Real weight) const {
    for_each_pack(tile, row, [&](int at, const Packed& own) { sums[at].add(weight, own); });
  }

  STICTION_HD void store(const Tile& sums, int tile, int row) const {
    for_each_pack(tile, row, [&](int at, Packed& own) { own = sums[at]; });
  }

  /// Adds a multiple of another row to one, from a column on.
  STICTION_HD void add_row(int row, Real weight, const Packed* __restrict from, int column) const {
    Packed* __restrict to = packed(row);
    const int first = column / Packed::kSize;
    Packed next = from[first];
    for (int k = 0; k < Packed::kSize - 1; ++k) {
      if (k < column % Packed::kSize) next.values[k] = 0;
    }
    STICTION_UNROLL(1)
    for (int at = first; at < packs; ++at) {
      Packed sum = to[at];
      sum.add(weight, next);
      if (at + 1 < packs) next = from[at + 1];
      to[at] = sum;
    }
  }

  [[nodiscard]] STICTION_HD Real dot(int row, const Packed* other) const {
    const Packed* own = packed(row);
    Packed sums{};
    STICTION_UNROLL(1)
    for (int at = 0; at < packs; ++at) {
      const Packed a = own[at];
      const Packed b = other[at];
      for (int k = 0; k < Packed::kSize; ++k) sums.values[k] += a.values[k] * b.values[k];
    }
    Real sum = 0;
    for (const Real part : sums.values) sum += part;
    return sum;
  }
};

/// y = A x, for an x of one row.
template <class Team, class Real>
STICTION_HD void multiply(const Team& team, const SmallMatrix<Real> a, int rows,
                          const SmallMatrix<Real> x, Real* y) {
  team.for_each(rows, [&](int row) { y[row] = a.dot(row, x.packed(0)); });
}

/// y = Aᵀx, for a y of one row.
template <class Team, class Real>
STICTION_HD void multiply_transposed(const Team& team, const SmallMatrix<Real> a, int rows,
                                     const Real* x, const SmallMatrix<Real> y) {
  if constexpr (Team::kOnHost) {
    for (int tile = 0; tile < a.tiles(); ++tile) {
      typename SmallMatrix<Real>::Tile sums{};
      for (int row = 0; row < rows; ++row) a.add_to(sums, tile, row, x[row]);
      y.store(sums, tile, 0);
    }
  } else {
    team.for_each(a.packs * Pack<Real>::kSize, [&](int column) {
      Real sum = 0;
      STICTION_UNROLL(4)
      for (int row = 0; row < rows; ++row) sum += a[row][column] * x[row];
      y[0][column] = sum;
    });
  }
}

/// Gaussian elimination with pivots on the diagonal, A = L U. It leaves U in the upper triangle,
/// and below that -L, or L⁻¹ if it `inverts`. Returns false if a pivot cannot be inverted.
template <class Team, class Real>
STICTION_HD_RARE bool eliminate(const Team& team, const SmallMatrix<Real> a, bool inverts,
                                Real* inverse_pivots) {
  if constexpr (!Team::kOnHost) {
    if (!inverts && a.columns <= team.size()) return eliminate_in_lanes(team, a, inverse_pivots);
  }
  const auto work = [&] {
    STICTION_UNROLL(1)
    for (int k = 0; k < a.columns; ++k) {
      const Real inverse = 1 / a[k][k];
      if (!std::isfinite(inverse) || inverse == 0) return false;
      if (team.leads()) inverse_pivots[k] = inverse;
      team.for_each(a.columns - k - 1, [&](int below) {
        const int row = k + 1 + below;
        const Real multiple = -a[row][k] * inverse;
        if (Team::kOnHost && multiple == 0) return;
        a.add_row(row, multiple, a.packed(k), inverts ? 0 : k + 1);
        a[row][k] = multiple;
      });
    }
    return true;
  };
  return with_arrays(work, a.data, inverse_pivots);
}

/// x ← A⁻ᵀx, from the factors that `eliminate` has left. The transpose is read along their rows.
template <class Team, class Real>
STICTION_HD void substitute(const Team& team, const SmallMatrix<Real> a, const Real* inverse_pivots,
                            Real* x) {
  if constexpr (!Team::kOnHost) {
    if (a.columns <= team.size()) return substitute_in_lanes(team, a, inverse_pivots, x);
  }
  for (int k = 0; k + 1 < a.columns; ++k) {
    const Real known = x[k] * inverse_pivots[k];
    team.for_each(a.columns - k - 1, [&](int i) { x[k + 1 + i] -= a[k][k + 1 + i] * known; });
  }
  team.for_each(a.columns, [&](int i) { x[i] *= inverse_pivots[i]; });
  for (int k = a.columns - 1; k > 0; --k) {
    const Real known = x[k];
    team.for_each(k, [&](int i) { x[i] += a[k][i] * known; });
  }
}

}  // namespace stiction::kernels::joint
