#pragma once

// A batch is one group for each vector lane, all of one colour and kind, stored as a structure of
// arrays: the lanes' indices and two inverse masses, and then the first block and impulse of every
// group, the second, and so on.

#include <cstddef>
#include <span>

#include "graph/constraint_groups.hpp"

namespace stiction::kernels::cpu {

template <class T>
struct Batch {
  /// The longest comes first. Lanes without a group, and short groups, are padded with zeros.
  std::span<const math::ConstraintGroup> groups;
  /// Null for groups that are updated one after another, without vectors.
  T* lanes = nullptr;

  static constexpr int kIndexFields = 6;
  static constexpr int kHeadFields = kIndexFields + sizeof(math::InverseMasses<T>) / sizeof(T);
  static constexpr int kContactFields =
      (sizeof(math::ContactConstraint<T>) + sizeof(math::Impulse<T>)) / sizeof(T);
  static constexpr int kRowFields =
      (sizeof(math::RowConstraint<T>) + sizeof(math::Impulse<T>)) / sizeof(T);

  /// The number of vectors before the blocks at a depth.
  [[nodiscard]] std::size_t fields(int depth) const {
    return kHeadFields + depth * (groups[0].of_rows ? kRowFields : kContactFields);
  }
};

/// The kernels of one instruction set.
template <class T>
struct BatchKernels {
  using Data = math::BodyData<T>;

  int width = 1;
  /// Fills a batch, which then holds the current impulses of its groups.
  void (*pack)(const Data&, const Batch<T>&) = nullptr;
  /// As math::update_group, for each of the groups.
  T (*update)(const Data&, const Batch<T>&, T scale) = nullptr;
  /// Copies the batch's impulses back to the workspace.
  void (*publish)(const Data&, const Batch<T>&) = nullptr;

  // As math::add_wrenches and math::certify_contact, for groups of contacts of one colour.
  void (*add_wrenches)(const Data&, std::span<const math::ConstraintGroup>) = nullptr;
  /// Returns false, and leaves the norms alone, if a term is too large or small to be squared as it
  /// is.
  bool (*certify)(math::Certificate&, const Data&, ErrorMeasure,
                  std::span<const math::ConstraintGroup>) = nullptr;
};

/// For the best instruction set that this processor has, and a world of so many constraints.
template <class T>
BatchKernels<T> batch_kernels(int constraints);

template <>
BatchKernels<float> batch_kernels(int constraints);
template <>
BatchKernels<double> batch_kernels(int constraints);

}  // namespace stiction::kernels::cpu
