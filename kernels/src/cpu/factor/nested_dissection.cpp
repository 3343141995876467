// Nested dissection (George 1973) eliminates the two sides of a separator before the separator.
// METIS (Karypis and Kumar 1998) finds each one. Its own dissection cannot be stopped, and replaces
// the handlers of two signals, so the recursion is here.

#include "cpu/factor/ordering.hpp"

#if STICTION_HAS_METIS

#include <metis.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <new>
#include <numeric>
#include <span>

namespace stiction::kernels::cpu::factor {
namespace {

// One separator of so many blocks takes up to 0.2 s, and cannot be broken off.
constexpr int kMostBlocks = 400'000;
// Minimum degree orders so few nodes as well, and sooner.
constexpr int kMostNodesOfLeaf = 64;
// METIS keeps every coarser graph. It takes about 7 on a grid, and 13 on a random graph.
constexpr std::size_t kIndicesPerBlock = 16;

/// METIS seeds the C library's generator, and draws from it. While this lives, that has a state of
/// its own, so the program's sequence goes on afterwards, and other orderings wait their turn.
class BorrowedGenerator {
 public:
  BorrowedGenerator() : lock_(mutex()), programs_(initstate(1, state_.data(), state_.size())) {}
  BorrowedGenerator(const BorrowedGenerator&) = delete;
  BorrowedGenerator& operator=(const BorrowedGenerator&) = delete;
  ~BorrowedGenerator() { setstate(programs_); }

 private:
  static std::mutex& mutex() {
    static std::mutex one;
    return one;
  }

  std::scoped_lock<std::mutex> lock_;
  alignas(int) std::array<char, 128> state_{};
  char* programs_;
};

class Dissection {
 public:
  Dissection(const BlockGraph& graph, Poller& poller)
      : graph_(graph), poller_(poller), places_(graph.nodes(), kOutside) {}

  /// Puts some of the graph's nodes, which ascend, in their order of elimination.
  void order(std::span<int> nodes) {  // NOLINT(misc-no-recursion): the sides shrink geometrically.
    const BlockGraph part = subgraph(nodes);
    if (poller_.stops_after(kStepsPerBlock * part.blocks())) return;
    const bool is_leaf = part.nodes() <= kMostNodesOfLeaf || part.blocks() == part.nodes();
    if (!is_leaf) find_separator(part);
    const auto first = is_leaf ? 0 : std::ranges::count(sides_, 0);
    const auto second = is_leaf ? 0 : std::ranges::count(sides_, 1);
    if (first == 0 || second == 0) return permute(nodes, minimum_degree_order(part, poller_));

    std::vector<int> by_side(nodes.size());
    std::iota(by_side.begin(), by_side.end(), 0);
    std::ranges::stable_sort(by_side, {}, [this](int place) { return sides_[place]; });
    permute(nodes, std::move(by_side));
    order(nodes.first(first));
    order(nodes.subspan(first, second));
  }

 private:
  static constexpr int kOutside = -1;
  static constexpr std::int64_t kStepsPerBlock = 100;

  static void permute(std::span<int> nodes, std::vector<int> places) {
    for (int& place : places) place = nodes[place];
    std::ranges::copy(places, nodes.begin());
  }

  /// It is valid until the next call.
  BlockGraph subgraph(std::span<const int> nodes) {
    for (int place = 0; place < std::ssize(nodes); ++place) places_[nodes[place]] = place;
    widths_.clear();
    starts_.assign(1, 0);
    neighbours_.clear();
    for (const int node : nodes) {
      for (const int other : graph_.neighbours_of(node)) {
        if (places_[other] != kOutside) neighbours_.push_back(places_[other]);
      }
      widths_.push_back(graph_.widths[node]);
      starts_.push_back(static_cast<int>(neighbours_.size()));
    }
    for (const int node : nodes) places_[node] = kOutside;
    return {widths_, starts_, neighbours_};
  }

  /// Gives each node the side 0 or 1, or 2 if it is in the separator. On a failure all have 0.
  void find_separator(const BlockGraph& part) {
    std::vector<idx_t> starts{0};
    std::vector<idx_t> others;
    std::vector<idx_t> weights;
    for (int node = 0; node < part.nodes(); ++node) {
      std::ranges::remove_copy(part.neighbours_of(node), std::back_inserter(others), node);
      starts.push_back(static_cast<idx_t>(others.size()));
      weights.push_back(std::max(part.widths[node], 1));
    }
    sides_.assign(part.nodes(), 0);
    // METIS aborts if it runs out of memory, so this throws first.
    ::operator delete(::operator new(kIndicesPerBlock * sizeof(idx_t) * part.blocks()));
    idx_t nodes = part.nodes();
    idx_t size = 0;
    const BorrowedGenerator generator;
    METIS_ComputeVertexSeparator(&nodes, starts.data(), others.data(), weights.data(), nullptr,
                                 &size, sides_.data());
  }

  const BlockGraph& graph_;
  Poller& poller_;
  /// Of each node, in the subgraph that is being made.
  std::vector<int> places_;
  std::vector<int> widths_;
  std::vector<int> starts_;
  std::vector<int> neighbours_;
  std::vector<idx_t> sides_;
};

}  // namespace

std::optional<std::vector<int>> nested_dissection_order(const BlockGraph& graph, Poller& poller) {
  if (graph.blocks() > kMostBlocks) return std::nullopt;
  std::vector<int> order(graph.nodes());
  std::iota(order.begin(), order.end(), 0);
  Dissection(graph, poller).order(order);
  return order;
}

}  // namespace stiction::kernels::cpu::factor

#else

std::optional<std::vector<int>> stiction::kernels::cpu::factor::nested_dissection_order(
    const BlockGraph& /*graph*/, Poller& /*poller*/) {
  return std::nullopt;
}

#endif
