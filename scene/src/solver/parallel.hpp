#pragma once

#include <algorithm>
#include <cfenv>

namespace stiction::solver {

/// With fewer bodies or manifolds, a thread costs more to wake than it saves.
inline constexpr int kItemsPerThread = 2048;

/// Calls `work(index)` for each index below `count`. It must not throw.
template <class Work>
void for_each_index(int count, int most_threads, const Work& work,
                    int items_per_thread = kItemsPerThread) {
  const int threads = std::min(count / items_per_thread, most_threads);
  if (threads <= 1) {
    for (int index = 0; index < count; ++index) work(index);
    return;
  }
  // Helpers must round and flush denormals as the caller does, or the bits would depend on them.
  std::fenv_t callers;
  std::fegetenv(&callers);
#pragma omp parallel num_threads(threads)
  {
    std::fenv_t own;
    std::fegetenv(&own);
    std::fesetenv(&callers);
#pragma omp for schedule(dynamic, (items_per_thread + 3) / 4) nowait
    for (int index = 0; index < count; ++index) work(index);
    std::fesetenv(&own);
  }
}

}  // namespace stiction::solver
