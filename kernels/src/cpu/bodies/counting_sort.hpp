#pragma once

#include <numeric>
#include <vector>

namespace stiction::kernels::cpu {

/// A stable sort by keys below `keys`. It leaves in `starts` where each key begins in `to`, and
/// where the last one ends.
template <class Item, class KeyOf>
void counting_sort(const std::vector<Item>& from, std::vector<Item>& to, std::vector<int>& starts,
                   int keys, KeyOf key_of) {
  starts.assign(keys + 1, 0);
  for (const Item& item : from) ++starts[key_of(item)];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  to.resize(from.size());
  for (auto item = from.rbegin(); item != from.rend(); ++item) to[--starts[key_of(*item)]] = *item;
}

}  // namespace stiction::kernels::cpu
