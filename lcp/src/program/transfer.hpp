#pragma once

// The way from a caller's arrays, in either precision and either memory, to float64 and back.

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <vector>

#include "messages.hpp"
#include "stiction/kernels/internal/transfer.hpp"

namespace stiction::programs {

/// Device memory changes its precision in pieces on the stack, so that a repeat allocates nothing.
inline constexpr std::size_t kStagedElements = 16384;

/// Throws InputError unless `device` can read and write the array called `name`.
template <class T>
void require_reachable(const char* name, VectorView<T> view, const Device& device) {
  if (view.empty()) return;
  require_that(view.data() != nullptr, name, " is a null pointer");
  require_that(view.memory() == Memory::host || device.backend() != Backend::cpu, name,
               " is in device memory, which the CPU cannot reach");
}

/// Copies an array to the host. Errors call the array `name`.
template <class T>
void fetch(const char* name, VectorView<const T> view, const Device& device,
           std::vector<double>& copy) {
  require_reachable(name, view, device);
  if (view.memory() == Memory::host) return copy.assign(view.data(), view.data() + view.size());
  copy.resize(view.size());
  std::array<T, kStagedElements> staged{};
  for (std::size_t first = 0; first < view.size(); first += staged.size()) {
    const std::size_t count = std::min(staged.size(), view.size() - first);
    kernels::enqueue_copy(device, view.data() + first, staged.data(), count * sizeof(T));
    device.synchronize();
    std::copy_n(staged.data(), count, copy.data() + first);
  }
}

template <class T>
T nearest_finite(double value) {
  constexpr double kLargest = std::numeric_limits<T>::max();
  return static_cast<T>(std::clamp(value, -kLargest, kLargest));
}

/// Rounds `values` into `view`, unless that is empty. The device must reach it.
template <class T>
void deliver(std::span<const double> values, VectorView<T> view, const Device& device) {
  if (view.memory() == Memory::host) {
    std::ranges::transform(values.first(view.size()), view.data(), nearest_finite<T>);
    return;
  }
  std::array<T, kStagedElements> staged{};
  for (std::size_t first = 0; first < view.size(); first += staged.size()) {
    const std::size_t count = std::min(staged.size(), view.size() - first);
    std::ranges::transform(values.subspan(first, count), staged.data(), nearest_finite<T>);
    kernels::enqueue_copy(device, staged.data(), view.data() + first, count * sizeof(T));
    device.synchronize();
  }
}

/// Rounds each value to the nearest finite T, so that a check sees what the caller will.
template <class T>
void round_to(std::span<double> values) {
  for (double& value : values) value = nearest_finite<T>(value);
}

/// A round_to, for the caller's precision.
using Rounding = void (*)(std::span<double>);

}  // namespace stiction::programs
