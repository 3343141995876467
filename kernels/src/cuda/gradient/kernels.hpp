#pragma once

// The launches behind the CUDA gradient sweeper. Each only queues work on the device's stream.

#include "math/gradient.hpp"

namespace stiction::kernels::cuda {

/// A matrix in device memory, and how the grid's threads share it.
struct SharedTriples {
  math::TripleRowsView matrix{};
  int lanes = 1;  ///< Of a warp, for each triple.
  /// A whole thread block takes each triple with more entries than this. They are listed.
  int longest_for_lanes = 0;
  int long_count = 0;
  const int* long_triples = nullptr;
};

struct GradientGrid {
  static constexpr int kThreads = 1024;
  /// Float64 certificates need twice the registers of a step.
  static constexpr int kCheckThreads = 512;

  math::GradientSolve solve{};
  SharedTriples outer{};
  SharedTriples inner{};
  double* between = nullptr;  ///< inner · x
  /// Room for two values from each thread block, for reductions.
  math::Certificate* partials = nullptr;
  int thread_blocks = 1;

  void start(const Device& device, const Goal& goal) const;
  void advance(const Device& device, std::int64_t steps) const;
  void check(const Device& device, Sweeper::When when) const;
};

}  // namespace stiction::kernels::cuda
