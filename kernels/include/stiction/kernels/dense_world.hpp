#pragma once

#include <cstdint>

#include "stiction/kernels/bodies.hpp"

namespace stiction {

/// One problem of a DenseBatch. Plain data, so that a simulator's own kernels can fill it.
struct DenseWorld {
  /// Its part of q, the bounds and the impulses. With friction, both numbers are multiples of 3.
  Slice rows{};
  /// Where its square matrix begins. Worlds may share one.
  std::int64_t first_entry = 0;
  /// From one column (or row) of the matrix to the next. 0 means no padding.
  int stride = 0;
};

}  // namespace stiction
