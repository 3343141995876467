#pragma once

// The numeric work on runs of panels, in vector code. Without a pipeline, one thread does them all.

#include "cpu/factor/block_map.hpp"
#include "cpu/factor/pipeline.hpp"
#include "cpu/factor/structure.hpp"
#include "cpu/range.hpp"

namespace stiction::kernels::cpu::factor {

/// A view of the factors, as panel.hpp describes them.
struct Factors {
  const Plan* plan = nullptr;
  const Structure* structure = nullptr;
  double* lower = nullptr;
  double* upper = nullptr;
  /// D⁻¹ by position, with 0 for padding.
  double* inverse_pivots = nullptr;

  [[nodiscard]] bool is_symmetric() const { return lower == upper; }
};

/// What one thread factors with.
struct Workspace {
  const BlockMap* blocks = nullptr;
  const double* values = nullptr;
  /// By position: where that row begins in the panel at hand.
  int* row_offsets = nullptr;
  /// Room for a square as wide as the widest panel's rows.
  double* packed = nullptr;
  Poller poller;
};

struct PanelKernels {
  /// Returns false at a bad pivot, if the poller stops, or if the pipeline is abandoned.
  bool (*factor)(const Factors& factors, Range panels, Part part, Workspace& workspace,
                 Pipeline* pipeline);
  /// x ← D⁻¹ L⁻¹ x, by position.
  void (*forward)(const Factors& factors, Range panels, double* x, Pipeline* pipeline);
  /// x ← U⁻¹ x, from the last panel to the first.
  void (*backward)(const Factors& factors, Range panels, double* x, Pipeline* pipeline);
};

/// Returns the kernels for the processor's best instruction set.
PanelKernels panel_kernels();

}  // namespace stiction::kernels::cpu::factor
