#pragma once

// Hopper's short cut between neighbouring blocks of a cluster: one writes straight into the other's
// shared memory. That takes less than half the time of a hand-off through the L2 cache. On older
// cards, and in a launch without clusters, no block has a neighbour.

#include <array>
#include <bit>
#include <cstdint>

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define STICTION_HAS_CLUSTERS 1
#include <cooperative_groups.h>
#include <cuda/ptx>
#else
#define STICTION_HAS_CLUSTERS 0
#endif

namespace stiction::kernels::cuda {

/// In shared memory. It takes one `Message` at a time from the block before it in the cluster.
template <class Message>
class Inbox {
 public:
  Message message;

#if STICTION_HAS_CLUSTERS
  __device__ static bool receives() { return cluster().block_rank() > 0; }
  __device__ static bool sends() { return cluster().block_rank() + 1 < cluster().num_blocks(); }

  /// Every thread calls open() before the first message and close() after the last.
  __device__ void open() {
    if (threadIdx.x == 0) {
      ::cuda::ptx::mbarrier_init(&arrival_, 1);
      ::cuda::ptx::fence_mbarrier_init(::cuda::ptx::sem_release, ::cuda::ptx::scope_cluster);
    }
    cluster().sync();
  }
  __device__ static void close() { cluster().sync(); }

  /// One thread announces the size of each message, once the one before it has arrived.
  __device__ void expect(std::uint32_t bytes) {
    ::cuda::ptx::mbarrier_arrive_expect_tx(::cuda::ptx::sem_release, ::cuda::ptx::scope_cta,
                                           ::cuda::ptx::space_shared, &arrival_, bytes);
  }

  /// Whether the message of this number, from 0, is whole. May sleep briefly before it says no.
  __device__ bool holds(std::uint32_t number) {
    return ::cuda::ptx::mbarrier_try_wait_parity(&arrival_, number % 2);
  }

  /// Writes `value` to the next block's copy of `part`, which is a part of `message`.
  template <class Part>
  __device__ void send(Part& part, const Part& value) {
    const std::uint32_t to = in_next_block(&part);
    const std::uint32_t arrival = in_next_block(&arrival_);
    const auto words = std::bit_cast<std::array<std::uint32_t, sizeof(Part) / 4>>(value);
    if constexpr (alignof(Part) == 16 && sizeof(Part) == 16) {
      asm volatile(
          "st.async.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%1, %2, %3, %4}, "
          "[%5];" ::"r"(to),
          "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]), "r"(arrival)
          : "memory");
    } else {
#pragma unroll
      for (std::uint32_t i = 0; i < words.size(); ++i) {
        asm volatile(
            "st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];" ::"r"(
                to + 4 * i),
            "r"(words[i]), "r"(arrival)
            : "memory");
      }
    }
  }

 private:
  __device__ static auto cluster() { return cooperative_groups::this_cluster(); }

  __device__ static std::uint32_t in_next_block(const void* own) {
    std::uint32_t address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;"
        : "=r"(address)
        : "r"(static_cast<std::uint32_t>(__cvta_generic_to_shared(own))),
          "r"(cluster().block_rank() + 1));
    return address;
  }

  std::uint64_t arrival_;
#else
  __device__ static bool receives() { return false; }
  __device__ static bool sends() { return false; }
  __device__ void open() {}
  __device__ static void close() {}
  __device__ void expect(std::uint32_t /*bytes*/) {}
  __device__ bool holds(std::uint32_t /*number*/) { return false; }
  template <class Part>
  __device__ void send(Part& /*part*/, const Part& /*value*/) {}
#endif
};

}  // namespace stiction::kernels::cuda
