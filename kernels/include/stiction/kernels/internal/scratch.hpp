#pragma once

#include <cassert>
#include <cstddef>
#include <memory>
#include <span>

namespace stiction::kernels {

/// Borrowed host memory, from which arrays are taken in turn. A function gets it by value, so what
/// it takes is free again when it returns.
class Scratch {
 public:
  /// Each array begins at a multiple of this, as the memory must.
  static constexpr std::size_t kAlignment = alignof(std::max_align_t);

  Scratch() = default;
  Scratch(std::byte* data, std::size_t bytes) : free_(data, bytes - bytes % kAlignment) {}

  template <class T>
  [[nodiscard]] std::size_t room_for() const {
    return free_.size() / sizeof(T);
  }

  /// There must be room.
  template <class T>
  std::span<T> take(std::size_t count, const T& value = {}) {
    assert(count <= room_for<T>());
    T* array = reinterpret_cast<T*>(free_.data());
    std::uninitialized_fill_n(array, count, value);
    free_ = free_.subspan((count * sizeof(T) + kAlignment - 1) / kAlignment * kAlignment);
    return {array, count};
  }

 private:
  std::span<std::byte> free_;
};

}  // namespace stiction::kernels
