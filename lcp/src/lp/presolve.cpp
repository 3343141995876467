#include "lp/presolve.hpp"

#include <algorithm>
#include <cmath>

#include "stiction/kernels/internal/pages.hpp"

namespace stiction::lp {
namespace {

// Each round reads the whole matrix, and a chain of rows may give up only one link a round.
constexpr int kMostRounds = 20;

}  // namespace

void Presolve::reduce(const Program& program) {
  program_ = &program;
  rows_.kept.assign(program.rows(), 1);
  rows_.lower.resize(program.rows());
  rows_.upper.resize(program.rows());
  columns_.kept.assign(program.columns(), 1);
  kernels::cpu::reserve_huge_pages(program.columns(), columns_.lower, columns_.upper);
  columns_.lower = program.lower;
  columns_.upper = program.upper;
  offset_ = program.offset;
  singletons_.clear();
  contradiction_ = descent_ = {};

  take_out_fixed_columns();
  for (int round = 0, changes = 1; changes > 0; ++round) {
    changes = survey_rows(round < kMostRounds);
    if (round == kMostRounds) break;
    fix_empty_columns();
    changes += take_out_fixed_columns();
  }
}

int Presolve::take_out_fixed_columns() {
  int taken = 0;
  for (int j = 0; j < program_->columns(); ++j) {
    if (columns_.kept[j] == 0 || columns_.lower[j] != columns_.upper[j]) continue;
    columns_.kept[j] = 0;
    offset_ += program_->cost[j] * columns_.lower[j];
    ++taken;
  }
  return taken;
}

/// Moves the fixed columns into the rows' bounds, and marks the columns that a row still holds.
int Presolve::survey_rows(bool may_take_out) {
  const programs::Matrix& matrix = program_->matrix;
  occupied_.assign(program_->columns(), 0);
  int taken = 0;
  for (int i = 0; i < program_->rows(); ++i) {
    if (rows_.kept[i] == 0) continue;
    double fixed = 0;
    int entries = 0;
    int last_entry = 0;
    for (int k = matrix.starts[i], end = matrix.starts[i + 1]; k < end; ++k) {
      const int j = matrix.indices[k];
      if (columns_.kept[j] == 0) {
        fixed += matrix.values[k] * columns_.lower[j];
      } else {
        occupied_[j] = 1;
        ++entries;
        last_entry = k;
      }
    }
    rows_.lower[i] = program_->row_lower[i] - fixed;
    rows_.upper[i] = program_->row_upper[i] - fixed;
    if (may_take_out && take_out_row(i, entries, last_entry)) {
      rows_.kept[i] = 0;
      ++taken;
    }
  }
  return taken;
}

bool Presolve::take_out_row(int i, int entries, int last_entry) {
  if (std::isinf(rows_.lower[i]) && std::isinf(rows_.upper[i])) return true;
  if (entries == 0) suspect_row(i, 0, 0);
  if (entries != 1) return entries == 0;

  const int j = program_->matrix.indices[last_entry];
  const double a = program_->matrix.values[last_entry];
  double& lower = columns_.lower[j];
  double& upper = columns_.upper[j];
  suspect_row(i, std::min(a * lower, a * upper), std::max(a * lower, a * upper));
  const double from = std::min(rows_.lower[i] / a, rows_.upper[i] / a);
  const double to = std::max(rows_.lower[i] / a, rows_.upper[i] / a);
  if (!(from < programs::kInfinity && to > -programs::kInfinity)) return false;

  singletons_.push_back({i, j, a, from > lower, (to < upper)});
  lower = std::clamp(from, lower, upper);
  upper = std::clamp(to, lower, upper);
  return true;
}

/// The row's activity lies between `least` and `most`.
void Presolve::suspect_row(int i, double least, double most) {
  const double shortfall = rows_.lower[i] - most;
  const double excess = least - rows_.upper[i];
  const double size = 1 + programs::bound_size(program_->row_lower[i], program_->row_upper[i]);
  const double severity = std::max(shortfall, excess) / size;
  if (severity > contradiction_.severity) {
    contradiction_ = {i, shortfall > 0 ? 1.0 : -1.0, severity};
  }
}

void Presolve::fix_empty_columns() {
  for (int j = 0; j < program_->columns(); ++j) {
    if (columns_.kept[j] == 0 || occupied_[j] != 0) continue;
    const double cost = program_->cost[j];
    double& lower = columns_.lower[j];
    double& upper = columns_.upper[j];
    const double wanted = programs::pressed_bound(cost, lower, upper);
    if (std::isinf(wanted) && std::abs(cost) > descent_.severity) {
      descent_ = {j, cost > 0 ? -1.0 : 1.0, std::abs(cost)};
    }
    lower = upper = std::clamp(std::isinf(wanted) ? 0 : wanted, lower, upper);
  }
}

void Presolve::restore_x(std::span<double> x) const {
  for (std::size_t j = 0; j < x.size(); ++j) {
    x[j] = std::clamp(x[j], columns_.lower[j], columns_.upper[j]);
  }
}

void Presolve::restore_duals(std::span<double> y, std::span<double> spare) const {
  pass_to_rows(y, spare, true);
}

void Presolve::restore_ray(std::span<double> y, std::span<double> spare) const {
  pass_to_rows(y, spare, false);
}

// A reduced cost rⱼ that presses on a bound which row i has set belongs to that row: yᵢ = rⱼ/aᵢⱼ.
// That changes r for the row's other columns, which were fixed before it.
void Presolve::pass_to_rows(std::span<double> y, std::span<double> reduced_costs,
                            bool with_cost) const {
  if (singletons_.empty()) return;
  const programs::Matrix& matrix = program_->matrix;
  std::ranges::fill(reduced_costs, 0);
  if (with_cost) std::ranges::copy(program_->cost, reduced_costs.begin());
  matrix.add_transposed_product(y, reduced_costs, -1);
  for (std::size_t left = singletons_.size(); left > 0; --left) {
    const Singleton& singleton = singletons_[left - 1];
    const double pressure = reduced_costs[singleton.column];
    if (!(pressure > 0 ? singleton.set_lower : singleton.set_upper)) continue;
    const double multiplier = pressure / singleton.coefficient;
    y[singleton.row] += multiplier;
    for (int k = matrix.starts[singleton.row]; k < matrix.starts[singleton.row + 1]; ++k) {
      reduced_costs[matrix.indices[k]] -= multiplier * matrix.values[k];
    }
    reduced_costs[singleton.column] = 0;
  }
}

bool Presolve::infeasibility_ray(std::span<double> y, std::span<double> spare) const {
  if (contradiction_.line < 0) return false;
  std::ranges::fill(y, 0);
  y[contradiction_.line] = contradiction_.direction;
  restore_ray(y, spare);
  return true;
}

bool Presolve::unboundedness_ray(std::span<double> x) const {
  if (descent_.line < 0) return false;
  std::ranges::fill(x, 0);
  x[descent_.line] = descent_.direction;
  return true;
}

}  // namespace stiction::lp
