#pragma once

#include <nanobind/stl/tuple.h>

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <vector>

#include "arrays.hpp"
#include "stiction/lcp/program.hpp"

namespace stiction::python {

/// Stacks dense and sparse matrices on top of each other, by compressed rows.
class CompressedRows {
 public:
  /// A dense matrix alone, or the values, the row starts and the columns of a sparse one.
  using Block = std::tuple<Input, std::optional<Input>, std::optional<Input>>;

  explicit CompressedRows(std::size_t columns) : columns_(columns) {}

  void append(const Block& block) {
    const auto& [values, starts, indices] = block;
    if (starts) {
      append(host_view_of<double>(values), host_view_of<int>(starts), host_view_of<int>(indices));
    } else {
      require(values.ndim() == 2 && values.shape(1) == columns_, "a matrix has the wrong shape");
      append(host_view_of<double>(values), values.shape(0));
    }
  }

  [[nodiscard]] std::size_t rows() const { return starts_.size() - 1; }

  [[nodiscard]] SparseMatrixView<double> view() const {
    return {rows(), columns_, starts_, indices_, values_};
  }

  /// Only after a solver has accepted the indices.
  [[nodiscard]] double row_times(std::size_t row, const double* x) const {
    double sum = 0;
    for (int k = starts_[row]; k < starts_[row + 1]; ++k) sum += values_[k] * x[indices_[k]];
    return sum;
  }

 private:
  void append(VectorView<const double> dense, std::size_t rows) {
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < columns_; ++column) {
        const double value = dense.data()[row * columns_ + column];
        if (value == 0) continue;
        indices_.push_back(static_cast<int>(column));
        values_.push_back(value);
      }
      require_room_for(0);
      starts_.push_back(static_cast<int>(values_.size()));
    }
  }

  void append(VectorView<const double> values, VectorView<const int> starts,
              VectorView<const int> indices) {
    const int* last = starts.data() + starts.size() - 1;
    require(!starts.empty() && *starts.data() == 0 && std::is_sorted(starts.data(), last + 1) &&
                static_cast<std::size_t>(*last) <= std::min(values.size(), indices.size()),
            "a sparse matrix has bad row starts");
    require_room_for(*last);
    const int before = starts_.back();
    for (const int* start = starts.data(); start < last;) starts_.push_back(before + *++start);
    indices_.insert(indices_.end(), indices.data(), indices.data() + *last);
    values_.insert(values_.end(), values.data(), values.data() + *last);
  }

  void require_room_for(std::size_t entries) const {
    require(values_.size() + entries <= kMaxProgramElements, "a matrix has over 2^30 entries");
  }

  std::size_t columns_;
  std::vector<int> starts_{0};
  std::vector<int> indices_;
  std::vector<double> values_;
};

}  // namespace stiction::python
