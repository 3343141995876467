#pragma once

// A batch is one run for each vector lane, all of one colour and kind, stored as a structure of
// arrays: the lanes' indices and two mobilities, and then the first block and effort of every run,
// the second, and so on.

#include <cstddef>
#include <span>

#include "math/bodies/runs.hpp"

namespace stiction::kernels::cpu {

template <class T>
struct Batch {
  /// The longest comes first. Lanes without a run, and short runs, are padded with zeros.
  std::span<const math::Run> runs;
  /// Null for runs that are updated one after another, without vectors.
  T* lanes = nullptr;

  static constexpr int kIndexFields = 6;
  static constexpr int kHeadFields = kIndexFields + sizeof(math::Mobilities<T>) / sizeof(T);
  static constexpr int kConeFields = (sizeof(math::Cone<T>) + sizeof(math::Effort<T>)) / sizeof(T);
  static constexpr int kBoxFields = (sizeof(math::Box<T>) + sizeof(math::Effort<T>)) / sizeof(T);

  /// The number of vectors before the blocks at a depth.
  [[nodiscard]] std::size_t fields(int depth) const {
    return kHeadFields + depth * (runs[0].of_rows ? kBoxFields : kConeFields);
  }
};

/// The kernels of one instruction set.
template <class T>
struct BatchKernels {
  using State = math::BodyState<T>;

  int width = 1;
  /// Fills a batch, which then holds the current impulses of its runs.
  void (*pack)(const State&, const Batch<T>&) = nullptr;
  /// As math::update_run, for each of the runs.
  T (*update)(const State&, const Batch<T>&, T scale) = nullptr;
  /// Copies the batch's impulses to the state's efforts.
  void (*publish)(const State&, const Batch<T>&) = nullptr;

  // As math::add_wrenches and math::certify_contact, for runs of contacts of one colour.
  void (*add_wrenches)(const State&, std::span<const math::Run>) = nullptr;
  /// Returns false, and leaves the norms alone, if a term is too large or small to be squared as it
  /// is.
  bool (*certify)(math::Certificate&, const State&, ErrorMeasure,
                  std::span<const math::Run>) = nullptr;
};

/// For the best instruction set that this processor has, and a world of so many constraints.
template <class T>
BatchKernels<T> batch_kernels(int constraints);

template <>
BatchKernels<float> batch_kernels(int constraints);
template <>
BatchKernels<double> batch_kernels(int constraints);

}  // namespace stiction::kernels::cpu
