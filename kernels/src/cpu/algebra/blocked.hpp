#pragma once

// The blocked algorithms over strips. A tile gets the same operations in the same order whoever
// works on it, so the bits do not depend on the number of threads.

#include <algorithm>

#include "cpu/algebra/tiles.hpp"
#include "cpu/range.hpp"
#include "exec/interruption.hpp"
#include "exec/thread_team.hpp"
#include "stiction/kernels/internal/algebra.hpp"

namespace stiction::kernels::cpu {

/// One member's strips. They are dealt in turn, which shares out a triangle evenly and leaves each
/// strip in one core's cache.
struct Share {
  int member = 0;
  int members = 1;

  [[nodiscard]] int first_from(int strip) const {
    return strip + (member + members - strip % members) % members;
  }
};

template <class T>
class Blocked {
 public:
  /// The columns that are finished together, and the depth of a product. Two runs of a strip of
  /// this length fit in the first-level cache.
  static constexpr int kPanel = 96;

  /// Once `interruption` has passed, all work on strips is left unfinished. It may be null.
  explicit Blocked(const Interruption* interruption) : interruption_(interruption) {}

  [[nodiscard]] bool is_interrupted() const {
    return interruption_ != nullptr && interruption_->has_passed();
  }

  /// Whether there is such a strip, and time for it. Only a long one is worth a look at the clock.
  [[nodiscard]] bool goes_on(int strip, const StripMatrix<T>& matrix) const {
    return strip < matrix.count() && !(matrix.width(strip) > kPanel && is_interrupted());
  }

  /// Copies `from`, or its lower triangle, and pads it with zeros.
  void pack(const Strided<const T>& from, const StripMatrix<T>& to, Share share) const {
    for (int strip = share.member; goes_on(strip, to); strip += share.members) {
      const int first = strip * kRows;
      const int height = to.height(strip);
      T* column = to.at(strip, 0);
      for (int j = 0; j < whole_groups(to.width(strip)); ++j, column += kRows) {
        std::fill_n(column, kRows, T(0));
        if (j >= to.columns) continue;
        const T* source = &from(first, j);
        const int top = to.triangular ? std::max(0, j - first) : 0;
        for (int i = top; i < height; ++i) column[i] = source[i * from.row_step];
      }
    }
  }

  /// Calls `write(i, j, value)` for each entry of `from`, or of its lower triangle.
  template <class Write>
  void unpack(const StripMatrix<T>& from, Share share, Write write) const {
    for (int strip = share.member; goes_on(strip, from); strip += share.members) {
      const int first = strip * kRows;
      const int height = from.height(strip);
      const T* column = from.at(strip, 0);
      for (int j = 0; j < from.width(strip); ++j, column += kRows) {
        const int top = from.triangular ? std::max(0, j - first) : 0;
        for (int i = top; i < height; ++i) write(first + i, j, column[i]);
      }
    }
  }

  /// Left-looking, in place: each panel takes the update of all earlier columns, factors its
  /// diagonal block, and divides the rows below by that. Returns the failed pivot, or kNoPivot.
  int factor(const StripMatrix<T>& l, ThreadTeam& team) const {
    for (int first = 0; first < l.columns && !is_interrupted(); first += kPanel) {
      const Range panel = panel_from(first, l);
      team.share([&](int member) { subtract(l, l, l, panel, first, {member, team.size()}); });
      for (int strip = panel.begin; strip < panel.end; ++strip) {
        divide(l, strip, l, {panel.begin, strip});
        update_in_panel(l, strip, l, panel.begin, strip);
        const int pivot = kernels_.factor(l.at(strip, strip * kRows), l.height(strip));
        if (pivot != kNoPivot) return strip * kRows + pivot;
      }
      team.share([&](int member) {
        const Share share{member, team.size()};
        for (int strip = share.first_from(panel.end); strip < l.count(); strip += share.members) {
          divide(l, strip, l, panel);
        }
      });
    }
    return kNoPivot;
  }

