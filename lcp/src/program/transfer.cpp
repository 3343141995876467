#include "program/transfer.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "stiction/kernels/vector.hpp"

namespace stiction::programs {
namespace {

// Device memory changes its precision in pieces on the stack, so that a repeat allocates nothing.
constexpr std::size_t kStagedElements = 16384;

template <class T>
void copy_elements(const Device& device, VectorView<const T> from, VectorView<T> to) {
  detail::copy(device, detail::as_bytes(from), detail::as_bytes(to));
}

template <class T>
T nearest_finite(double value) {
  constexpr double kLargest = std::numeric_limits<T>::max();
  return static_cast<T>(std::clamp(value, -kLargest, kLargest));
}

}  // namespace

template <class T, class Copy>
void fetch(const char* name, VectorView<const T> view, const Device& device,
           std::vector<Copy>& copy) {
  require_reachable(name, view, device);
  if (view.memory() == Memory::host) return copy.assign(view.data(), view.data() + view.size());
  copy.resize(view.size());
  std::array<T, kStagedElements> staged{};
  for (std::size_t first = 0; first < view.size(); first += staged.size()) {
    const std::size_t count = std::min(staged.size(), view.size() - first);
    copy_elements<T>(device, {view.data() + first, count, Memory::device}, {staged.data(), count});
    std::copy_n(staged.data(), count, copy.data() + first);
  }
}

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
    copy_elements<T>(device, {staged.data(), count}, {view.data() + first, count, Memory::device});
  }
}

template <class T>
void round_to(std::span<double> values) {
  for (double& value : values) value = nearest_finite<T>(value);
}

template void fetch(const char*, VectorView<const int>, const Device&, std::vector<int>&);
template void fetch(const char*, VectorView<const float>, const Device&, Values&);
template void fetch(const char*, VectorView<const double>, const Device&, Values&);
template void deliver(std::span<const double>, VectorView<float>, const Device&);
template void deliver(std::span<const double>, VectorView<double>, const Device&);
template void round_to<float>(std::span<double>);
template void round_to<double>(std::span<double>);

}  // namespace stiction::programs
