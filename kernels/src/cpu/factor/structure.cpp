#include "cpu/factor/structure.hpp"

#include <algorithm>
#include <numeric>

namespace stiction::kernels::cpu::factor {

double Structure::bytes(const Plan& plan) {
  return static_cast<double>(plan.row_starts.back()) * sizeof(int) +
         static_cast<double>(plan.most_updates) * sizeof(Update) +
         static_cast<double>((plan.panels.size() + 1) * sizeof(std::int64_t) +
                             plan.supernodes.list.size() * sizeof(Cursor) +
                             plan.node_positions.size() * sizeof(int));
}

void Structure::reserve(const Plan& plan) {
  rows_.reserve(plan.row_starts.back());
  updates_.reserve(plan.most_updates);
  update_starts_.reserve(std::ssize(plan.panels) + 1);
  cursors_.reserve(std::ssize(plan.supernodes.list));
  supernode_of_.reserve(std::ssize(plan.node_positions));
}

void Structure::find(const BlockGraph& graph, const Plan& plan, Poller& poller) {
  find_rows(graph, plan, poller);
  if (!poller.has_stopped()) find_updates(plan, poller);
}

// A node is a row of each supernode on the paths of the tree from its earlier neighbours up to it.
void Structure::find_rows(const BlockGraph& graph, const Plan& plan, Poller& poller) {
  const auto& [order, list, cost] = plan.supernodes;
  std::fill_n(supernode_of_.data(), graph.nodes(), kNone);
  for (int s = 0, next = 0; s < std::ssize(list); ++s) {
    const int end = plan.node_positions[order[next]] + list[s].width;
    const auto own_rows =
        static_cast<int>(plan.row_starts[s + 1] - plan.row_starts[s]) - list[s].height;
    cursors_[s] = {.end = plan.row_starts[s] + own_rows, .last_node = kNone};
    std::iota(rows_.data() + plan.row_starts[s], rows_.data() + cursors_[s].end, end - own_rows);
    for (; next < list[s].end; ++next) {
      const int node = order[next];
      const int width = graph.widths[node];
      std::int64_t steps = graph.degree(node);
      for (const int neighbour : graph.neighbours_of(node)) {
        int below = supernode_of_[neighbour];
        if (below == kNone) continue;
        for (; below != s && cursors_[below].last_node != node; below = list[below].parent) {
          int* rows = rows_.data() + cursors_[below].end;
          std::iota(rows, rows + width, plan.node_positions[node]);
          cursors_[below] = {.end = cursors_[below].end + width, .last_node = node};
          steps += width;
        }
      }
      supernode_of_[node] = s;
      if (poller.stops_after(steps)) return;
    }
  }
}

void Structure::find_updates(const Plan& plan, Poller& poller) {
  const auto panels = static_cast<int>(plan.panels.size());
  const auto for_each_update = [&](const auto& visit) {
    for (int source = panels - 1; source >= 0; --source) {
      const Panel& panel = plan.panels[source];
      if (poller.stops_after(panel.height + 1)) return;
      const int* rows = rows_below(panel);
      for (int first = 0, last = 0; first < panel.height; first = last) {
        const int target = plan.panel_at[rows[first]];
        const int end = plan.panels[target].first + plan.panels[target].width;
        while (last < panel.height && rows[last] < end) ++last;
        visit(target, Update{source, first, last - first});
      }
    }
  };
  std::int64_t* starts = update_starts_.data();
  std::fill_n(starts, panels + 1, 0);
  for_each_update([&](int target, Update) { ++starts[target]; });
  std::partial_sum(starts, starts + panels + 1, starts);
  for_each_update([&](int target, Update update) { updates_[--starts[target]] = update; });
}

}  // namespace stiction::kernels::cpu::factor
