#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "stiction/lcp/program_certificate.hpp"
#include "stiction/lcp/qp_solver.hpp"
#include "support/infinity.hpp"

namespace stiction::testing {

using Numbers = std::vector<double>;
using Table = std::vector<Numbers>;

/// A program written out in full, row by row.
struct ProgramCase {
  Table hessian{};
  Numbers cost{};
  Table matrix{};
  Numbers row_lower{};
  Numbers row_upper{};
  Numbers lower{};
  Numbers upper{};
  double offset = 0;
};

/// Measures column j in `unit`s, which divides its value by that.
inline void scale_column(ProgramCase& program, std::size_t j, double unit) {
  program.cost[j] *= unit;
  program.lower[j] /= unit;
  program.upper[j] /= unit;
  for (Numbers& row : program.matrix) row[j] *= unit;
  for (Numbers& row : program.hessian) row[j] *= unit;
  for (double& entry : program.hessian[j]) entry *= unit;
}

inline void scale_row(ProgramCase& program, std::size_t i, double factor) {
  program.row_lower[i] *= factor;
  program.row_upper[i] *= factor;
  for (double& entry : program.matrix[i]) entry *= factor;
}

template <class T>
struct CompressedRows {
  CompressedRows(const Table& table, std::size_t width) : columns(table.empty() ? 0 : width) {
    for (const Numbers& row : table) {
      for (std::size_t j = 0; j < width; ++j) {
        if (row[j] == 0) continue;
        indices.push_back(static_cast<int>(j));
        values.push_back(static_cast<T>(row[j]));
      }
      starts.push_back(static_cast<int>(indices.size()));
    }
  }

  [[nodiscard]] SparseMatrixView<T> view() const {
    return {starts.size() - 1, columns, starts, indices, values};
  }

  std::size_t columns;
  std::vector<int> starts{0};
  std::vector<int> indices;
  std::vector<T> values;
};

/// A case in the solver's form, with room for its answer.
template <class T = double>
struct PosedProgram {
  explicit PosedProgram(const ProgramCase& given)
      : hessian(given.hessian, given.cost.size()),
        matrix(given.matrix, given.cost.size()),
        cost(given.cost.begin(), given.cost.end()),
        row_lower(given.row_lower.begin(), given.row_lower.end()),
        row_upper(given.row_upper.begin(), given.row_upper.end()),
        lower(given.lower.begin(), given.lower.end()),
        upper(given.upper.begin(), given.upper.end()),
        offset(given.offset),
        x(cost.size()),
        duals(given.matrix.size()),
        reduced_costs(cost.size()) {}

  [[nodiscard]] QuadraticProgram<T> view() const {
    return {hessian.view(), {cost, matrix.view(), row_lower, row_upper, lower, upper, offset}};
  }

  Result solve(const Settings& settings = {.tolerance = 1e-9}) {
    return QpSolver<T>(Device::cpu(), settings).solve(view(), {x, duals, reduced_costs});
  }

  CompressedRows<T> hessian;
  CompressedRows<T> matrix;
  std::vector<T> cost, row_lower, row_upper, lower, upper;
  double offset;
  std::vector<T> x, duals, reduced_costs;
};

/// Draws programs whose outcome is known by construction. Their numbers are small integers, so that
/// dependent rows are exactly dependent, and degenerate vertices are common.
class ProgramDraw {
 public:
  explicit ProgramDraw(unsigned seed, int largest = 12, bool linear = false)
      : random_(seed), linear_(linear) {
    columns_ = between(1, largest);
    rows_ = between(0, largest);
  }

  /// Draws x and the multipliers first, and then the bounds and the cost that make them optimal.
  ProgramCase with_optimum(double& objective) {
    const Numbers x = numbers(columns_);
    ProgramCase drawn = with_rows_across(Numbers(columns_));
    for (int j = 0; j < columns_; ++j) {
      drawn.cost[j] = bound(x[j], drawn.lower[j], drawn.upper[j]) - dot(drawn.hessian[j], x);
    }
    for (int i = 0; i < rows_; ++i) {
      const double y = bound(dot(drawn.matrix[i], x), drawn.row_lower[i], drawn.row_upper[i]);
      add(y, drawn.matrix[i], drawn.cost);
    }
    objective = dot(drawn.cost, x);
    for (int j = 0; j < columns_; ++j) objective += x[j] * dot(drawn.hessian[j], x) / 2;
    return drawn;
  }

