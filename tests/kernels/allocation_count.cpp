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

#ifdef _WIN32
void* allocate(std::size_t bytes, std::size_t boundary) { return _aligned_malloc(bytes, boundary); }
void release(void* data) { _aligned_free(data); }

// The block's start is kept in the word before the aligned bytes.
std::size_t size_of(void* data) {
  return data == nullptr ? 0 : _msize(static_cast<void**>(data)[-1]);
}
#else
void* allocate(std::size_t bytes, std::size_t boundary) {
  void* data = nullptr;
  return posix_memalign(&data, boundary, bytes) == 0 ? data : nullptr;
}

void release(void* data) { std::free(data); }
std::size_t size_of(void* data) { return malloc_usable_size(data); }
#endif

void* counted(void* data) {
  ++allocations;
  const std::int64_t held = held_bytes += static_cast<std::int64_t>(size_of(data));
  std::int64_t most = most_held_bytes;
  while (most < held && !most_held_bytes.compare_exchange_weak(most, held)) {
  }
  return data;
}

void free_counted(void* data) {
  held_bytes -= static_cast<std::int64_t>(size_of(data));
  release(data);
}

}  // namespace

std::int64_t stiction::testing::allocation_count() { return allocations; }

stiction::testing::PeakBytes::PeakBytes() : held_before_(most_held_bytes = held_bytes.load()) {}

std::int64_t stiction::testing::PeakBytes::bytes() const { return most_held_bytes - held_before_; }

// Fresh memory is filled with NaN, so that reading it before writing it shows.
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  void* data = allocate(bytes, std::max(static_cast<std::size_t>(alignment), sizeof(void*)));
  if (data == nullptr) throw std::bad_alloc();
  return std::memset(counted(data), 0xFF, bytes);
}

void* operator new(std::size_t bytes) {
  return operator new (bytes, std::align_val_t{__STDCPP_DEFAULT_NEW_ALIGNMENT__});
}

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return counted(allocate(bytes, __STDCPP_DEFAULT_NEW_ALIGNMENT__));
}

void operator delete(void* data) noexcept { free_counted(data); }
void operator delete(void* data, std::size_t /*bytes*/) noexcept { free_counted(data); }
void operator delete(void* data, std::align_val_t /*alignment*/) noexcept { free_counted(data); }
void operator delete(void* data, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  free_counted(data);
}
