#include "kernels/allocation_count.hpp"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>

namespace {

std::atomic<std::int64_t> allocations = 0;
std::atomic<std::int64_t> held_bytes = 0;
std::atomic<std::int64_t> most_held_bytes = 0;

void* counted(void* data) {
  ++allocations;
  const std::int64_t held = held_bytes += static_cast<std::int64_t>(malloc_usable_size(data));
  std::int64_t most = most_held_bytes;
  while (most < held && !most_held_bytes.compare_exchange_weak(most, held)) {
  }
  return data;
}

void free_counted(void* data) {
  held_bytes -= static_cast<std::int64_t>(malloc_usable_size(data));
  std::free(data);
}

}  // namespace

std::int64_t stiction::testing::allocation_count() { return allocations; }

stiction::testing::PeakBytes::PeakBytes() : held_before_(most_held_bytes = held_bytes.load()) {}

std::int64_t stiction::testing::PeakBytes::bytes() const { return most_held_bytes - held_before_; }

// Fresh memory is filled with NaN, so that reading it before writing it shows.
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  void* data = nullptr;
  const std::size_t boundary = std::max(static_cast<std::size_t>(alignment), sizeof(void*));
  if (posix_memalign(&data, boundary, bytes) != 0) throw std::bad_alloc();
  return std::memset(counted(data), 0xFF, bytes);
}

void* operator new(std::size_t bytes) {
  return operator new (bytes, std::align_val_t{__STDCPP_DEFAULT_NEW_ALIGNMENT__});
}

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return counted(std::malloc(bytes));
}

void operator delete(void* data) noexcept { free_counted(data); }
void operator delete(void* data, std::size_t /*bytes*/) noexcept { free_counted(data); }
void operator delete(void* data, std::align_val_t /*alignment*/) noexcept { free_counted(data); }
void operator delete(void* data, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  free_counted(data);
}
