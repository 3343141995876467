#include "cpu/factor/block_map.hpp"

#include <utility>

namespace stiction::kernels::cpu::factor {

void BlockMap::find(const BlockGraph& graph, Plan& plan, Poller& poller) {
  const std::vector<int>& positions = plan.node_positions;
  blocks_.reserve((std::int64_t{graph.blocks()} + graph.nodes()) / 2);
  cursors_.resize(graph.nodes());

  std::int64_t values = 0;
  for (int node = 0; node < graph.nodes(); ++node) {
    if (poller.stops_after(graph.degree(node))) return;
    Cursor& cursor = cursors_[node] = {.block = 0, .mirror = values};
    for (const int other : graph.neighbours_of(node)) {
      values += std::int64_t{graph.widths[node]} * graph.widths[other];
      cursor.block += positions[other] >= positions[node] ? 1 : 0;
    }
  }

  int listed = 0;
  for (const int node : plan.supernodes.order) {
    const int first = listed;
    listed += std::exchange(cursors_[node].block, first);
    for (int at = positions[node]; at < positions[node] + graph.widths[node];) {
      Panel& panel = plan.panels[plan.panel_at[at]];
      if (at == panel.first) panel.first_block = first;
      panel.last_block = listed;
      at = panel.first + panel.width;
    }
  }

  // Neighbours ascend, so a walk over the rows meets each node's mirror images in its own order.
  values = 0;
  for (int row = 0; row < graph.nodes() && !poller.stops_after(graph.degree(row)); ++row) {
    for (const int column : graph.neighbours_of(row)) {
      const std::int64_t size = std::int64_t{graph.widths[row]} * graph.widths[column];
      Cursor& cursor = cursors_[column];
      if (size > 0 && positions[row] >= positions[column]) {
        blocks_[cursor.block++] = {.values = values,
                                   .mirror = cursor.mirror,
                                   .row = positions[row],
                                   .rows = graph.widths[row],
                                   .column = positions[column],
                                   .columns = graph.widths[column]};
      }
      cursor.mirror += size;
      values += size;
    }
  }
}

}  // namespace stiction::kernels::cpu::factor
