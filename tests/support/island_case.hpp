#pragma once

#include <numeric>
#include <vector>

#include "support/sparse_case.hpp"

namespace stiction::testing {

/// Problems of one kind as the islands of one, whose constraints are shuffled among each other.
struct Islands {
  std::vector<DenseCase<double>> parts;
  DenseCase<double> whole{};
  /// Where each part's rows lie in the whole.
  std::vector<std::vector<std::size_t>> rows{};

  explicit Islands(const std::vector<DenseCase<double>>& given, unsigned seed = 1) : parts(given) {
    const std::size_t width = parts[0].mu.empty() ? 1 : 3;
    std::vector<std::size_t> owners;
    for (std::size_t part = 0; part < parts.size(); ++part) {
      owners.insert(owners.end(), parts[part].q.size() / width, part);
    }
    std::shuffle(owners.begin(), owners.end(), std::mt19937(seed));
    rows.resize(parts.size());
    const std::size_t n = width * owners.size();
    for (std::size_t row = 0; row < n; ++row) rows[owners[row / width]].push_back(row);

    whole = {.matrix = std::vector<double>(n * n),
             .q = std::vector<double>(n),
             .layout = parts[0].layout};
    if (width == 3) whole.mu.resize(n / 3);
    if (!parts[0].lower.empty()) {
      whole.lower = whole.upper = whole.q;
      whole.scaled_by.assign(n, -1);
    }
    for (std::size_t part = 0; part < parts.size(); ++part) place(parts[part], rows[part]);
  }

  /// The error that one part has by itself.
  template <class T>
  [[nodiscard]] double error_of(std::size_t part, const std::vector<T>& x) const {
    return parts[part].as<T>().error(impulses_of(part, x));
  }

  template <class T>
  [[nodiscard]] std::vector<T> impulses_of(std::size_t part, const std::vector<T>& x) const {
    std::vector<T> own;
    for (const std::size_t row : rows[part]) own.push_back(x[row]);
    return own;
  }

  /// With every block stored, zero or not. The whole must be a friction problem by rows.
  [[nodiscard]] SparseFrictionArrays<double> as_sparse() const {
    SparseFrictionArrays<double> made{.q = whole.q, .mu = whole.mu};
    const std::size_t n = whole.q.size();
    for (std::size_t row = 0; row < n; row += 3) {
      for (std::size_t column = 0; column < n; column += 3) {
        made.columns.push_back(static_cast<int>(column / 3));
        for (std::size_t k = 0; k < 9; ++k) {
          made.values.push_back(whole.matrix[(row + k / 3) * n + column + k % 3]);
        }
      }
      made.row_starts.push_back(static_cast<int>(made.columns.size()));
    }
    return made;
  }

 private:
  void place(const DenseCase<double>& part, const std::vector<std::size_t>& at) {
    const std::size_t stride = std::max(part.stride, at.size());
    for (std::size_t i = 0; i < at.size(); ++i) {
      for (std::size_t j = 0; j < at.size(); ++j) {
        whole.matrix[at[i] * whole.q.size() + at[j]] = part.matrix[i * stride + j];
      }
      whole.q[at[i]] = part.q[i];
      if (!part.mu.empty()) whole.mu[at[i] / 3] = part.mu[i / 3];
      if (part.lower.empty()) continue;
      whole.lower[at[i]] = part.lower[i];
      whole.upper[at[i]] = part.upper[i];
      if (part.scaled_by[i] >= 0) whole.scaled_by[at[i]] = static_cast<int>(at[part.scaled_by[i]]);
    }
  }
};

}  // namespace stiction::testing
