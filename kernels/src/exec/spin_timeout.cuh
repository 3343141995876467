#pragma once

#include <cstdint>

namespace stiction::kernels::cuda {

/// Bounds a spin wait.
class SpinTimeout {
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
