#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/vector.hpp"
#include "stiction/kernels/view.hpp"

namespace stiction::kernels {

/// Each is NaN if any element is. Of no elements, `max` is -∞ and the others are 0.
enum class Statistic : std::uint8_t { sum, dot, norm_1, norm_2, norm_max, max };

template <class T>
struct Reduction {
  Statistic statistic = Statistic::sum;
  VectorView<const T> x{};
  VectorView<const T> y{};  ///< For `dot` only.
};

/// The most reductions in one pass.
inline constexpr int kMostReductions = 16;

template <class T>
class ReduceBackend;

/// Reduces vectors in a device's memory to float64 numbers, several in one pass:
///
///     const auto [gap, size] = reducer.reduce({{Statistic::dot, x, y}, {Statistic::norm_2, x}});
///
/// Sums are compensated, and taken in a fixed order. A result's bits depend neither on the thread
/// count nor on the other reductions of its pass. The vectors may differ in length.
template <class T>
class Reducer {
 public:
  explicit Reducer(const Device& device);
  Reducer(Reducer&& other) noexcept;
  Reducer& operator=(Reducer&& other) noexcept;
  ~Reducer();

  /// Writes one result for each reduction. Waits for them only if they go to host memory.
  void reduce(std::span<const Reduction<T>> reductions, VectorView<double> results);

  template <std::size_t kCount>  // NOLINTNEXTLINE(*-c-arrays): nothing else counts a braced list
  std::array<double, kCount> reduce(const Reduction<T> (&reductions)[kCount]) {
    std::array<double, kCount> results{};
    reduce(reductions, results);
    return results;
  }

 private:
  std::unique_ptr<ReduceBackend<T>> backend_;
  Vector<double> staged_;
};

}  // namespace stiction::kernels
