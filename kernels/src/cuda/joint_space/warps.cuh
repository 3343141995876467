#pragma once

// A warp takes one world after another. Which warp takes which changes no bit.
//
// The warps of a block begin their worlds together. They then run much the same instructions at the
// same time, and fetch them once. That gains more than waiting for the slowest loses.

#include "cuda/joint_space/launches.hpp"
#include "cuda/joint_space/warp_team.cuh"
#include "cuda/launch.cuh"
#include "joint_space/world.hpp"

namespace stiction::kernels::cuda {

/// Asks for the start of an array all at once. A world would otherwise wait for line after line.
inline __device__ void prefetch(const Reals& array, int count) {
  constexpr int kMostEntries = 4096;
  array.visit([&](const auto* data) {
    constexpr int kLine = 128 / sizeof(*data);
    WarpTeam::distribute(ceil_div(min(count, kMostEntries), kLine), [&](int line) {
      asm volatile("prefetch.global.L2 [%0];" : : "l"(data + line * kLine));
    });
  });
}

/// The leader calls `select(world, index)`. Then all call `run(world)`, which returns false to pass
/// the world on.
template <class World, class Select, class Run>
__device__ void take_worlds(const WorldQueue& queue, int worlds, const Select& select,
                            const Run& run) {
  extern __shared__ __align__(16) std::byte near_memory[];
  __shared__ alignas(World) std::byte storage[kMostWarpsInBlock * sizeof(World)];
  __shared__ int first_turn;
  static_assert(sizeof(storage) + 16 <= kStaticSharedBytes);
  const int warp = warp_index();
  const auto warps = static_cast<int>(blockDim.x) / kWarpSize;
  auto& world = reinterpret_cast<World*>(storage)[warp];
  const int count = queue.listed == nullptr ? worlds : *queue.listed_count;
  while (true) {
    __syncthreads();
    if (threadIdx.x == 0) first_turn = atomicAdd(queue.taken, warps);
    __syncthreads();
    if (first_turn >= count) return;
    const int turn = first_turn + warp;
    if (turn >= count) continue;
    const int index = queue.listed == nullptr ? turn : queue.listed[turn];
    if (WarpTeam::leads()) {
      select(world, index);
      world.memory = {near_memory + warp * queue.near_bytes, queue.near_bytes,
                      queue.far_memory + (blockIdx.x * warps + warp) * queue.far_bytes,
                      queue.far_bytes};
    }
    WarpTeam::sync();
    const JointForm& own = world.input;
    prefetch(own.given.jacobian, own.rows() * own.freedoms);
    prefetch(own.given.mass, own.freedoms * own.freedoms);
    if (!run(world) && WarpTeam::leads() && queue.passed_on != nullptr) {
      queue.passed_on[atomicAdd(queue.passed_count, 1)] = index;
    }
  }
}

template <class... Forms>
void launch_warps(const Device& device, const WorldQueue& queue,
                  void (*kernel)(WorldQueue, Forms...), const Forms&... forms) {
  grant_shared_memory(device, kernel);
  launch(device,
         {.blocks = queue.blocks,
          .threads = queue.warps * kWarpSize,
          .shared_bytes = queue.warps * queue.near_bytes},
         kernel, queue, forms...);
}

}  // namespace stiction::kernels::cuda
