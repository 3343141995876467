#pragma once

// Values that one block hands to others while a kernel runs.

#include <array>
#include <bit>
#include <cstdint>
#include <cuda/atomic>

namespace stiction::kernels::cuda {

template <class T>
__device__ __forceinline__ T load_relaxed(T& word) {
  return ::cuda::atomic_ref<T, ::cuda::thread_scope_device>(word).load(
      ::cuda::memory_order_relaxed);
}

template <class T>
__device__ __forceinline__ void store_relaxed(T& word, T value) {
  ::cuda::atomic_ref<T, ::cuda::thread_scope_device>(word).store(value,
                                                                 ::cuda::memory_order_relaxed);
}

template <class T>
struct Letter {
  T value;
  bool current;  // whether it had the tag that was asked for
};

/// Each 32 bits of the value share one atomic word with a tag that says which version they are. A
/// reader who sees the tag has the value, so a hand-off needs no fence and no second round trip.
template <class T>
class Mailbox {
 public:
  __device__ void post(T value, std::uint32_t tag) {
    const auto parts = std::bit_cast<Parts>(value);
#pragma unroll
    for (int i = 0; i < kWords; ++i) store_relaxed(words_[i], std::uint64_t{tag} << 32 | parts[i]);
  }

  __device__ Letter<T> read(std::uint32_t tag) {
    Parts parts;
    bool current = true;
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      const std::uint64_t word = load_relaxed(words_[i]);
      parts[i] = static_cast<std::uint32_t>(word);
      current &= static_cast<std::uint32_t>(word >> 32) == tag;
    }
    return {std::bit_cast<T>(parts), current};
  }

 private:
  static constexpr int kWords = sizeof(T) / sizeof(std::uint32_t);
  using Parts = std::array<std::uint32_t, kWords>;

  std::array<std::uint64_t, kWords> words_;
};

/// Bounds a spin wait.
class Patience {
 public:
  /// Call once in each spin.
  __device__ bool exhausted() {
    if (++spins_ % kSpinsPerLook != 0) return false;
    std::uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    if (spins_ == kSpinsPerLook) start_ = now;
    return now - start_ > kNanoseconds;
  }

 private:
  static constexpr std::uint32_t kSpinsPerLook = 4096;
  // A real wait takes milliseconds at most. This leaves room for debuggers and for time-slicing.
  static constexpr std::uint64_t kNanoseconds = 20'000'000'000;

  std::uint32_t spins_ = 0;
  std::uint64_t start_ = 0;
};

}  // namespace stiction::kernels::cuda
