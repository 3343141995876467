// The factorisation is supernodal and left-looking, after Ng and Peyton (1993). Each panel applies
// its updates in one fixed order, whichever thread takes it, so the team's size changes no bit.

#include "cpu/factor/simd.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <type_traits>

#include "cpu/flatten.hpp"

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

bool factor_panel(const Factors& factors, int index, Workspace& workspace, Pipeline* pipeline) {
  const Panel& panel = factors.plan->panels[index];
  const auto stops_after = [&](std::int64_t multiplications) {
    return workspace.poller.stops_after(kStepsPerCall + multiplications / kMultiplicationsPerStep);
  };
  assemble(factors, panel, workspace);
  for (const Update& update : factors.structure->updates_of(index)) {
    if (pipeline != nullptr && !pipeline->wait_for(update.source)) return false;
    const Panel& source = factors.plan->panels[update.source];
    apply_update(factors, source, update, panel, workspace);
    const std::int64_t rows = source.height - update.first;
    if (stops_after(rows * source.width * round_to_grain(update.count))) return false;
  }
  const bool is_regular =
      panel.is_narrow() ? eliminate<Narrow>(factors, panel) : eliminate<Wide>(factors, panel);
  return is_regular && !stops_after(panel.size() * (panel.width + kMultiplicationsPerStep));
}

bool factor_panels(const Factors& factors, Range panels, Workspace& workspace, Pipeline* pipeline) {
  for (int index = panels.begin; index < panels.end; ++index) {
    if (!factor_panel(factors, index, workspace, pipeline)) return false;
    if (pipeline != nullptr) pipeline->finish(index);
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
      substitute_forward<Narrow>(factors, panel, x);
    } else {
      substitute_forward<Wide>(factors, panel, x);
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
      substitute_backward<Narrow>(factors, panel, x, pipeline);
    } else {
      substitute_backward<Wide>(factors, panel, x, pipeline);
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
