#pragma once

#include <cstdint>
#include <span>

#include "cpu/factor/buffer.hpp"
#include "cpu/factor/plan.hpp"

namespace stiction::kernels::cpu::factor {

/// The rows of each panel, and the updates that it receives. They can be as many as the factor's
/// entries, so they are listed only once the memory for those has been granted.
class Structure {
 public:
  [[nodiscard]] static double bytes(const Plan& plan);
  void reserve(const Plan& plan);

  /// It allocates nothing, and means nothing if the poller stops.
  void find(const BlockGraph& graph, const Plan& plan, Poller& poller);

  /// They ascend.
  [[nodiscard]] const int* rows_below(const Panel& panel) const {
    return rows_.data() + panel.rows;
  }

  /// In the sequence of their sources.
  [[nodiscard]] std::span<const Update> updates_of(int panel) const {
    return {updates_.data() + update_starts_[panel], updates_.data() + update_starts_[panel + 1]};
  }

 private:
  /// A supernode, while its rows are being listed.
  struct Cursor {
    std::int64_t end;
    int last_node;
  };

  void find_rows(const BlockGraph& graph, const Plan& plan, Poller& poller);
  void find_updates(const Plan& plan, Poller& poller);

  Buffer<int> rows_;
  Buffer<Update> updates_;
  Buffer<std::int64_t> update_starts_;
  Buffer<Cursor> cursors_;
  Buffer<int> supernode_of_;
};

}  // namespace stiction::kernels::cpu::factor
