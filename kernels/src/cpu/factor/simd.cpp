// The factorisation is supernodal and left-looking, after Ng and Peyton (1993). Each panel applies
// its updates in one fixed order, whichever thread takes it, so the team's size changes no bit.

#include "cpu/factor/simd.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <type_traits>

#include "stiction/kernels/internal/platform.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/factor/simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stiction::kernels::cpu::factor::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "cpu/factor/lanes.inl"
// These need the lanes.
#include "cpu/factor/assemble.inl"
#include "cpu/factor/eliminate.inl"
#include "cpu/factor/substitute.inl"
#include "cpu/factor/update.inl"

// A poller's step takes about as long as this many multiplications.
constexpr int kMultiplicationsPerStep = 16;
constexpr int kStepsPerCall = 16;
// Smaller factors stay in the second cache, with their matrix.
constexpr int kMostCachedValues = 50'000;

/// The positions that a part's rows lie within.
HWY_INLINE Range span_of(const Factors& factors, const Panel& panel, Part part, Range below) {
  const int* positions = factors.structure->rows_below(panel);
  return {part.index == 0 ? panel.first : positions[below.begin],
          below.end == panel.height ? factors.plan->positions() : positions[below.end]};
}

bool factor_panel(const Factors& factors, int index, Part part, Workspace& workspace,
                  Pipeline* pipeline) {
  const Panel& panel = factors.plan->panels[index];
  const auto stops_after = [&](std::int64_t multiplications) {
    return workspace.poller.stops_after(kStepsPerCall + multiplications / kMultiplicationsPerStep);
  };
  const Range below = part.rows_of(panel);
  const Range span = span_of(factors, panel, part, below);
  assemble(factors, panel, below, span, workspace);
  const std::span updates = factors.structure->updates_of(index);
  for (const Update& update : updates) {
    if (&update != &updates.back()) prefetch(factors, (&update)[1]);
    const Panel& source = factors.plan->panels[update.source];
    const Range rows = part.count == 1 ? Range{update.first, source.height}
                                       : rows_within(factors, source, update, span);
    if (rows.empty()) continue;
    if (pipeline != nullptr && !pipeline->wait_for(update.source, &workspace.poller)) return false;
    apply_update(factors, source, update, rows, panel, workspace);
    if (stops_after(std::int64_t{rows.size()} * source.width * round_to_grain(update.count))) {
      return false;
    }
  }
  if (part.index > 0) {
    if (!pipeline->wait_for_pivots(index, &workspace.poller)) return false;
  } else {
    if (!factor_top(factors, panel)) return false;
    if (part.count > 1) pipeline->publish_pivots(index);
  }
  divide_below(factors, panel, below);
  return !stops_after(panel.size() * (panel.width + kMultiplicationsPerStep));
}

bool factor_panels(const Factors& factors, Range panels, Part part, Workspace& workspace,
                   Pipeline* pipeline) {
  const bool is_large = factors.plan->values > kMostCachedValues;
  for (int index = panels.begin; index < panels.end; ++index) {
    if (is_large && index + 1 < panels.end) prefetch(factors.plan->panels[index + 1], workspace);
    if (!factor_panel(factors, index, part, workspace, pipeline)) return false;
    if (pipeline != nullptr) pipeline->finish(index, part.count);
  }
  return true;
}

// Alone, a panel passes its products on, and reads its memory in order. In a pipeline it fetches
// those that it needs, and writes only its own rows. Each row gets the same terms in the same
// order.
void forward_panels(const Factors& factors, Range panels, double* x, Pipeline* pipeline) {
  for (int index = panels.begin; index < panels.end; ++index) {
    const Panel& panel = factors.plan->panels[index];
    if (pipeline != nullptr) {
      for (const auto [source, first, count] : factors.structure->updates_of(index)) {
        if (!pipeline->wait_for(source)) return;
        subtract_products(factors, factors.plan->panels[source], {first, first + count}, x);
      }
    }
    if (panel.is_narrow()) {
      substitute_narrow_forward(factors, panel, x);
    } else {
      substitute_forward(factors, panel, x);
    }
    if (pipeline != nullptr) {
      pipeline->finish(index);
    } else {
      subtract_products(factors, panel, {0, panel.height}, x);
    }
  }
}

void backward_panels(const Factors& factors, Range panels, double* x, Pipeline* pipeline) {
  for (int index = panels.end - 1; index >= panels.begin; --index) {
    const Panel& panel = factors.plan->panels[index];
    if (panel.is_narrow()) {
      substitute_narrow_backward(factors, panel, x, pipeline);
    } else {
      substitute_backward(factors, panel, x, pipeline);
    }
    if (pipeline != nullptr) pipeline->finish(index);
  }
}

PanelKernels panel_table() { return {&factor_panels, &forward_panels, &backward_panels}; }

}  // namespace
}  // namespace stiction::kernels::cpu::factor::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stiction::kernels::cpu::factor {

HWY_EXPORT(panel_table);

PanelKernels panel_kernels() { return HWY_DYNAMIC_DISPATCH(panel_table)(); }

}  // namespace stiction::kernels::cpu::factor
#endif
