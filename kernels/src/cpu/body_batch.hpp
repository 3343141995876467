#pragma once

// A batch is one run of contacts for each vector lane, all of one colour, stored as a structure of
// arrays: the two mobilities, and then the first cone of every run, the second, and so on.

#include <cstddef>
#include <span>

#include "math/body_runs.hpp"

namespace stiction::kernels::cpu {

template <class T>
struct Batch {
  /// The longest comes first. Lanes without a run, and short runs, are padded with zeros.
  std::span<const math::Run> runs;
  T* lanes = nullptr;

  static constexpr int kMobilityFields = 2 * sizeof(math::Mobility<T>) / sizeof(T);
  static constexpr int kConeFields = sizeof(math::Cone<T>) / sizeof(T);

  /// The number of vectors in a batch whose longest run has `depth` contacts.
  static constexpr std::size_t fields(int depth) { return kMobilityFields + depth * kConeFields; }
};

/// The kernels of one instruction set.
template <class T>
struct BatchKernels {
  int width = 1;
  /// Fills a batch from the state's blocks.
  void (*pack)(const math::BodyState<T>&, const Batch<T>&) = nullptr;
  /// As math::update_run, for each of the runs.
  T (*update)(const math::BodyState<T>&, const Batch<T>&, T scale) = nullptr;
  /// Copies the batch's impulses back to the state's blocks.
  void (*publish)(const math::BodyState<T>&, const Batch<T>&) = nullptr;
};

/// For the best instruction set that this processor has.
template <class T>
BatchKernels<T> batch_kernels();

template <>
BatchKernels<float> batch_kernels();
template <>
BatchKernels<double> batch_kernels();

}  // namespace stiction::kernels::cpu
