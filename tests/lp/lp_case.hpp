#pragma once

#include <cmath>
#include <random>
#include <utility>
#include <vector>

#include "stiction/lcp/program.hpp"
#include "support/infinity.hpp"

namespace stiction::testing {

/// A linear program that is built by rows, and the arrays for its answer.
struct LpCase {
  std::vector<double> cost{};
  std::vector<double> lower{};
  std::vector<double> upper{};
  std::vector<int> starts{0};
  std::vector<int> indices{};
  std::vector<double> values{};
  std::vector<double> row_lower{};
  std::vector<double> row_upper{};
  double optimum = 0;
  Layout layout = Layout::row_major;

  std::vector<double> x{};
  std::vector<double> duals{};
  std::vector<double> reduced_costs{};

  LpCase& row(double least, const std::vector<std::pair<int, double>>& entries, double most) {
    for (const auto& [column, value] : entries) {
      indices.push_back(column);
      values.push_back(value);
    }
    starts.push_back(static_cast<int>(indices.size()));
    row_lower.push_back(least);
    row_upper.push_back(most);
    return *this;
  }

  [[nodiscard]] LinearProgram<double> view() const {
    return {cost,      {row_lower.size(), cost.size(), starts, indices, values, layout},
            row_lower, row_upper,
            lower,     upper};
  }

  [[nodiscard]] LpCase by_columns() const {
    std::vector<std::vector<std::pair<int, double>>> columns(cost.size());
    for (int i = 0; i < std::ssize(row_lower); ++i) {
      for (int k = starts[i]; k < starts[i + 1]; ++k) {
        columns[indices[k]].emplace_back(i, values[k]);
      }
    }
    LpCase other{.cost = cost,
                 .lower = lower,
                 .upper = upper,
                 .optimum = optimum,
                 .layout = Layout::column_major};
    for (const auto& column : columns) other.row(0, column, 0);
    other.row_lower = row_lower;
    other.row_upper = row_upper;
    return other;
  }

  ProgramSolution<double> cold_start() {
    x.assign(cost.size(), 0);
    duals.assign(row_lower.size(), 0);
    reduced_costs.assign(cost.size(), 0);
    return warm_start();
  }

  ProgramSolution<double> warm_start() { return {x, duals, reduced_costs}; }
};

struct LpShape {
  int rows = 0;
  int columns = 0;
  /// A row has from 0 up to this many entries, or from this many up to twice that if `full`.
  int row_length = 0;
  /// Also makes one row and one column dense.
  bool full = false;
};

class LpDice {
 public:
  struct Bounded {
    double lower;
    double upper;
    double multiplier;
  };

  explicit LpDice(unsigned seed) : random_(seed) {}

  int below(int limit) { return static_cast<int>(random_() % limit); }
  double size() { return 0.5 + below(1024) / 1024.0; }
  double signed_size() { return below(2) == 0 ? size() : -size(); }

  /// Bounds of any kind that `value` meets, and a multiplier that suits them.
  Bounded bound(double value) {
    const double room = below(2) == 0 ? size() : kInf;
    switch (below(6)) {
      case 0:
        return {value, value, signed_size()};
      case 1:
        return {value, value + room, size()};
      case 2:
        return {value - room, value, -size()};
      case 3:
        return {value - room, kInf, 0};
      default:
        return {value - size(), value + room, 0};
    }
  }

 private:
  std::mt19937 random_;
};

/// Draws an optimum and its multipliers first, and then the program that has them.
inline LpCase planted_lp(const LpShape& shape, unsigned seed) {
  LpDice dice(seed);
  LpCase lp;
  for (int j = 0; j < shape.columns; ++j) {
    lp.x.push_back(dice.signed_size());
    const LpDice::Bounded column = dice.bound(lp.x[j]);
    lp.lower.push_back(column.lower);
    lp.upper.push_back(column.upper);
    lp.cost.push_back(column.multiplier);
  }
  for (int i = 0; i < shape.rows; ++i) {
    std::vector<std::pair<int, double>> entries;
    const int length = dice.below(shape.row_length + 1) + (shape.full ? shape.row_length : 0);
    const bool dense = shape.full && i == shape.rows / 2;
    if (shape.full) entries.emplace_back(shape.columns / 3, dice.signed_size());
    for (int k = 0; k < (dense ? shape.columns : length); ++k) {
      entries.emplace_back(dense ? k : dice.below(shape.columns), dice.signed_size());
    }
    double activity = 0;
    for (const auto& [j, value] : entries) activity += value * lp.x[j];
    const LpDice::Bounded row = dice.bound(activity);
    for (const auto& [j, value] : entries) lp.cost[j] += value * row.multiplier;
    lp.row(row.lower, entries, row.upper);
  }
  for (int j = 0; j < shape.columns; ++j) lp.optimum += lp.cost[j] * lp.x[j];
  return lp;
}

}  // namespace stiction::testing
