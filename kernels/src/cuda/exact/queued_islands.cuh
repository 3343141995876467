#pragma once

// The islands of a queued solve on a GPU. Their sizes are known only there, so small blocks with
// small slots try them first, and pass on those that do not fit to fewer and larger ones.

#include "cuda/exact/island_block.cuh"
#include "cuda/method.cuh"

namespace stiction::kernels::cuda {

struct IslandQueue {
  struct Entry {
    int world = 0;
    int root = 0;
  };
  struct Counts {
    int pushed = 0;
    int taken = 0;
  };

  Entry* entries = nullptr;
  Counts* counts = nullptr;

  __device__ void push(const Entry& entry) const { entries[atomicAdd(&counts->pushed, 1)] = entry; }
};

template <class Operator>
__global__ void __launch_bounds__(kMethodThreads)
    list_islands(const __grid_constant__ math::IslandLists<Operator> all,
                 const __grid_constant__ StopCriteria criteria, const Result* results,
                 IslandQueue queue, GridPartials* partials) {
  with_own_world(all, partials, [&](const auto& team, const auto& world, int index) {
    if (!world.list(team, criteria, results[index])) return;
    team.distribute(world.islands.nodes, [&](int root) {
      if (world.lists[root].count > 0) queue.push({index, root});
    });
  });
}

/// Which block takes which island changes no bit. `larger` is null for the last try.
template <class Operator>
__global__ void __launch_bounds__(kMostIslandThreads)
    solve_islands(const __grid_constant__ math::IslandLists<Operator> all, IslandQueue queue,
                  IslandQueue larger, std::byte* slots, std::size_t slot_bytes) {
  using Lists = math::IslandLists<Operator>;
  __shared__ alignas(Lists) std::byte storage[sizeof(Lists)];
  __shared__ int taken;
  auto& world = reinterpret_cast<Lists&>(storage);
  while (true) {
    if (threadIdx.x == 0) {
      taken = atomicAdd(&queue.counts->taken, 1);
      if (taken < queue.counts->pushed) world = all.world(queue.entries[taken].world);
    }
    __syncthreads();
    if (taken >= queue.counts->pushed) return;
    const IslandQueue::Entry entry = queue.entries[taken];
    const bool fits =
        solve_island(world, entry.root, {slots + blockIdx.x * slot_bytes, slot_bytes});
    if (!fits && threadIdx.x == 0)
      larger.counts != nullptr ? larger.push(entry) : world.outcome->pass_on();
    __syncthreads();
  }
}

template <class Operator>
class IslandsByBlocks final : public QueuedIslands<typename Operator::Form> {
  using Form = typename Operator::Form;

 public:
  explicit IslandsByBlocks(const Device& device)
      : arena_(device), multiprocessors_(attribute(device, cudaDevAttrMultiProcessorCount)) {}

  void enqueue(const Form& form, const StopCriteria& criteria, Result* results) override {
    const Device& device = arena_.device();
    const CurrentDevice current(device);
    arena_.rewind();
    const auto all =
        math::IslandLists<Operator>::allocate(arena_, Operator::allocate(arena_, form));
    const int most_islands = std::max(std::min(all.op.nodes(), all.op.constraints()), 1);
    const int small_blocks = std::min(most_islands, kSmallPerMultiprocessor * multiprocessors_);
    const int large_blocks = std::max(small_blocks / kSmallPerLarge, 1);
    auto* const slots =
        arena_.take<std::byte>(std::max(small_blocks, +kSmallPerLarge) * kSmallSlot);
    auto* const counts = arena_.take<IslandQueue::Counts>(2);
    const IslandQueue first{arena_.take<IslandQueue::Entry>(most_islands), counts};
    const IslandQueue second{arena_.take<IslandQueue::Entry>(most_islands), counts + 1};
    auto* const partials = arena_.take<GridPartials>(multiprocessors_);

    enqueue_fill(device, counts, 0, 2 * sizeof(IslandQueue::Counts));
    if constexpr (requires { all.op.earlier; }) scan_reaches(device, form, all.op.earlier);
    launch(device, grid_of_worlds(all.op, multiprocessors_), list_islands<Operator>, all, criteria,
           results, first, partials);
    launch(device, {small_blocks, kSmallThreads}, solve_islands<Operator>, all, first, second,
           slots, kSmallSlot);
    launch(device, {large_blocks, kMostIslandThreads}, solve_islands<Operator>, all, second, {},
           slots, kSmallPerLarge * kSmallSlot);
    add_outcomes(device, all.outcome, all.op.worlds(), criteria.method, results);
  }

 private:
  // The methods use all the registers that a thread can have, so this many blocks fill a
  // multiprocessor. A small slot holds a stack of ten boxes.
  static constexpr int kSmallThreads = 64;
  static constexpr int kSmallPerMultiprocessor = 4;
  static constexpr std::size_t kSmallSlot = 128 << 10;
  static constexpr int kSmallPerLarge = 8;

  Arena arena_;
  int multiprocessors_;
};

}  // namespace stiction::kernels::cuda
