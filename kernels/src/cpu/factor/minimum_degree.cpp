// Eigen finds the approximate minimum degree order of Amestoy, Davis and Duff (1996).

#include <Eigen/OrderingMethods>
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <exception>
#include <limits>
#include <numeric>

#include "cpu/factor/ordering.hpp"

namespace stiction::kernels::cpu::factor {
namespace {

// A set of this many nodes is one word.
constexpr int kMostTinyNodes = 64;
// No order saves much of a matrix this full.
constexpr double kFullShare = 0.75;

struct OrderingStopped : std::exception {};

thread_local Poller* ordering_poller = nullptr;

}  // namespace
}  // namespace stiction::kernels::cpu::factor

// Eigen offers no way to stop its ordering, which can take minutes, and a thread left to finish it
// would outlive the solve. But it calls this helper twice for each pivot, and frees its memory when
// an exception passes. The helper's own job is to restart the marks before they overflow.
template <>
int Eigen::internal::cs_wclear<int>(int mark, int lemax, int* w, int n) {
  namespace factor = stiction::kernels::cpu::factor;
  // A pivot visits the lists of up to `lemax` nodes, which are about as long.
  if (factor::ordering_poller->stops_after(std::int64_t{lemax + 8} * (lemax + 8))) {
    throw factor::OrderingStopped();
  }
  constexpr int kFirstMark = 2;
  if (mark >= kFirstMark && mark <= std::numeric_limits<int>::max() - lemax - n) return mark;
  std::replace_if(
      w, w + n, [](int old) { return old != 0; }, 1);
  return kFirstMark;
}

namespace stiction::kernels::cpu::factor {
namespace {

/// The exact method of Tinney and Walker (1967), on sets of bits.
void order_tiny_graph(const BlockGraph& graph, std::vector<int>& order) {
  std::array<std::uint64_t, kMostTinyNodes> adjacent{};
  std::array<int, kMostTinyNodes> degrees{};
  for (int node = 0; node < graph.nodes(); ++node) {
    for (const int other : graph.neighbours_of(node)) adjacent[node] |= std::uint64_t{1} << other;
    degrees[node] = graph.degree(node);
  }
  for (auto next = order.begin(); next != order.end(); ++next) {
    const auto least =
        std::min_element(next, order.end(), [&](int a, int b) { return degrees[a] < degrees[b]; });
    std::rotate(next, least, least + 1);
    const std::uint64_t clique = adjacent[*next];
    const std::uint64_t others = ~(std::uint64_t{1} << *next);
    for (std::uint64_t left = clique & others; left != 0; left &= left - 1) {
      const int node = std::countr_zero(left);
      adjacent[node] = (adjacent[node] | clique) & others;
      degrees[node] = std::popcount(adjacent[node]);
    }
  }
}

void order_with_eigen(const BlockGraph& graph, Poller& poller, std::vector<int>& order) {
  // The values are never read, so they are as small as can be.
  Eigen::SparseMatrix<signed char> pattern(graph.nodes(), graph.nodes());
  // With the room that the method will ask for.
  pattern.resizeNonZeros(graph.blocks() + graph.blocks() / 5 + 2 * graph.nodes());
  std::copy_n(graph.starts.begin(), graph.nodes() + 1, pattern.outerIndexPtr());
  for (int node = 0; node < graph.nodes(); ++node) {
    if (poller.stops_after(graph.degree(node))) return;
    std::ranges::copy(graph.neighbours_of(node), pattern.innerIndexPtr() + graph.starts[node]);
  }
  Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, int> permutation;
  ordering_poller = &poller;
  try {
    Eigen::internal::minimum_degree_ordering(pattern, permutation);
    std::copy_n(permutation.indices().data(), graph.nodes(), order.begin());
  } catch (const OrderingStopped&) {
    order.clear();
  }
  ordering_poller = nullptr;
}

}  // namespace

std::vector<int> minimum_degree_order(const BlockGraph& graph, Poller& poller) {
  std::vector<int> order(graph.nodes());
  std::iota(order.begin(), order.end(), 0);
  if (graph.nodes() <= kMostTinyNodes) {
    order_tiny_graph(graph, order);
  } else if (graph.blocks() < kFullShare * graph.nodes() * graph.nodes()) {
    order_with_eigen(graph, poller, order);
  }
  return order;
}

}  // namespace stiction::kernels::cpu::factor
