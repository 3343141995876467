#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/view.hpp"

namespace stiction {
namespace detail {

void* allocate(const Device& device, std::size_t count, std::size_t element_bytes);
void release(const Device& device, void* data) noexcept;

/// Copies in the order of the device's stream, and waits if either side is host memory.
void copy(const Device& device, VectorView<const std::byte> from, VectorView<std::byte> to);

template <class T>
auto as_bytes(VectorView<T> view) {
  using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
  return VectorView<Byte>(reinterpret_cast<Byte*>(view.data()), view.size() * sizeof(T),
                          view.memory());
}

}  // namespace detail

/// An array that lives in its device's memory. It converts to a VectorView.
template <class T>
class Vector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  /// `size` elements with unspecified values.
  explicit Vector(const Device& device, std::size_t size = 0) : device_(device) { reset(size); }

  /// A copy of `values`.
  Vector(const Device& device, VectorView<const T> values) : Vector(device) { assign(values); }

  Vector(const Vector&) = delete;
  Vector& operator=(const Vector&) = delete;
  Vector(Vector&& other) noexcept : device_(other.device_) { swap(other); }
  Vector& operator=(Vector&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Vector() { detail::release(device_, data_); }

  /// Sets the size and leaves the values unspecified. Allocates only to grow past every earlier
  /// size; if that throws, the vector is empty.
  void reset(std::size_t size) {
    if (size > capacity_) {
      detail::release(device_, std::exchange(data_, nullptr));
      size_ = capacity_ = 0;
      data_ = static_cast<T*>(detail::allocate(device_, size, sizeof(T)));
      capacity_ = size;
    }
    size_ = size;
  }

  void assign(VectorView<const T> values) {
    reset(values.size());
    detail::copy(device_, detail::as_bytes(values), detail::as_bytes(VectorView<T>(*this)));
  }

  /// Throws InputError unless `destination` has this vector's size.
  void copy_to(VectorView<T> destination) const {
    detail::copy(device_, detail::as_bytes(VectorView<const T>(*this)),
                 detail::as_bytes(destination));
  }

  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> values(size_);
    copy_to(values);
    return values;
  }

  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] Memory memory() const {
    return device_.backend() == Backend::cuda ? Memory::device : Memory::host;
  }

 private:
  void swap(Vector& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  Device device_;
  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace stiction
