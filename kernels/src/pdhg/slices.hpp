#pragma once

// The layout of A and Aᵀ on both back ends. Lines (rows or columns) are sorted from long to short
// and packed into slices, each as wide as a warp or a vector register. A short line takes one lane
// of its slice, a long one takes several, and a very long one takes several slices. So lanes that
// run together have equal work, and every sum has a fixed order.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "stiction/kernels/internal/host_device.hpp"
#include "stiction/kernels/internal/scratch.hpp"

namespace stiction::kernels {

/// Holds `depth` tiers of one entry for each lane. Padding has the value 0.
struct alignas(16) LineSlice {
  int first_tier = 0;
  int depth = 0;
  int first_line = 0;
  /// How many slices just before this one hold earlier pieces of its line.
  std::uint16_t pieces = 0;
  /// 0 for such a piece.
  std::uint8_t lines = 0;
  /// Each line has 2^lane_bits neighbouring lanes.
  std::uint8_t lane_bits = 0;
};

struct SliceShape {
  int width = 1;
  /// A line gets as many lanes as bring it down to this depth.
  int depth = 1;
  /// A line that is deeper than this with all lanes is cut into pieces.
  int piece_depth = 1;
};

/// The arrays that a side's slices lie in.
template <class T>
struct PdhgSlots {
  int* indices;
  T* values;
};

/// Where an entry goes in Aᵀ and in A.
template <class T>
struct Placement {
  std::uint32_t row_slot;
  std::uint32_t column_slot;
  int row_rank;
  int column_rank;
  T value;

  STICTION_HD void write(PdhgSlots<T> columns, PdhgSlots<T> rows) const {
    rows.indices[row_slot] = column_rank;
    rows.values[row_slot] = value;
    columns.indices[column_slot] = row_rank;
    columns.values[column_slot] = value;
  }
};

/// Where each line of one side of a matrix goes.
class SlicePlan {
 public:
  /// Begins a plan for the lines whose scale is not 0. Call count() for each entry, then arrange().
  /// It takes 12 bytes a line from `scratch`, and needs them until the last take_slot() or rank().
  void reset(std::span<const double> scale, Scratch& scratch);
  void count(int line) { ++places_[line].cursor; }
  void arrange(const SliceShape& shape, Scratch scratch);

  /// The place of a line's next entry in the arrays of indices and values.
  std::uint32_t take_slot(int line) {
    Place& place = places_[line];
    const std::uint32_t slot = place.cursor++;
    if ((place.cursor & (place.lanes - 1)) == 0) place.cursor += width_ - place.lanes;
    return slot;
  }

  /// Cuts the slices into `parts` runs of about equal work. Run p is from cuts[p] to cuts[p + 1].
  void cut(int parts, std::vector<int>& cuts) const;

  /// The caller's lines in the sorted order, and the inverse.
  [[nodiscard]] std::span<const int> order() const { return order_; }
  [[nodiscard]] int rank(int line) const { return places_[line].rank; }

  [[nodiscard]] std::span<const LineSlice> slices() const { return slices_; }
  [[nodiscard]] int lines() const { return static_cast<int>(order_.size()); }
  [[nodiscard]] std::size_t slots() const { return std::size_t{width_} * tiers_; }
  [[nodiscard]] std::size_t first_slot(int slice) const {
    return slice < std::ssize(slices_) ? std::size_t{width_} * slices_[slice].first_tier : slots();
  }

 private:
  struct Place {
    int rank = 0;              // negative if the line is left out
    std::uint32_t cursor = 0;  // the line's length, until it is arranged
    std::uint32_t lanes = 1;
  };

  void sort_by_length(Scratch scratch);
  [[nodiscard]] LineSlice slice_from(int first_line, const SliceShape& shape) const;
  void add_slice(LineSlice slice, int piece_depth);

  std::span<Place> places_;
  std::vector<int> order_;
  std::vector<LineSlice> slices_;
  std::uint32_t width_ = 1;
  int tiers_ = 0;
};

}  // namespace stiction::kernels
