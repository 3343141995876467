#pragma once

#include "messages.hpp"
#include "policy/placement.hpp"
#include "staging.hpp"
#include "stiction/kernels/internal/dense.hpp"
#include "stiction/lcp/problem.hpp"

namespace stiction {

/// A batch and its impulses, with sizes that are known to agree. Worlds and values are checked
/// where they lie, by the back end.
template <class T>
struct DenseBatchInput {
  using Form = kernels::DenseProblem<T>;

  /// Throws InputError for sizes that do not agree.
  DenseBatchInput(const DenseBatch<T>& given, VectorView<T> warm_start)
      : batch(given), impulses(warm_start) {
    const std::size_t rows = batch.q.size();
    require_at_most("worlds", batch.worlds.size(), kMaxBatchElements);
    require_at_most("q", rows, kMaxBatchElements);
    require_size("worlds", batch.worlds, batch.worlds.size(), "worlds");
    require_size("matrices", batch.matrices, batch.matrices.size(), "entries");
    require_size("q", batch.q, rows, "rows");
    require_size("impulses", impulses, rows, "rows");
    if (!batch.mu.empty()) expect_friction();
    if (!(batch.lower.empty() && batch.upper.empty() && batch.scaled_by.empty())) expect_bounds();
  }

  [[nodiscard]] policy::Shape shape() const {
    return {.rows = batch.q.size(),
            .worlds = std::max<std::size_t>(batch.worlds.size(), 1),
            .touches_device = any_on_device(batch.worlds, batch.matrices, batch.q, batch.lower,
                                            batch.upper, batch.scaled_by, batch.mu, impulses)};
  }

  /// Without its impulses.
  [[nodiscard]] Form form(Staging& staging) const {
    const auto rows = static_cast<int>(batch.q.size());
    return {.law = law,
            .layout = batch.layout,
            .rows = rows,
            .matrix = staging.read(batch.matrices),
            .q = staging.read(batch.q),
            .lower = staging.read(batch.lower),
            .upper = staging.read(batch.upper),
            .scaled_by = staging.read(batch.scaled_by),
            .mu = staging.read(batch.mu),
            .batch = {.worlds = staging.read(batch.worlds),
                      .count = static_cast<int>(batch.worlds.size()),
                      .rows = rows,
                      .entries = static_cast<std::int64_t>(batch.matrices.size()),
                      .grain = law == kernels::Law::coulomb ? 3 : 1}};
  }

  DenseBatch<T> batch;
  VectorView<T> impulses;
  kernels::Law law = kernels::Law::unilateral;

 private:
  void expect_friction() {
    law = kernels::Law::coulomb;
    require_size("q", batch.q, 3 * batch.mu.size(), "rows: three for each entry of mu");
    require_size("mu", batch.mu, batch.mu.size(), "contacts");
  }

  void expect_bounds() {
    if (law == kernels::Law::coulomb) throw InputError("a batch has either mu or bounds, not both");
    law = kernels::Law::bounded;
    require_size("lower", batch.lower, batch.q.size(), "rows");
    require_size("upper", batch.upper, batch.q.size(), "rows");
    if (!batch.scaled_by.empty()) {
      require_size("scaled_by", batch.scaled_by, batch.q.size(), "rows");
    }
  }
};

}  // namespace stiction
