#pragma once

#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "stiction/kernels/internal/dense.hpp"
#include "stiction/kernels/internal/entry_points.hpp"

namespace stiction::testing {

/// How a matrix lies in memory. It ends with its allocation, and every gap holds NaN.
struct Storage {
  Layout layout = Layout::row_major;
  int padding = 0;
  int offset = 0;
};

/// A random unsymmetric problem with about half its rows active. The values are floats, and depend
/// on neither T nor the storage.
template <class T>
class DenseFixture {
 public:
  DenseFixture(kernels::Law law, int rows, Storage storage = {})
      : law_(law), rows_(rows), storage_(storage) {
    constexpr T kInfinity = std::numeric_limits<T>::infinity();
    std::minstd_rand engine(rows);
    const auto random = [&engine] { return static_cast<float>(engine() % 2001) / 1000 - 1; };
    matrix_.assign(storage.offset + rows * (rows + storage.padding) - storage.padding,
                   std::numeric_limits<T>::quiet_NaN());
    const float coupling = 1 / std::sqrt(static_cast<float>(rows));
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < rows; ++j) at(i, j) = i == j ? 2 + random() / 2 : coupling * random();
      q_.push_back(random());
      mu_.push_back(std::abs(random()));
      lower_.push_back(i % 5 == 0 ? -kInfinity : -std::abs(random()));
      upper_.push_back(i % 7 == 0 ? kInfinity : std::abs(random()));
      const int link = static_cast<int>(engine() % rows);
      scaled_by_.push_back(i % 3 == 1 && link != i ? link : -1);
      warm_start.push_back(std::max(random(), 0.0F));
    }
  }

  T& at(int row, int column) {
    if (storage_.layout == Layout::column_major) std::swap(row, column);
    return matrix_[storage_.offset + row * (rows_ + storage_.padding) + column];
  }

  [[nodiscard]] kernels::DenseProblem<T> problem() const {
    return {.law = law_,
            .layout = storage_.layout,
            .rows = rows_,
            .stride = rows_ + storage_.padding,
            .matrix = matrix_.data() + storage_.offset,
            .q = q_.data(),
            .lower = lower_.data(),
            .upper = upper_.data(),
            .scaled_by = scaled_by_.data(),
            .mu = mu_.data(),
            .relaxation = 1.125};
  }

  std::vector<T> warm_start;

 private:
  kernels::Law law_;
  int rows_;
  Storage storage_;
  std::vector<T> matrix_;
  std::vector<T> q_;
  std::vector<T> mu_;
  std::vector<T> lower_;
  std::vector<T> upper_;
  std::vector<int> scaled_by_;
};

}  // namespace stiction::testing
