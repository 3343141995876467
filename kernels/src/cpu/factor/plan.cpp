// Small subtrees are tasks, after Geist and Ng (1989). Above them each panel is a task, and they
// overlap in a pipeline, as in Demmel, Gilbert and Li (1999).

#include "cpu/factor/plan.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

namespace stiction::kernels::cpu::factor {
namespace {

// Narrower panels shorten the critical path, and wider ones read the factors less often.
constexpr int kUsualPanel = kWidestPanel / 2;
constexpr int kLeastRowsForWidestPanel = 2400;

// No subtree that is one task has more than this share of the work.
constexpr double kSubtreeShare = 1.0 / 256;
// In multiplications: some microseconds for a task, and some tens for a thread.
constexpr double kLeastTaskCost = 1e5;
constexpr double kLeastThreadCost = 1e6;
constexpr double kLeastValuesPerSolvingThread = 1e5;
// The tree is wider at its leaves than on average.
constexpr double kSpareThreads = 1.5;
constexpr double kMostUsefulThreads = 1024;

/// A panel in the tree of panels, which is in postorder.
struct Branch {
  Panel panel{};
  int parent = kNone;
  int ancestors = 0;
  double cost = 0;
  double subtree_cost = 0;
  /// When it could be done, given any number of threads.
  double finish = 0;
};

int panel_width(const Supernode& supernode) {
  const bool is_tall = supernode.width + supernode.height >= kLeastRowsForWidestPanel;
  return std::min(supernode.width, is_tall ? kWidestPanel : kUsualPanel);
}

/// Cuts the supernodes into panels, and gives each row its position.
std::vector<Branch> cut_into_panels(const BlockGraph& graph, Plan& plan) {
  const auto& [order, list, cost] = plan.supernodes;
  std::vector<Branch> branches;
  branches.reserve(list.size());
  std::vector<int> first_branches(list.size() + 1);
  plan.node_positions.assign(graph.nodes(), kNone);
  plan.row_starts.assign(list.size() + 1, 0);
  int position = 0;
  for (int s = 0, next = 0; s < std::ssize(list); ++s) {
    const Supernode& supernode = list[s];
    if (supernode.width > kWidestNarrow) position = round_to_grain(position);
    for (int at = position; next < supernode.end; at += graph.widths[order[next++]]) {
      plan.node_positions[order[next]] = at;
    }
    const int step = panel_width(supernode);
    plan.row_starts[s + 1] = plan.row_starts[s] + supernode.width - step + supernode.height;
    for (int left = supernode.width; left > 0; left -= step) {
      const int width = std::min(step, left);
      const int height = left - width + supernode.height;
      branches.push_back({.panel = {.first = position,
                                    .width = width,
                                    .stride = stride_of(width),
                                    .height = height,
                                    .rows = plan.row_starts[s + 1] - height},
                          .parent = static_cast<int>(branches.size()) + 1,
                          .cost = factoring_cost(width, height)});
      position += stride_of(width);
    }
    first_branches[s + 1] = static_cast<int>(branches.size());
  }
  for (int s = 0; s < std::ssize(list); ++s) {
    const int parent = list[s].parent;
    branches[first_branches[s + 1] - 1].parent = parent == kNone ? kNone : first_branches[parent];
  }
  plan.panel_at.assign(position, kNone);
  plan.row_positions.resize(std::reduce(graph.widths.begin(), graph.widths.end()));
  auto row = plan.row_positions.begin();
  for (int node = 0; node < graph.nodes(); row += graph.widths[node++]) {
    std::iota(row, row + graph.widths[node], plan.node_positions[node]);
  }
  return branches;
}

/// What a panel has left to do once its last child is done: that one's update, and its own pivots.
double critical_cost(const Branch& branch) {
  const Panel& panel = branch.panel;
  const double update = static_cast<double>(panel.size()) * panel.width / Part::most_of(panel);
  return std::min(branch.cost, factoring_cost(panel.width, 0) / 2 + 2 * update);
}

/// The panels of the small subtrees come first. The others follow in the order in which they could
/// be done, so that a panel seldom waits for one update while a later one is ready.
std::vector<int> sequence_of_work(std::span<Branch> branches, double largest_subtree) {
  std::vector<int> sequence;
  sequence.reserve(branches.size());
  std::vector<int> top;
  for (int i = 0; i < std::ssize(branches); ++i) {
    Branch& branch = branches[i];
    branch.subtree_cost += branch.cost;
    const bool is_top = branch.subtree_cost > largest_subtree;
    branch.finish = is_top ? branch.finish + critical_cost(branch) : branch.subtree_cost;
    (is_top ? top : sequence).push_back(i);
    if (branch.parent == kNone) continue;
    Branch& parent = branches[branch.parent];
    parent.subtree_cost += branch.subtree_cost;
    parent.finish = std::max(parent.finish, branch.finish);
  }
  std::ranges::sort(top, {}, [&](int i) { return std::pair(branches[i].finish, i); });
  sequence.insert(sequence.end(), top.begin(), top.end());
  return sequence;
}

int whole_threads(double threads) {
  return static_cast<int>(std::clamp(threads, 1.0, kMostUsefulThreads));
}

}  // namespace

Plan::Plan(const BlockGraph& graph, Supernodes ordered) : supernodes(std::move(ordered)) {
  std::vector<Branch> branches = cut_into_panels(graph, *this);
  double cost = 0;
  for (auto branch = branches.rbegin(); branch != branches.rend(); ++branch) {
    if (branch->parent != kNone) branch->ancestors = branches[branch->parent].ancestors + 1;
    most_updates += std::min(branch->ancestors, branch->panel.height);
    cost += branch->cost;
  }
  const double largest_subtree = std::max(kSubtreeShare * cost, kLeastTaskCost);

  panels.reserve(branches.size());
  task_starts.push_back(0);
  double task_cost = 0;
  double critical_path = 1;
  for (const int i : sequence_of_work(branches, largest_subtree)) {
    const Branch& branch = branches[i];
    std::fill_n(panel_at.begin() + branch.panel.first, branch.panel.width, panels.size());
    Panel& panel = panels.emplace_back(branch.panel);
    panel.values = panel.is_narrow() ? values : round_to_grain(values);
    values = panel.values + panel.size();
    widest = std::max(widest, panel.width);
    entries += panel.width * (panel.height + (panel.width + 1) / 2.0);
    multiplications += multiplications_of(panel.width, panel.height);
    critical_path = std::max(critical_path, branch.finish);

    task_cost += branch.cost;
    const bool ends_subtree =
        branch.parent == kNone || branches[branch.parent].subtree_cost > largest_subtree;
    if ((ends_subtree && task_cost >= kLeastTaskCost) || panels.size() == branches.size()) {
      task_starts.push_back(static_cast<int>(panels.size()));
      task_cost = 0;
      if (branch.subtree_cost <= largest_subtree) subtree_tasks = tasks();
    }
  }
  // With room for the tile that an update fetches ahead.
  values = round_to_grain(values) + kTileRows * round_to_grain(widest);
  factoring_threads =
      whole_threads(std::min(kSpareThreads * cost / critical_path, cost / kLeastThreadCost));
  solving_threads = std::min(
      factoring_threads, whole_threads(static_cast<double>(values) / kLeastValuesPerSolvingThread));
}

}  // namespace stiction::kernels::cpu::factor
