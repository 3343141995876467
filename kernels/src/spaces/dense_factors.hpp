#pragma once

#include <cmath>

#include "graph/block_pattern.hpp"
#include "math/scalar.hpp"

namespace stiction::kernels::math {

/// Gaussian elimination with partial pivoting, for a small matrix and any team.
class DenseFactors {
 public:
  template <class Memory>
  STICTION_HD void plan(Memory& memory, const BlockPattern& pattern) {
    size_ = pattern.rows();
    // Rows of an odd length fall in different banks and sets of the caches.
    stride_ = size_ | 1;
    memory.provide(entries_, std::size_t{1} * size_ * stride_);
    memory.provide(inverses_, size_);
    memory.provide(order_, size_);
    memory.provide(work_, size_);
  }

  static STICTION_HD Uninterrupted interruption() { return {}; }

  /// Returns false if the matrix is singular. Below the diagonal, a column keeps its pivot as a
  /// factor, which saves each step a barrier.
  template <class Team>
  [[nodiscard]] STICTION_HD bool factor(const Team& team, const BlockPattern& pattern,
                                        const double* values, bool /*symmetric*/) const {
    constexpr int kLanes = Team::kOnHost ? 1 : 4;
    team.for_each(size_, [&](int i) { load_row(pattern, values, i); });
    for (int k = 0; k < size_; ++k) {
      const auto pivot = team.template reduce<Pivot>(size_ - k, [&](Pivot& found, int below) {
        found.merge({row(k + below)[k], k + below});
      });
      const double inverse = 1 / pivot.value;
      if (!std::isfinite(inverse) || inverse == 0) return false;
      if (team.leads()) {
        inverses_[k] = inverse;
        swap(order_[k], order_[pivot.row]);
      }
      if (pivot.row != k) team.for_each(size_, [&](int j) { swap(row(k)[j], row(pivot.row)[j]); });
      team.for_each((size_ - k - 1) * kLanes, [&](int task) {
        double* __restrict own = row(k + 1 + task / kLanes);
        const double* __restrict top = row(k);
        const double multiple = own[k] * inverse;
        if (multiple == 0) return;
        for (int j = k + 1 + task % kLanes; j < size_; j += kLanes) own[j] -= multiple * top[j];
      });
    }
    return true;
  }

  /// y ← A⁻¹ y
  template <class Team>
  STICTION_HD void solve(const Team& team, double* y) const {
    team.for_each(size_, [&](int i) { work_[i] = y[order_[i]]; });
    for (int k = 0; k + 1 < size_; ++k) {
      const double multiple = work_[k] * inverses_[k];
      team.for_each(size_ - k - 1,
                    [&](int below) { work_[k + 1 + below] -= row(k + 1 + below)[k] * multiple; });
    }
    for (int k = size_ - 1; k >= 0; --k) {
      const double answer = work_[k] * inverses_[k];
      if (team.leads()) y[k] = answer;
      team.for_each(k, [&](int i) { work_[i] -= row(i)[k] * answer; });
    }
  }

 private:
  struct Pivot {
    double value = 0;
    int row = 0;

    STICTION_HD void merge(const Pivot& other) {
      const double gain = std::abs(other.value) - std::abs(value);
      if (gain > 0 || (gain == 0 && other.row < row)) *this = other;
    }
  };

  template <class T>
  static STICTION_HD void swap(T& a, T& b) {
    const T first = a;
    a = b;
    b = first;
  }

  [[nodiscard]] STICTION_HD double* row(int i) const { return entries_ + i * stride_; }

  STICTION_HD void load_row(const BlockPattern& pattern, const double* values, int i) const {
    const int node = index_in(pattern.first_rows, pattern.nodes + 1, i + 1) - 1;
    order_[i] = i;
    for (int j = 0; j < size_; ++j) row(i)[j] = 0;
    for (int at = pattern.starts[node]; at < pattern.starts[node + 1]; ++at) {
      const int column = pattern.neighbours[at];
      const int width = pattern.widths[column];
      const double* given = values + pattern.offsets[at] + (i - pattern.first_rows[node]) * width;
      for (int j = 0; j < width; ++j) row(i)[pattern.first_rows[column] + j] = given[j];
    }
  }

  int size_ = 0;
  int stride_ = 0;
  double* entries_ = nullptr;
  double* inverses_ = nullptr;
  int* order_ = nullptr;
  double* work_ = nullptr;
};

}  // namespace stiction::kernels::math
