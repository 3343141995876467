#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <new>

#include "backends.hpp"

namespace stiction::kernels::cpu::factor {

/// An aligned array whose pages stay untouched until they are used.
template <class T>
class Buffer {
 public:
  /// Growing loses the contents.
  void reserve(std::int64_t count) {
    if (count <= capacity_) return;
    if (count > std::numeric_limits<std::ptrdiff_t>::max() / std::ptrdiff_t{sizeof(T)}) {
      throw std::bad_alloc();
    }
    data_.reset();
    capacity_ = 0;
    data_.reset(static_cast<T*>(allocate(count * sizeof(T))));
    capacity_ = count;
  }

  [[nodiscard]] T* data() const { return data_.get(); }
  [[nodiscard]] std::int64_t capacity() const { return capacity_; }
  T& operator[](std::int64_t index) const { return data()[index]; }

 private:
  struct Release {
    void operator()(T* data) const { release(data); }
  };

  std::unique_ptr<T, Release> data_;
  std::int64_t capacity_ = 0;
};

}  // namespace stiction::kernels::cpu::factor
