#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "stiction/lcp/assignment.hpp"

namespace stiction::testing {

inline constexpr double kNever = std::numeric_limits<double>::infinity();
inline constexpr double kBigCost = 1e15;

enum class CostKind : std::uint8_t { uniform, geometric, tied, equal, products, sparse, big };
inline constexpr int kCostKinds = 7;

/// Row by row.
struct CostCase {
  int rows = 0;
  int columns = 0;
  std::vector<double> costs{};
  bool maximize = false;

  [[nodiscard]] double at(int row, int column) const { return costs[row * columns + column]; }
  double& at(int row, int column) { return costs[row * columns + column]; }

  [[nodiscard]] AssignmentProblem<double> problem() const {
    return {MatrixView<double>(costs.data(), rows, columns, Layout::row_major), maximize};
  }
};

inline CostCase random_costs(CostKind kind, int rows, int columns, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> unit;
  std::vector<double> places(2 * static_cast<std::size_t>(rows + columns));
  for (double& place : places) place = unit(random);
  const auto cost = [&](int row, int column) -> double {
    const double* from = &places[2 * static_cast<std::size_t>(row)];
    const double* to = &places[2 * static_cast<std::size_t>(rows + column)];
    switch (kind) {
      case CostKind::uniform:
        return unit(random) - 0.5;
      case CostKind::geometric:
        return std::hypot(from[0] - to[0], from[1] - to[1]);
      case CostKind::tied:
        return static_cast<double>(random() % 4);
      case CostKind::equal:
        return 7;
      case CostKind::products:
        return row * column;
      case CostKind::sparse:
        return random() % 2 == 0 ? kNever : unit(random);
      default:
        return random() % 2 == 0 ? kBigCost : 1e-3 * unit(random);
    }
  };
  CostCase made{rows, columns};
  for (int k = 0; k < rows * columns; ++k) made.costs.push_back(cost(k / columns, k % columns));
  return made;
}

/// A Matching that owns its arrays.
struct Pairing {
  Pairing(int row_count, int column_count)
      : columns(row_count, -7), row_duals(row_count, -7), column_duals(column_count, -7) {}
  explicit Pairing(const CostCase& given) : Pairing(given.rows, given.columns) {}

  Matching view() { return {columns, row_duals, column_duals}; }
  bool operator==(const Pairing&) const = default;

  std::vector<int> columns;
  std::vector<double> row_duals;
  std::vector<double> column_duals;
};

/// A sum to minimise, whose big and small terms stay apart so that neither rounds the other away.
using SplitSum = std::pair<double, double>;

inline SplitSum split_sum(const CostCase& given, const std::vector<int>& columns) {
  SplitSum sum;
  for (int row = 0; row < given.rows; ++row) {
    if (columns[row] < 0 || columns[row] >= given.columns) continue;
    const double cost = given.at(row, columns[row]);
    if (std::isinf(cost)) return {kNever, 0};
    (std::abs(cost) >= kBigCost ? sum.first : sum.second) += given.maximize ? -cost : cost;
  }
  return sum;
}

inline SplitSum least_of_all_orders(const CostCase& given) {
  std::vector<int> order(std::max(given.rows, given.columns));
  std::iota(order.begin(), order.end(), 0);
  SplitSum least = split_sum(given, order);
  while (std::next_permutation(order.begin(), order.end())) {
    least = std::min(least, split_sum(given, order));
  }
  return least;
}

/// The pairs are distinct and complete, the duals are feasible, and both add up to the objective.
inline void expect_proof_of_optimum(const CostCase& given, const Pairing& found, double objective) {
  const double sign = given.maximize ? -1 : 1;
  std::vector<int> takers(given.columns);
  double cost = 0;
  double size = 0;
  for (int row = 0; row < given.rows; ++row) {
    const int column = found.columns[row];
    if (column == kUnassigned) continue;
    ASSERT_EQ(++takers.at(column), 1);
    cost += given.at(row, column);
    size += std::abs(found.row_duals[row]) + std::abs(found.column_duals[column]);
  }
  EXPECT_EQ(std::count(takers.begin(), takers.end(), 1), std::min(given.rows, given.columns));

  double excess = 0;
  for (int k = 0; k < given.rows * given.columns; ++k) {
    const double duals = found.row_duals[k / given.columns] + found.column_duals[k % given.columns];
    if (!std::isinf(given.costs[k])) excess = std::max(excess, sign * (duals - given.costs[k]));
  }
  if (given.rows != given.columns) {
    for (const double dual : given.rows < given.columns ? found.column_duals : found.row_duals) {
      excess = std::max(excess, sign * dual);
    }
  }
  const double duals = std::reduce(found.row_duals.begin(), found.row_duals.end()) +
                       std::reduce(found.column_duals.begin(), found.column_duals.end());
  EXPECT_LE(excess, 1e-13 * size);
  EXPECT_NEAR(objective, cost, 1e-13 * size);
  EXPECT_NEAR(objective, duals, 1e-13 * size);
}

/// The lines marked 1 may only pair with the fewer that are marked -1.
inline void expect_proof_of_no_matching(const CostCase& given, const Pairing& found) {
  for (int k = 0; k < given.rows * given.columns; ++k) {
    if (std::isinf(given.costs[k])) continue;
    EXPECT_LE(found.row_duals[k / given.columns] + found.column_duals[k % given.columns], 0);
  }
  EXPECT_GE(std::reduce(found.row_duals.begin(), found.row_duals.end()) +
                std::reduce(found.column_duals.begin(), found.column_duals.end()),
            1);
  EXPECT_EQ(found.columns, std::vector<int>(given.rows, kUnassigned));
}

inline void expect_as_brute_force(const CostCase& given, const Pairing& found,
                                  const Result& result) {
  const SplitSum least = least_of_all_orders(given);
  ASSERT_EQ(result.status, least.first == kNever ? Status::infeasible : Status::solved);
  if (result.status == Status::infeasible) return expect_proof_of_no_matching(given, found);
  expect_proof_of_optimum(given, found, result.objective);
  const SplitSum sum = split_sum(given, found.columns);
  EXPECT_EQ(sum.first, least.first);
  EXPECT_NEAR(sum.second, least.second, 1e-14);
}

/// Every kind, every shape up to 6 × 6, and both senses, as the seed counts up.
inline CostCase small_costs(unsigned seed) {
  std::mt19937 random(seed);
  const auto rows = static_cast<int>(random() % 7);
  const int columns = seed % 3 == 0 ? static_cast<int>(random() % 7) : rows;
  CostCase made = random_costs(static_cast<CostKind>(seed % kCostKinds), rows, columns, seed);
  made.maximize = seed % 2 == 1;
  return made;
}

}  // namespace stiction::testing
