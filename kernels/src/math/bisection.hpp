#pragma once

#include "stiction/kernels/internal/host_device.hpp"

namespace stiction::kernels::math {

/// The first index from `low` on that is not `before(index)`, or `high`. The standard library's
/// does not run on a GPU.
template <class Before>
STICTION_HD int partition_point(int low, int high, const Before& before) {
  while (low < high) {
    const int middle = low + (high - low) / 2;
    if (before(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace stiction::kernels::math
