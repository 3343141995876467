#pragma once

#include <bit>
#include <vector>

#include "step/problem.hpp"

namespace stiction::step {

/// Finds groups by their keys. It probes linearly in one array, so a step allocates nothing.
class KeyTable {
 public:
  void clear(std::size_t most_keys) { slots_.assign(std::bit_ceil(2 * most_keys + 2), kEmpty); }

  /// The first index under this key that `matches`, or -1.
  template <class Matches>
  [[nodiscard]] int find(const Key& key, const Matches& matches) const {
    return slots_.empty() ? kEmpty : slots_[probe(key, matches)];
  }

  /// The same, but it enters and returns `fresh` if there is none.
  template <class Matches>
  int find_or_add(const Key& key, const Matches& matches, int fresh) {
    int& slot = slots_[probe(key, matches)];
    if (slot == kEmpty) slot = fresh;
    return slot;
  }

 private:
  static constexpr int kEmpty = -1;

  template <class Matches>
  [[nodiscard]] std::size_t probe(const Key& key, const Matches& matches) const {
    std::size_t at = key.hash() & (slots_.size() - 1);
    while (slots_[at] != kEmpty && !matches(slots_[at])) at = (at + 1) & (slots_.size() - 1);
    return at;
  }

  std::vector<int> slots_;
};

}  // namespace stiction::step
