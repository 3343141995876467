#pragma once

// Relaxed atomic operations on plain memory, for the threads of either back end.

#include <atomic>
#include <bit>
#include <type_traits>

#include "stiction/kernels/internal/host_device.hpp"

namespace stiction::kernels {

/// For a word of 4 or 8 bytes.
template <class T>
STICTION_HD T load_relaxed(T& word) {
#ifdef __CUDA_ARCH__
  std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long> bits;
  if constexpr (sizeof(T) == 4) {
    asm volatile("ld.relaxed.gpu.b32 %0, [%1];" : "=r"(bits) : "l"(&word) : "memory");
  } else {
    asm volatile("ld.relaxed.gpu.b64 %0, [%1];" : "=l"(bits) : "l"(&word) : "memory");
  }
  return std::bit_cast<T>(bits);
#else
  return std::atomic_ref(word).load(std::memory_order_relaxed);
#endif
}

template <class T>
STICTION_HD void store_relaxed(T& word, T value) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 4) {
    asm volatile("st.relaxed.gpu.b32 [%0], %1;"
                 :
                 : "l"(&word), "r"(std::bit_cast<unsigned>(value))
                 : "memory");
  } else {
    asm volatile("st.relaxed.gpu.b64 [%0], %1;"
                 :
                 : "l"(&word), "l"(std::bit_cast<unsigned long long>(value))
                 : "memory");
  }
#else
  std::atomic_ref(word).store(value, std::memory_order_relaxed);
#endif
}

// These three return the value from before.

STICTION_HD int fetch_add(int& counter, int amount) {
#ifdef __CUDA_ARCH__
  return atomicAdd(&counter, amount);
#else
  return std::atomic_ref(counter).fetch_add(amount, std::memory_order_relaxed);
#endif
}

STICTION_HD int fetch_store(int& place, int value) {
#ifdef __CUDA_ARCH__
  return atomicExch(&place, value);
#else
  return std::atomic_ref(place).exchange(value, std::memory_order_relaxed);
#endif
}

STICTION_HD int fetch_store_if(int& place, int expected, int value) {
#ifdef __CUDA_ARCH__
  return atomicCAS(&place, expected, value);
#else
  std::atomic_ref(place).compare_exchange_strong(expected, value, std::memory_order_relaxed);
  return expected;
#endif
}

STICTION_HD void lower_to(int& least, int value) {
#ifdef __CUDA_ARCH__
  atomicMin(&least, value);
#else
  for (int seen = load_relaxed(least); value < seen;) seen = fetch_store_if(least, seen, value);
#endif
}

/// A floating-point `largest` must not be negative, since such numbers are ordered as their bits
/// are.
template <class T>
STICTION_HD void raise_to(T& largest, T value) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_integral_v<T>) {
    atomicMax(&largest, value);
  } else if (value > load_relaxed(largest)) {
    using Bits = std::conditional_t<sizeof(T) == sizeof(int), int, long long>;
    atomicMax(reinterpret_cast<Bits*>(&largest), std::bit_cast<Bits>(value));
  }
#else
  const std::atomic_ref shared(largest);
  for (T seen = load_relaxed(largest);
       seen < value && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed);) {
  }
#endif
}

}  // namespace stiction::kernels
