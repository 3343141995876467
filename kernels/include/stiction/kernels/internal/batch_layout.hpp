#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "stiction/kernels/dense_world.hpp"
#include "stiction/kernels/internal/host_device.hpp"

namespace stiction::kernels {

/// Where a caller says that the square problems of a batch lie in its arrays. Worlds that
/// overlapped would race, so a scan first tells each how far those before it reach.
struct BatchLayout {
  const DenseWorld* worlds = nullptr;
  int count = 0;
  int rows = 0;              // of the vectors
  std::int64_t entries = 0;  // of the matrices
  int most_rows = std::numeric_limits<int>::max();
  /// Every world begins and ends at a multiple of this.
  int grain = 1;

  [[nodiscard]] STICTION_HD int stride(int index) const {
    return worlds[index].stride != 0 ? worlds[index].stride : worlds[index].rows.count;
  }

  /// Whether a world lies within the arrays, and clear of the rows that `earlier` ones reach.
  [[nodiscard]] STICTION_HD bool fits(int index, int earlier = 0) const {
    const auto [first, n] = worlds[index].rows;
    if (n < 0 || n > most_rows || first < (n > 0 ? earlier : 0) || first > rows - n) return false;
    if (first % grain != 0 || n % grain != 0) return false;
    const std::int64_t extent = n > 0 ? std::int64_t{stride(index)} * (n - 1) + n : 0;
    const std::int64_t first_entry = worlds[index].first_entry;
    return stride(index) >= n && first_entry >= 0 && first_entry <= entries - extent;
  }

  /// The end of a world's rows. One that does not fit reaches nowhere, and so spoils no later one.
  [[nodiscard]] STICTION_HD int reach(int index) const {
    const Slice own = worlds[index].rows;
    return fits(index) && own.count > 0 ? own.first + own.count : 0;
  }

  /// That scan, for worlds in host memory.
  void scan_reaches(int* earlier) const {
    for (int index = 0, so_far = 0; index < count; ++index) {
      earlier[index] = so_far;
      so_far = std::max(so_far, reach(index));
    }
  }
};

}  // namespace stiction::kernels
