#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "exec/thread_team.hpp"
#include "step/problem.hpp"

namespace stiction::step {

/// With fewer constraints, groups or bodies, a thread costs more to wake than it saves.
inline constexpr int kItemsPerThread = 2048;
inline constexpr int kGroupsPerThread = kItemsPerThread / 4;
inline constexpr int kBodiesPerThread = kItemsPerThread / 4;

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

/// Calls `work(task)` for a list of pointers. `effort` is what it spends on each of a task's
/// constraints, in passes over it.
template <class Tasks, class Work>
void for_each_task(const Tasks& tasks, int most_threads, const Work& work, int effort = 1) {
  const auto count = static_cast<int>(tasks.size());
  double passes = 1;
  for (const auto* task : tasks) passes += 1.0 * effort * task->constraints();
  const double tasks_per_thread = std::min(kItemsPerThread / passes, 1.0) * count;
  for_each_index(
      count, most_threads, [&](int index) { work(*tasks[index]); },
      std::max(static_cast<int>(tasks_per_thread), 1));
}

/// The same for islands. Those with threads of their own go first, one at a time.
template <class Work>
void for_each_island(std::span<Island* const> islands, int most_threads, const Work& work) {
  for (Island* island : islands) {
    if (island->threads > 1) work(*island);
  }
  for_each_task(islands, most_threads, [&](Island& island) {
    if (island.threads == 1) work(island);
  });
}

/// Calls `add(value, index)` on the island's threads, and merges the values in an order that does
/// not depend on their number. `add` must not throw.
template <class Value, class Add>
Value reduce(const Island& island, Slice indices, const Add& add) {
  Value all;
  kernels::cpu::ThreadTeam team;
  team.assemble(island.threads, [&] {
    all = team.accumulate<Value>(indices.count,
                                 [&](Value& value, int k) { add(value, indices.first + k); });
  });
  return all;
}

/// The same with `add(value, group)`.
template <class Value, class Add>
Value reduce_groups(Problem& problem, const Island& island, const Add& add) {
  return reduce<Value>(island, island.groups, [&](Value& value, int index) {
    add(value, problem.groups[problem.groups_by_island[index]]);
  });
}

/// The same with `add(value, body)`.
template <class Value, class Add>
Value reduce_bodies(Problem& problem, const Island& island, const Add& add) {
  return reduce<Value>(island, island.span.bodies,
                       [&](Value& value, int index) { add(value, problem.bodies[index]); });
}

/// Calls `visit(body)` on the island's threads, in any order. It must not throw.
template <class Visit>
void visit_bodies(Problem& problem, const Island& island, const Visit& visit) {
  reduce_bodies<kernels::Nothing>(problem, island,
                                  [&](kernels::Nothing& /*none*/, Body& body) { visit(body); });
}

/// Calls `visit(group)` on the island's threads, in any order. It must not throw.
template <class Visit>
void visit_groups(Problem& problem, const Island& island, const Visit& visit) {
  reduce_groups<kernels::Nothing>(problem, island,
                                  [&](kernels::Nothing& /*none*/, Group& group) { visit(group); });
}

}  // namespace stiction::step
