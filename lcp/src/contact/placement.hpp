#pragma once

#include <cstddef>

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/result.hpp"

namespace stiction {

/// Where a solve runs, and how.
struct Placement {
  Backend backend = Backend::cpu;
  Variant variant = Variant::simd;
  double sweep_seconds = 0;  ///< A rough guess.
};

struct DenseShape {
  int rows = 0;
  std::size_t scalar_bytes = 0;
  bool touches_device = false;
};

/// Resolves `automatic`. Throws if the device cannot run the variant or reach the data.
Placement place_dense(const Device& device, Variant variant, const DenseShape& shape);

struct SparseShape {
  std::size_t contacts = 0;
  std::size_t blocks = 0;
  bool touches_device = false;
};

struct BatchShape {
  std::size_t worlds = 0;
  std::size_t rows = 0;  ///< Of all worlds.
  bool touches_device = false;
};

struct BodyShape {
  std::size_t constraints = 0;
  bool batch = false;
  bool touches_device = false;
};

/// As place_dense.
Placement place_dense_batch(const Device& device, Variant variant, const BatchShape& shape);
Placement place_sparse(const Device& device, Variant variant, const SparseShape& shape);
Placement place_bodies(const Device& device, Variant variant, const BodyShape& shape);

/// Whether the host must queue every sweep, and so cannot leave it to the device to stop.
bool launches_every_sweep(Variant variant);

}  // namespace stiction
