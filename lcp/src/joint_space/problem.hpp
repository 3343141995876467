#pragma once

#include <span>
#include <vector>

#include "cpu/joint_space/work_meter.hpp"
#include "operators/law.hpp"
#include "stiction/lcp/joint_space.hpp"

namespace stiction::joint_space {

using kernels::cpu::joint_space::WorkMeter;

/// Unlike `assign`, this compiles to memset.
inline void assign_zeros(std::vector<double>& values, std::size_t count) {
  values.clear();
  values.resize(count);
}

/// A valid JointSpaceProblem in float64, in the one layout that the solver reads.
struct Problem {
  /// Block i of M has the freedoms from block_starts[i] up to block_starts[i + 1].
  std::vector<int> block_starts;
  /// Of each block, the first of those into which the caller's own has been split. It may be empty.
  std::vector<int> first_parts;
  /// One whole block after another, by rows. Only their lower triangles are read.
  std::vector<double> mass;
  /// J by compressed rows. The last two may be longer than they need be.
  std::vector<int> starts;
  std::vector<int> columns;
  std::vector<double> values;
  std::vector<double> velocity;
  std::vector<double> target;
  std::vector<double> compliance;
  std::vector<double> mu;
  /// Of the bounded rows. Their `scaled_by` names a contact.
  std::vector<kernels::math::RowBounds> bounds;
  /// Whether the caller's arrays, and so the answer, are in float.
  bool in_float = false;
  /// Every long pass over the problem counts its work here, and so may throw BrokenOff.
  mutable WorkMeter meter;

  [[nodiscard]] int blocks() const { return static_cast<int>(block_starts.size()) - 1; }
  [[nodiscard]] int freedoms() const { return block_starts.back(); }
  [[nodiscard]] int contacts() const { return static_cast<int>(mu.size()); }
  [[nodiscard]] int constraints() const { return contacts() + static_cast<int>(bounds.size()); }
  [[nodiscard]] int rows() const { return constraints() + 2 * contacts(); }
  [[nodiscard]] kernels::math::RowLayout layout() const { return {contacts()}; }

  /// Counts a pass over one constraint's rows of J.
  void count_rows(int constraint) const {
    const int first = layout().first_row_of(constraint);
    meter.count(1 + starts[first + layout().width_of(constraint)] - starts[first]);
  }

  /// Row `row` of J times `v`.
  [[nodiscard]] double rate(int row, const double* v) const {
    double sum = 0;
    for (int at = starts[row]; at < starts[row + 1]; ++at) sum += values[at] * v[columns[at]];
    return sum;
  }

  /// forces += factor Jᵀ x
  void add_forces(const double* x, double factor, double* forces) const {
    for (int row = 0; row < rows(); ++row) {
      const double weight = factor * x[row];
      if (weight == 0) continue;
      for (int at = starts[row]; at < starts[row + 1]; ++at) {
        forces[columns[at]] += values[at] * weight;
      }
    }
  }
};

/// Throws InputError, which names the cause, for anything but an M that is not positive definite.
/// It has read `velocity` before it can be broken off.
template <class T>
void read_problem(const JointSpaceProblem<T>& given, Problem& problem);

/// Copies a host array of `count` finite `things`, or throws InputError. An empty one that is
/// `optional` gives zeros.
template <class T>
void read_finite(const char* name, VectorView<const T> given, std::size_t count, const char* things,
                 bool optional, std::vector<double>& copy);

/// Throws InputError unless the array is in host memory, and has `count` entries or none.
template <class T>
void require_output(const char* name, VectorView<T> output, std::size_t count, const char* things);

/// Rounds the first values into an array that `require_output` has passed.
template <class T>
void write_output(std::span<const double> values, VectorView<T> output) {
  for (std::size_t i = 0; i < output.size(); ++i) output.data()[i] = static_cast<T>(values[i]);
}

}  // namespace stiction::joint_space
