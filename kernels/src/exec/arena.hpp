#pragma once

#include <cstddef>
#include <vector>

#include "stiction/kernels/internal/host_device.hpp"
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

  /// Counts only the arrays that have been taken.
  [[nodiscard]] double bytes() const {
    double sum = 0;
    for (std::size_t at = 0; at < taken_; ++at) sum += static_cast<double>(arrays_[at].size());
    return sum;
  }

  /// It throws rather than run out.
  static bool fits() { return true; }

 private:
  Device device_;
  std::vector<Vector<std::byte>> arrays_;
  std::size_t taken_ = 0;
};

/// The same within memory that is there already, so that a kernel can take arrays too. Once one
/// does not fit, none of them may be used.
class FixedArena {
 public:
  STICTION_HD FixedArena(std::byte* memory, std::size_t bytes) : memory_(memory), bytes_(bytes) {}

  template <class Element>
  STICTION_HD void provide(Element*& array, std::size_t count) {
    array = reinterpret_cast<Element*>(memory_ + (fits() ? used_ : 0));
    used_ += (count * sizeof(Element) + kAlignment - 1) / kAlignment * kAlignment;
  }

  [[nodiscard]] STICTION_HD bool fits() const { return used_ <= bytes_; }

 private:
  static constexpr std::size_t kAlignment = 16;

  std::byte* memory_;
  std::size_t bytes_;
  std::size_t used_ = 0;
};

}  // namespace stiction::kernels
