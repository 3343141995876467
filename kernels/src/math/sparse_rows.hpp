#pragma once

// One contact's row of a block-sparse W: its faults, its product with x, its law and its residual.

#include <array>
#include <cmath>

#include "math/dense_certificate.hpp"
#include "math/dense_laws.hpp"
#include "stiction/kernels/internal/sparse.hpp"

namespace stiction::kernels::math {

/// The blocks `first`, `first + stride`, … below `last`: a row, or one thread's share of it.
struct Blocks {
  int first = 0;
  int last = 0;
  int stride = 1;

  [[nodiscard]] STICTION_HD Blocks share(int rank, int size) const {
    return {first + rank, last, size};
  }
};

template <class T>
STICTION_HD Blocks row_of(const SparseProblem<T>& problem, int contact) {
  return {problem.row_starts[contact], problem.row_starts[contact + 1]};
}

template <class T>
STICTION_HD Fault start_fault(const SparseProblem<T>& problem, int index) {
  return problem.start_is_sound(index) ? Fault{} : Fault{Fault::Kind::row_starts, index};
}

/// For block `index` of `row`.
template <class T>
STICTION_HD Fault block_fault(const SparseProblem<T>& problem, const Blocks& row, int index) {
  const int column = problem.columns[index];
  const int previous = index > row.first ? problem.columns[index - 1] : -1;
  if (column <= previous || column >= problem.contacts) return {Fault::Kind::columns, index};
  for (int entry = 0; entry < kBlockEntries; ++entry) {
    if (!std::isfinite(problem.block(index)[entry])) return {Fault::Kind::matrix, index, entry};
  }
  return {};
}

template <class T>
STICTION_HD Fault contact_fault(const SparseProblem<T>& problem, const T* x, int contact) {
  for (int row = 3 * contact; row < 3 * contact + 3; ++row) {
    if (!std::isfinite(problem.q[row])) return {Fault::Kind::q, row};
  }
  const T mu = problem.mu[contact];
  if (!(mu >= 0 && std::isfinite(mu))) return {Fault::Kind::mu, contact};
  for (int row = 3 * contact; row < 3 * contact + 3; ++row) {
    if (!std::isfinite(x[row])) return {Fault::Kind::impulse, row};
  }
  return {};
}

/// Σ W_ij x_j over some blocks, in the precision Sum. Each entry of a block has a sum of its own,
/// so that none waits for another.
template <class Sum, class T>
STICTION_HD std::array<Sum, 3> multiply(const SparseProblem<T>& problem, const Blocks& blocks,
                                        const T* x) {
  std::array<Sum, kBlockEntries> sums{};
  for (int index = blocks.first; index < blocks.last; index += blocks.stride) {
    const T* block = problem.block(index);
    const T* impulse = x + 3 * problem.columns[index];
    for (int entry = 0; entry < kBlockEntries; ++entry) {
      sums[entry] += static_cast<Sum>(block[entry]) * impulse[entry % 3];
    }
  }
  return {sums[0] + sums[1] + sums[2], sums[3] + sums[4] + sums[5], sums[6] + sums[7] + sums[8]};
}

/// A contact's diagonal block, q and μ. As a dense problem of one contact, they get the law and the
/// residual that every other form has.
template <class T>
class OwnBlock {
 public:
  STICTION_HD OwnBlock(const std::array<T, kBlockEntries>& block, const T* q, const T* mu)
      : block_(block), q_(q), mu_(mu) {}

  STICTION_HD OwnBlock(const SparseProblem<T>& problem, int contact)
      : q_(problem.q + 3 * contact), mu_(problem.mu + contact), relaxation_(problem.relaxation) {
    const Blocks row = row_of(problem, contact);
    int low = row.first;
    for (int high = row.last; low < high;) {
      const int middle = low + (high - low) / 2;
      if (problem.columns[middle] < contact) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    if (low == row.last || problem.columns[low] != contact) return;
    for (int entry = 0; entry < kBlockEntries; ++entry) block_[entry] = problem.block(low)[entry];
  }

  [[nodiscard]] STICTION_HD Coulomb<T> law(T zero) const {
    return Coulomb<T>::load(alone(), 0, zero);
  }
  [[nodiscard]] STICTION_HD T diagonal() const { return block_[0]; }

  /// `product` is the contact's rows of W x.
  STICTION_HD void certify(Certificate& certificate, const Course& course, const T* impulse,
                           const std::array<double, 3>& product) const {
    const auto entry = [&product](int row) { return product[row]; };
    certify_unit(certificate, alone(), course, impulse, entry, 0);
  }

 private:
  [[nodiscard]] STICTION_HD DenseProblem<T> alone() const {
    return {.law = Law::coulomb,
            .layout = Layout::row_major,
            .rows = 3,
            .stride = 3,
            .matrix = block_.data(),
            .q = q_,
            .mu = mu_,
            .relaxation = relaxation_};
  }

  std::array<T, kBlockEntries> block_{};
  const T* q_;
  const T* mu_;
  T relaxation_ = 1;
};

}  // namespace stiction::kernels::math