  /// X ← X L⁻ᵀ, which is forward substitution for each row of X.
  void forward(const StripMatrix<T>& x, const StripMatrix<T>& l, Share share) const {
    for (int first = 0; first < l.columns && !is_interrupted(); first += kPanel) {
      const Range panel = panel_from(first, l);
      subtract(x, x, l, panel, first, share);
      for (int strip = share.member; strip < x.count(); strip += share.members) {
        divide(x, strip, l, panel);
      }
    }
  }

  /// X ← X L⁻¹, which is back substitution for each row of X.
  void backward(const StripMatrix<T>& x, const StripMatrix<T>& l, Share share) const {
    for (int tile = l.count() - 1; tile >= 0; --tile) {
      const int first = tile * kRows;
      for (int strip = share.member; goes_on(strip, x); strip += share.members) {
        kernels_.backward(x.at(strip, first), l.at(tile, first), l.height(tile));
        kernels_.subtract_inner(x.at(strip, 0), x.at(strip, first), l.at(tile, 0), l.height(tile),
                                first);
      }
    }
  }

  /// C ← C − A Bᵀ, for a triangular C.
  void subtract_product(const StripMatrix<T>& c, const StripMatrix<T>& a, const StripMatrix<T>& b,
                        Share share) const {
    for (int first = 0; first < c.columns; first += kPanel) {
      subtract(c, a, b, panel_from(first, c), a.columns, share);
    }
  }

  /// x must be padded with zeros to whole strips.
  void substitute(T* x, const StripMatrix<T>& l, Substitution which) const {
    if (which != Substitution::backward) kernels_.forward_vector(x, l);
    if (which != Substitution::forward) kernels_.backward_vector(x, l);
  }

 private:
  static constexpr int kRows = kTile<T>;
  /// The strips that use a block of B while it and their own tiles are in the second-level cache.
  static constexpr int kStripsTogether = 8;

  /// Returns the tiles of the panel that begins at this column.
  static Range panel_from(int column, const StripMatrix<T>& l) {
    return {column / kRows, std::min(l.count(), (column + kPanel) / kRows)};
  }

  /// C ← C − A Bᵀ in one panel of C, over the first `depth` columns of A and B.
  void subtract(const StripMatrix<T>& c, const StripMatrix<T>& a, const StripMatrix<T>& b,
                Range panel, int depth, Share share) const {
    const int reach = kStripsTogether * share.members;
    for (int top = share.first_from(c.triangular ? panel.begin : 0);
         top < c.count() && !is_interrupted(); top += reach) {
      for (int k = 0; k < depth; k += kPanel) {
        for (int strip = top; strip < std::min(top + reach, c.count()); strip += share.members) {
          const int end = c.triangular ? std::min(panel.end, strip + 1) : panel.end;
          for (int tile = panel.begin; tile < end; ++tile) {
            kernels_.subtract_outer(c.at(strip, tile * kRows), a.at(strip, k), b.at(tile, k),
                                    std::min(kPanel, depth - k), b.height(tile));
          }
        }
      }
    }
  }

  /// Gives one tile of X the update of those before it, from `first_tile` on.
  void update_in_panel(const StripMatrix<T>& x, int strip, const StripMatrix<T>& l, int first_tile,
                       int tile) const {
    const int first = first_tile * kRows;
    kernels_.subtract_outer(x.at(strip, tile * kRows), x.at(strip, first), l.at(tile, first),
                            tile * kRows - first, l.height(tile));
  }

  /// X ← X L⁻ᵀ for one strip of X and the diagonal block of L that spans `tiles`.
  void divide(const StripMatrix<T>& x, int strip, const StripMatrix<T>& l, Range tiles) const {
    for (int tile = tiles.begin; tile < tiles.end; ++tile) {
      update_in_panel(x, strip, l, tiles.begin, tile);
      kernels_.forward(x.at(strip, tile * kRows), l.at(tile, tile * kRows), l.height(tile));
    }
  }

  const Interruption* interruption_;
  TileKernels<T> kernels_ = tile_kernels<T>();
};

}  // namespace stiction::kernels::cpu