  /// Adds a row that contradicts a sum of the others. The objective may have no bound either.
  ProgramCase infeasible() {
    double objective = 0;
    ProgramCase drawn = with_optimum(objective);
    if (between(0, 1) == 0) drawn.cost = numbers(columns_);
    Numbers sum(columns_);
    double least = 0;
    const auto weight_for = [&](double lower, double upper) {
      const double weight = between(-2, 2);
      const double limit = weight > 0 ? lower : upper;
      if (std::isinf(limit)) return 0.0;
      least += weight * limit;
      return weight;
    };
    for (int j = 0; j < columns_; ++j) sum[j] = weight_for(drawn.lower[j], drawn.upper[j]);
    for (int i = 0; i < rows_; ++i) {
      add(weight_for(drawn.row_lower[i], drawn.row_upper[i]), drawn.matrix[i], sum);
    }
    drawn.matrix.push_back(sum);
    drawn.row_upper.push_back(least - std::exp2(-between(0, 6)));
    drawn.row_lower.push_back(between(0, 1) == 0 ? -kInf : drawn.row_upper.back());
    return drawn;
  }

  /// Draws a feasible x and a direction, and takes away the bounds that lie in its way.
  ProgramCase unbounded() {
    const Numbers x = numbers(columns_);
    Numbers direction = numbers(columns_);
    direction[0] = 1;
    ProgramCase drawn = with_rows_across(direction);
    drawn.cost = numbers(columns_);
    drawn.cost[0] -= dot(drawn.cost, direction) + std::exp2(-between(0, 6));
    const auto open = [&](double value, double change, double& lower, double& upper) {
      bound(value, lower, upper);
      if (change < 0) lower = -kInf;
      if (change > 0) upper = kInf;
    };
    for (int j = 0; j < columns_; ++j) open(x[j], direction[j], drawn.lower[j], drawn.upper[j]);
    for (int i = 0; i < rows_; ++i) {
      const Numbers& row = drawn.matrix[i];
      open(dot(row, x), dot(row, direction), drawn.row_lower[i], drawn.row_upper[i]);
    }
    return drawn;
  }

  /// Changes the unit of each row and column by up to this many powers of ten, either way.
  ProgramCase in_other_units(ProgramCase drawn, double decades) {
    std::uniform_real_distribution<double> exponent(-decades, decades);
    for (std::size_t j = 0; j < drawn.cost.size(); ++j) {
      scale_column(drawn, j, std::pow(10.0, exponent(random_)));
    }
    for (std::size_t i = 0; i < drawn.matrix.size(); ++i) {
      scale_row(drawn, i, std::pow(10.0, exponent(random_)));
    }
    return drawn;
  }

 private:
  static double dot(const Numbers& a, const Numbers& b) {
    double sum = 0;
    for (std::size_t k = 0; k < a.size(); ++k) sum += a[k] * b[k];
    return sum;
  }

  static void add(double factor, const Numbers& terms, Numbers& sum) {
    for (std::size_t k = 0; k < sum.size(); ++k) sum[k] += factor * terms[k];
  }

  int between(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }

  /// About half are 0.
  Numbers numbers(int count) {
    Numbers drawn(count);
    for (double& number : drawn) number = between(0, 1) * between(-5, 5);
    return drawn;
  }

  /// A P of any rank and an A with dependent rows. P and half of A are orthogonal to `direction`,
  /// whose first entry is 1 unless all are 0.
  ProgramCase with_rows_across(const Numbers& direction) {
    const auto row = [&](bool across) {
      Numbers drawn = numbers(columns_);
      if (across) drawn[0] -= dot(drawn, direction);
      return drawn;
    };
    ProgramCase drawn{Table(columns_, Numbers(columns_)),
                      Numbers(columns_),
                      {},
                      Numbers(rows_),
                      Numbers(rows_),
                      Numbers(columns_),
                      Numbers(columns_)};
    for (int rank = linear_ ? 0 : between(-columns_ / 2, columns_); rank > 0; --rank) {
      const Numbers factor = row(true);
      for (int j = 0; j < columns_; ++j) add(factor[j], factor, drawn.hessian[j]);
    }
    for (int i = 0; i < rows_; ++i) {
      const bool dependent = i > 0 && between(0, 4) == 0;
      drawn.matrix.push_back(dependent ? drawn.matrix[between(0, i - 1)] : row(between(0, 1) == 0));
      if (dependent) add(between(-1, 1), drawn.matrix[between(0, i - 1)], drawn.matrix[i]);
    }
    return drawn;
  }

  /// Draws bounds that `value` meets, and returns a multiplier that suits them.
  double bound(double value, double& lower, double& upper) {
    const auto slack = [&] {
      const int kind = between(0, 4);
      return kind < 2 ? 0 : kind < 4 ? kInf : between(1, 20);
    };
    lower = value - slack();
    upper = value + slack();
    return between(upper == value ? -3 : 0, lower == value ? 3 : 0);
  }

  std::mt19937 random_;
  bool linear_;
  int columns_ = 0;
  int rows_ = 0;
};

}  // namespace stiction::testing
