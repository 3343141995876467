#pragma once

#include <numeric>
#include <vector>

#include "exec/atomic.hpp"

namespace stiction::kernels {

/// Threads. A larger team hooks before it unites.
inline constexpr int kMostUncontended = 64;

/// Disjoint sets that any number of threads may join at once, as in Jaiganesh and Burtscher's
/// ECL-CC (2018). A set goes by its least node, so the order of the joins changes nothing.
struct UnionFind {
  /// Each node starts as its own parent.
  int* parents = nullptr;

  /// Makes `count` sets of one node each, in storage on the host.
  static UnionFind apart(std::vector<int>& storage, std::size_t count) {
    storage.resize(count);
    std::iota(storage.begin(), storage.end(), 0);
    return {storage.data()};
  }

  /// It halves the path on the way.
  [[nodiscard]] STICTION_HD int find(int node) const {
    for (int parent = load_relaxed(parents[node]); parent != node;) {
      const int next = load_relaxed(parents[parent]);
      if (next == parent) return parent;
      store_relaxed(parents[node], next);
      node = next;
      parent = load_relaxed(parents[node]);
    }
    return node;
  }

  STICTION_HD void unite(int a, int b) const {
    for (a = find(a), b = find(b); a != b; a = find(a), b = find(b)) {
      const int high = a > b ? a : b;
      b = a > b ? b : a;
      a = fetch_store_if(parents[high], high, b);
      if (a == high) return;
    }
  }

  /// Offers the higher of two nodes the lower as its parent, before any other joins. Thousands of
  /// threads do that without retrying, and once they have flattened, few joins are left to contend.
  STICTION_HD void hook(int a, int b) const { lower_to(parents[a > b ? a : b], a > b ? b : a); }

  /// Makes a node's root its parent, while other threads do nothing but the same for any. Each
  /// step is published, so that a long path takes logarithmic time.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  STICTION_HD int flatten(int node) const {
    int root = load_relaxed(parents[node]);
    for (int next = load_relaxed(parents[root]); next != root; next = load_relaxed(parents[root])) {
      root = next;
      store_relaxed(parents[node], root);
    }
    return root;
  }
};

}  // namespace stiction::kernels
