#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <string_view>

#include "qp/program_case.hpp"

namespace stiction::testing {

/// Its optimum is (2, 6, 0), with the objective −36, at any price over 1/4.
inline ProgramCase with_overtime(double price) {
  return {.cost = {-3, -5, price},
          .matrix = {{3, 2, -1}, {1, 2, 0}},
          .row_upper = {18, 14},
          .lower = {0, 0, 0}};
}

/// The same program with the row 0 ≤ `bound`.
inline ProgramCase with_empty_row(double bound) {
  ProgramCase given = with_overtime(1);
  given.matrix.emplace_back(3);
  given.row_upper.push_back(bound);
  return given;
}

/// x + y ≥ 5 and x + y ≤ 4, while z takes what is left of the budget.
inline ProgramCase contradiction_beside(double budget) {
  return {.cost = {1, 1, -1},
          .matrix = {{-1, -1, 0}, {1, 1, 0}, {1, 1, 1}},
          .row_upper = {-5, 4, budget},
          .lower = {0, 0, 0}};
}

/// Nothing stops the first column.
inline ProgramCase ray_beside(double cost) {
  return {.cost = {-1, cost}, .matrix = {{-1, -1}, {-1, 1}}, .row_upper = {1, 1}, .lower = {0, 0}};
}

/// Ways to bring very large or very small numbers into a program. None changes its verdict, or
/// which values of its own columns are optimal.
enum class Rescaling : std::uint8_t {
  none,
  costs,           ///< All are multiplied by one constant.
  bounds,          ///< The same, for every bound.
  rows,            ///< Each is multiplied by its own constant.
  columns,         ///< The same.
  one_penalty,     ///< A row may be missed at a huge price.
  many_penalties,  ///< Each row may.
  paid_penalty,    ///< A huge price that cannot be avoided.
  one_budget,      ///< A new column takes what is left of a huge budget.
  many_budgets,    ///< There are more of those than other rows.
  loose_bounds,    ///< Huge numbers stand in for infinity.
  big_m,           ///< A column is switched on by x ≤ M z.
  rounded_zeros,   ///< Bounds and costs of 0 are off by rounding, and there is an empty row.
};

inline constexpr std::array<std::string_view, 13> kRescalingNames{
    "none",         "costs",          "bounds",       "rows",       "columns",
    "one_penalty",  "many_penalties", "paid_penalty", "one_budget", "many_budgets",
    "loose_bounds", "big_m",          "rounded_zeros"};

/// A drawn program with a known verdict, before and after it has been rescaled.
class RescaledCase {
 public:
  RescaledCase(unsigned seed, int largest, bool linear, Status verdict)
      : verdict_(verdict), random_(seed) {
    ProgramDraw draw(seed, largest, linear);
    plain_ = verdict == Status::solved       ? draw.with_optimum(optimum_)
             : verdict == Status::infeasible ? draw.infeasible()
                                             : draw.unbounded();
    posed_ = plain_;
    units_.assign(plain_.cost.size(), 1);
  }

  [[nodiscard]] Status verdict() const { return verdict_; }
  [[nodiscard]] const ProgramCase& posed() const { return posed_; }

  /// The huge numbers have from 6 up to `decades` digits.
  void apply(Rescaling rescaling, double decades) {
    const double huge = power_of_ten(6, decades);
    const double factor = random_() % 2 == 0 ? huge : 1 / huge;
    switch (rescaling) {
      case Rescaling::none:
        return;
      case Rescaling::costs:
        return scale_objective(factor);
      case Rescaling::bounds:
        return scale_bounds(factor);
      case Rescaling::rows:
        return scale_rows(decades);
      case Rescaling::columns:
        return scale_columns(decades / 2);
      case Rescaling::one_penalty:
        return add_penalties(huge, 1);
      case Rescaling::many_penalties:
        return add_penalties(huge, posed_.matrix.size());
      case Rescaling::paid_penalty:
        return add_paid_penalty(huge);
      case Rescaling::one_budget:
        return add_budgets(huge, 1);
      case Rescaling::many_budgets:
        return add_budgets(huge, 2 + 2 * posed_.matrix.size());
      case Rescaling::loose_bounds:
        return loosen(huge);
      case Rescaling::big_m:
        return add_switch(huge);
      case Rescaling::rounded_zeros:
        return round_zeros();
    }
  }

