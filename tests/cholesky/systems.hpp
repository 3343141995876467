#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "cholesky/placed.hpp"

namespace stiction::testing {

/// Systems of the given sizes, with padded matrices and a spare row after each.
template <class T>
struct Systems {
  explicit Systems(const std::vector<int>& sizes) {
    for (const int n : sizes) {
      const Eigen::MatrixXd h = random_definite(n, systems.size());
      const Eigen::MatrixXd x = random_entries(n, 1, systems.size());
      rows.push_back({static_cast<int>(b.size()), n});
      systems.push_back({rows.back(), std::ssize(matrices), n + 1});
      const std::vector<T> entries = Placed<T>(lower_only(h), {.padding = 1}).to_host();
      matrices.insert(matrices.end(), entries.begin(), entries.end());
      for (int i = 0; i < n; ++i) {
        b.push_back(static_cast<T>(h.col(i).dot(x.col(0))));
        answers.push_back(static_cast<T>(x(i, 0)));
      }
      b.push_back(7);
      answers.push_back(7);
    }
  }

  void expect_untouched(int index) {
    const auto [first, count] = systems[index].rows;
    std::copy_n(b.begin() + first, count, answers.begin() + first);
  }

  void expect_answers(const std::vector<T>& found) const {
    for (const auto [first, n] : rows) {
      double error = 0;
      double size = 0;
      for (int i = first; i < first + n; ++i) {
        error = std::hypot(error, found[i] - answers[i]);
        size = std::hypot(size, answers[i]);
      }
      ASSERT_LE(error, kRoundings * std::numeric_limits<T>::epsilon() * size) << first;
      ASSERT_EQ(found[first + n], answers[first + n]);
    }
  }

  std::vector<DenseWorld> systems;
  std::vector<Slice> rows;  ///< As they were made.
  std::vector<T> matrices, b, answers;
};

}  // namespace stiction::testing
