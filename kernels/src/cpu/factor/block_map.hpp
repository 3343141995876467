#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cpu/factor/buffer.hpp"
#include "cpu/factor/plan.hpp"

namespace stiction::kernels::cpu::factor {

/// Where the caller's values go in the panels.
class BlockMap {
 public:
  /// Lists the blocks by column, and tells each panel its own. The graph may lack edges that the
  /// plan has, and then nothing is allocated. It means nothing if the poller stops.
  void find(const BlockGraph& graph, Plan& plan, Poller& poller);

  [[nodiscard]] std::span<const Block> blocks_of(const Panel& panel) const {
    return {blocks_.data() + panel.first_block, blocks_.data() + panel.last_block};
  }

 private:
  Buffer<Block> blocks_;
  /// Each node's next free entry of `blocks_`, and the next of its values to be met as a mirror.
  struct Cursor {
    int block = 0;
    std::int64_t mirror = 0;
  };
  std::vector<Cursor> cursors_;
};

}  // namespace stiction::kernels::cpu::factor