  /// How far an answer is from feasible and optimal in the plain program, whose numbers are small
  /// integers. It owes nothing to the library's own measure.
  [[nodiscard]] double error_of(const Numbers& answer) const {
    Numbers x = units_;
    for (std::size_t j = 0; j < x.size(); ++j) x[j] *= answer[j];
    double error = 0;
    const auto add_product = [&](const Numbers& row, double& sum, double& terms) {
      for (std::size_t j = 0; j < x.size(); ++j) {
        sum += row[j] * x[j];
        terms += std::abs(row[j]) * std::min(std::abs(x[j]), kLargestPlainValue);
      }
    };
    for (std::size_t i = 0; i < plain_.matrix.size(); ++i) {
      double activity = 0;
      double terms = 1;
      add_product(plain_.matrix[i], activity, terms);
      error = std::max({error, (plain_.row_lower[i] - activity) / terms,
                        (activity - plain_.row_upper[i]) / terms});
    }
    Numbers mean_gradient = plain_.cost;
    for (std::size_t j = 0; j < x.size(); ++j) {
      for (std::size_t k = 0; k < x.size(); ++k) {
        mean_gradient[j] += plain_.hessian[j][k] * x[k] / 2;
      }
    }
    double excess = -optimum_;
    double terms = 1 + std::abs(optimum_);
    add_product(mean_gradient, excess, terms);
    return std::max(error, std::abs(excess) / terms);
  }

 private:
  static constexpr double kLargestPlainValue = 100;

  double power_of_ten(double least, double most) {
    return std::pow(10.0, std::uniform_real_distribution(least, most)(random_));
  }

  std::size_t add_column(double cost, double lower, double upper) {
    posed_.cost.push_back(cost);
    posed_.lower.push_back(lower);
    posed_.upper.push_back(upper);
    for (Numbers& row : posed_.matrix) row.push_back(0);
    for (Numbers& row : posed_.hessian) row.push_back(0);
    posed_.hessian.emplace_back(posed_.cost.size());
    return posed_.cost.size() - 1;
  }

  Numbers& add_row(double lower, double upper) {
    posed_.row_lower.push_back(lower);
    posed_.row_upper.push_back(upper);
    return posed_.matrix.emplace_back(posed_.cost.size());
  }

  static void scale(Numbers& numbers, double factor) {
    for (double& number : numbers) number *= factor;
  }

  void scale_objective(double factor) {
    scale(posed_.cost, factor);
    for (Numbers& row : posed_.hessian) scale(row, factor);
  }

  void scale_bounds(double factor) {
    for (Numbers* bounds : {&posed_.row_lower, &posed_.row_upper, &posed_.lower, &posed_.upper}) {
      scale(*bounds, factor);
    }
    for (Numbers& row : posed_.hessian) scale(row, 1 / factor);
    scale(units_, 1 / factor);
  }

  void scale_rows(double decades) {
    for (std::size_t i = 0; i < posed_.matrix.size(); ++i) {
      // A tiny bound on an empty row counts as rounding.
      if (std::ranges::all_of(posed_.matrix[i], [](double a) { return a == 0; })) continue;
      scale_row(posed_, i, power_of_ten(-decades, decades));
    }
  }

  void scale_columns(double decades) {
    for (std::size_t j = 0; j < posed_.cost.size(); ++j) {
      const double unit = power_of_ten(-decades, decades);
      scale_column(posed_, j, unit);
      if (j < units_.size()) units_[j] *= unit;
    }
  }

  // The price is far above any multiplier, so it is never paid. A contradiction must outlast it.
  void add_penalties(double price, std::size_t rows) {
    const double upper = verdict_ == Status::infeasible ? 0x1p-16 : kInf;
    for (std::size_t i = 0; i < std::min(rows, posed_.matrix.size()); ++i) {
      for (const double sign : {-1, 1}) {
        const std::size_t column = add_column(price, 0, upper);
        posed_.matrix[i][column] = sign;
      }
    }
  }

