#pragma once

#include <algorithm>

namespace stiction::solver {

/// With fewer bodies or manifolds, a thread costs more to wake than it saves.
inline constexpr int kItemsPerThread = 2048;

/// Calls `work(index)` for each index below `count`. It must not throw.
template <class Work>
void for_each_index(int count, int most_threads, const Work& work) {
  const int threads = std::min(count / kItemsPerThread, most_threads);
  if (threads <= 1) {
    for (int index = 0; index < count; ++index) work(index);
    return;
  }
#pragma omp parallel for num_threads(threads) schedule(dynamic, kItemsPerThread / 4)
  for (int index = 0; index < count; ++index) work(index);
}

}  // namespace stiction::solver
