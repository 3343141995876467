#pragma once

// The CPU's storage for dense algebra, and the vector kernels over it.
//
// A matrix is cut into strips of kTile rows, each stored column by column. Both operands of a
// product of strips are then read in the order of memory, so nothing is packed twice.

#include <algorithm>
#include <cstdint>

namespace stiction::kernels::cpu {

/// Three cache lines, which is also three of the widest vectors.
template <class T>
inline constexpr int kTile = 192 / sizeof(T);

/// The kernels take columns in groups. Rows and columns past a matrix's own hold zeros.
inline constexpr int kColumnGrain = 8;

constexpr int whole_groups(int columns) {
  return (columns + kColumnGrain - 1) / kColumnGrain * kColumnGrain;
}

template <class T>
struct StripMatrix {
  T* data = nullptr;
  int rows = 0;
  int columns = 0;
  /// Each strip ends with its diagonal tile, whose entries above the diagonal mean nothing.
  bool triangular = false;

  [[nodiscard]] int count() const { return (rows + kTile<T> - 1) / kTile<T>; }
  [[nodiscard]] int height(int strip) const { return std::min(kTile<T>, rows - strip * kTile<T>); }
  [[nodiscard]] int width(int strip) const {
    return triangular ? std::min(columns, (strip + 1) * kTile<T>) : columns;
  }

  [[nodiscard]] std::int64_t elements_before(std::int64_t strip) const {
    return kTile<T> * strip * (triangular ? kTile<T> * (strip + 1) / 2 : whole_groups(columns));
  }
  [[nodiscard]] std::int64_t elements() const { return elements_before(count()); }

  [[nodiscard]] T* at(int strip, int column) const {
    return data + elements_before(strip) + std::int64_t{column} * kTile<T>;
  }
};

/// Each operand is a run of columns of one strip. L is a diagonal tile of `size` rows.
template <class T>
struct TileKernels {
  /// C ← C − A Bᵀ, where A and B have `depth` columns, and C at most a tile's.
  void (*subtract_outer)(T* c, const T* a, const T* b, int depth, int columns);
  /// C ← C − A B, where A has `depth` columns, at most a tile's.
  void (*subtract_inner)(T* c, const T* a, const T* b, int depth, int columns);
  /// In place. Returns the pivot that failed, or kNoPivot.
  int (*factor)(T* l, int size);
  /// X ← X L⁻ᵀ.
  void (*forward)(T* x, const T* l, int size);
  /// X ← X L⁻¹.
  void (*backward)(T* x, const T* l, int size);
  /// x ← L⁻¹ x for the whole factor, where x has room for whole strips.
  void (*forward_vector)(T* x, const StripMatrix<T>& l);
  /// x ← L⁻ᵀ x likewise.
  void (*backward_vector)(T* x, const StripMatrix<T>& l);
};

/// Returns the kernels for the processor's best instruction set.
template <class T>
TileKernels<T> tile_kernels();

}  // namespace stiction::kernels::cpu