  // z + w ≥ 1, where z is the cheaper and also stands in the first row, whose bounds allow for it.
  void add_paid_penalty(double price) {
    const std::size_t z = add_column(price, 0, 1);
    const std::size_t w = add_column(2 * price, 0, kInf);
    if (!posed_.matrix.empty()) {
      const double entry = verdict_ == Status::infeasible ? 0x1p-12 : 1;
      posed_.matrix[0][z] = entry;
      posed_.row_lower[0] += entry;
      posed_.row_upper[0] += entry;
    }
    Numbers& row = add_row(1, kInf);
    row[z] = row[w] = 1;
  }

  // z + aᵀx ≤ budget with a free z of cost −1 adds aᵀx to the objective, which the costs take back.
  void add_budgets(double budget, std::size_t count) {
    for (std::size_t k = 0; k < count; ++k) {
      const std::size_t z = add_column(-1, verdict_ == Status::unbounded ? -kInf : 0, kInf);
      Numbers& row = add_row(k % 2 == 0 ? -kInf : budget, budget);
      row[z] = 1;
      for (std::size_t j = 0; j < units_.size(); ++j) {
        row[j] = random_() % (count + 1) < 2 ? 1 : 0;
        posed_.cost[j] -= row[j];
      }
    }
  }

  // They would stop a ray. Where the optimum is not unique, one as far out as they are is right
  // too.
  void loosen(double bound) {
    for (std::size_t j = 0; j < units_.size() && verdict_ != Status::unbounded; ++j) {
      posed_.lower[j] = std::max(posed_.lower[j], -bound);
      posed_.upper[j] = std::min(posed_.upper[j], bound);
    }
    const std::size_t z = add_column(1, 0, bound);
    add_row(-bound, bound)[z] = 1;
  }

  // The demand d ≥ 5 needs z ≥ 5/M, at a price of M. A tiny error in z would spare that price.
  void add_switch(double most) {
    const std::size_t d = add_column(0, 5, kInf);
    const std::size_t z = add_column(most, 0, 1);
    Numbers& row = add_row(-kInf, 0);
    row[d] = 1;
    row[z] = -most;
    if (posed_.matrix.size() == 1 || verdict_ == Status::infeasible) return;
    posed_.matrix[0][d] = 1;
    posed_.row_lower[0] += 5;
    posed_.row_upper[0] += 5;
    posed_.cost[z] *= 1000;
  }

  void round_zeros() {
    const auto noise = [&] { return (random_() % 2 == 0 ? 1 : -1) * power_of_ten(-19, -16); };
    for (std::size_t i = 0; i < posed_.matrix.size(); ++i) {
      const double error = noise();
      posed_.row_lower[i] += error;
      posed_.row_upper[i] += error;
    }
    // If all costs were that small, they would be the objective in other units.
    const bool has_cost = std::ranges::any_of(posed_.cost, [](double cost) { return cost != 0; });
    for (double& cost : posed_.cost) cost += has_cost ? noise() : 0;
    add_column(0, 1, 2);  // Likewise if all bounds were.
    add_row(-kInf, -std::abs(noise()));
  }

  Status verdict_;
  std::mt19937 random_;
  double optimum_ = 0;
  ProgramCase plain_;
  ProgramCase posed_;
  Numbers units_;  ///< Of the plain program's columns.
};

/// Calls `check` with some programs of each verdict, under each rescaling.
template <class Check>
void for_each_rescaled_case(bool linear, Check check) {
  constexpr unsigned kSeeds = 12;
  for (std::size_t kind = 0; kind < kRescalingNames.size(); ++kind) {
    for (const Status verdict : {Status::solved, Status::infeasible, Status::unbounded}) {
      for (unsigned seed = 0; seed < kSeeds; ++seed) {
        SCOPED_TRACE(::testing::Message() << kRescalingNames[kind] << ", seed " << seed);
        RescaledCase drawn(seed, 10, linear, verdict);
        drawn.apply(static_cast<Rescaling>(kind), 10);
        check(drawn);
      }
    }
  }
}

/// For an answer at the default tolerance.
inline void expect_right_answer(const RescaledCase& drawn, Status status, const Numbers& x) {
  ASSERT_EQ(to_string(status), to_string(drawn.verdict()));
  if (status != Status::solved) return;
  EXPECT_LT(drawn.error_of(x), 1e-4);
}

}  // namespace stiction::testing
