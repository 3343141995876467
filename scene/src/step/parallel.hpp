#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "exec/thread_team.hpp"

namespace stiction::step {

/// With fewer bodies or manifolds, a thread costs more to wake than it saves.
inline constexpr int kItemsPerThread = 2048;

/// Calls `work(index)` for each index below `count`. An exception waits until all have ended.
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
  std::exception_ptr thrown;
  std::once_flag first_to_throw;
  const auto take_items = [&](int /*member*/) {
    try {
      for (int first = next.fetch_add(grain); first < count; first = next.fetch_add(grain)) {
        for (int index = first; index < std::min(first + grain, count); ++index) work(index);
      }
    } catch (...) {
      std::call_once(first_to_throw, [&] { thrown = std::current_exception(); });
    }
  };
  kernels::cpu::ThreadTeam team;
  team.assemble(threads, [&] { team.share(take_items); });
  if (thrown) std::rethrow_exception(thrown);
}

/// Calls `work(island)` for a list of pointers. `effort` is what it spends on a constraint, in
/// passes over it.
template <class Islands, class Work>
void for_each_island(const Islands& islands, int most_threads, const Work& work, int effort = 1) {
  const auto count = static_cast<int>(islands.size());
  double passes = 1;
  for (const auto* island : islands) passes += 1.0 * effort * island->constraints();
  const double islands_per_thread = std::min(kItemsPerThread / passes, 1.0) * count;
  for_each_index(
      count, most_threads, [&](int index) { work(*islands[index]); },
      std::max(static_cast<int>(islands_per_thread), 1));
}

}  // namespace stiction::step
