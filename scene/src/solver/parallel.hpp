#pragma once

#include <algorithm>
#include <atomic>

#include "exec/thread_team.hpp"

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
  const int grain = (items_per_thread + 3) / 4;
  std::atomic<int> next = 0;
  const auto take_items = [&](int /*member*/) {
    for (int first = next.fetch_add(grain); first < count; first = next.fetch_add(grain)) {
      for (int index = first; index < std::min(first + grain, count); ++index) work(index);
    }
  };
  kernels::cpu::ThreadTeam team;
  team.assemble(threads, [&] { team.share(take_items); });
}

}  // namespace stiction::solver
