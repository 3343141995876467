#pragma once

#include <cstddef>
#include <vector>

#include "stiction/kernels/vector.hpp"

namespace stiction::kernels {

/// The arrays of a workspace, in one device's memory. A solve takes them in the same order each
/// time, and each keeps the largest size that it has had, so a repeat solve allocates nothing.
class Arena {
 public:
  explicit Arena(const Device& device) : device_(device) {}

  /// Frees every array for the next solve.
  void rewind() { taken_ = 0; }

  /// The values are unspecified.
  template <class Element>
  Element* take(std::size_t count) {
    if (taken_ == arrays_.size()) arrays_.emplace_back(device_);
    Vector<std::byte>& array = arrays_[taken_++];
    array.reset(count * sizeof(Element));
    return reinterpret_cast<Element*>(array.data());
  }

  /// The same for a pointer that is to hold the array.
  template <class Element>
  void provide(Element*& array, std::size_t count) {
    array = take<Element>(count);
  }

  [[nodiscard]] const Device& device() const { return device_; }

 private:
  Device device_;
  std::vector<Vector<std::byte>> arrays_;
  std::size_t taken_ = 0;
};

}  // namespace stiction::kernels
