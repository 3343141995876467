// The simplest reductions of Andersen and Andersen, "Presolving in linear programming" (1995).

#include "lp/presolve.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "stiction/kernels/internal/pages.hpp"

namespace stiction::lp {
namespace {

// Each round reads the whole matrix, and a chain of rows may give up only one link a round.
constexpr int kMostRounds = 20;

}  // namespace

void Presolve::reduce(const GivenProgram& program, const Deadline& deadline) {
  program_ = &program;
  kernels::cpu::reserve_huge_pages(program.rows(), fixed_activity_);
  kernels::cpu::reserve_huge_pages(program.columns(), narrowed_at_);
  kept_rows_.assign(program.rows(), 1);
  kept_columns_.assign(program.columns(), 1);
  fixed_activity_.assign(program.rows(), 0);
  narrowed_at_.assign(program.columns(), -1);
  narrowed_.clear();
  singletons_.clear();
  fixed_objective_ = 0;
  contradiction_ = descent_ = {};

  take_out_fixed_columns();
  kernels::cpu::Poller poller(deadline);
  for (int round = 0, changes = 1; changes > 0 && !deadline.has_passed(); ++round) {
    changes = inspect_rows(round, poller);
    if (round == kMostRounds || poller.has_stopped()) break;
    fix_empty_columns();
    changes += take_out_fixed_columns();
  }
}

int Presolve::take_out_fixed_columns() {
  int taken = 0;
  for (int j = 0; j < program_->columns(); ++j) {
    const auto [lower, upper] = bounds(j);
    if (kept_columns_[j] == 0 || lower != upper) continue;
    kept_columns_[j] = 0;
    fixed_objective_ += program_->cost[j] * lower;
    ++taken;
  }
  return taken;
}

/// Moves the fixed columns into the rows' bounds, and marks the columns that a row still holds.
int Presolve::inspect_rows(int round, kernels::cpu::Poller& poller) {
  occupied_.assign(program_->columns(), 0);
  const auto add = [this, rows = kept_rows_.data(), columns = kept_columns_.data(),
                    occupied = occupied_.data()](RowContents& contents, Entry entry) {
    if (rows[entry.row] == 0) return;
    if (columns[entry.column] == 0) {
      contents.fixed += entry.value * bounds(entry.column).lower;
    } else {
      occupied[entry.column] = 1;
      contents = {contents.fixed, contents.entries + 1, entry.column, entry.value};
    }
  };
  int taken = 0;
  const auto finish = [&](int i, const RowContents& contents) {
    if (kept_rows_[i] == 0) return;
    fixed_activity_[i] = contents.fixed;
    if (round == kMostRounds || !take_out_row(i, contents, round)) return;
    kept_rows_[i] = 0;
    ++taken;
  };
  program_->matrix.reduce<Side::rows, RowContents>(program_->scratch, add, finish, poller);
  return taken;
}

bool Presolve::take_out_row(int i, const RowContents& contents, int round) {
  const Interval row = row_bounds(i);
  if (std::isinf(row.lower) && std::isinf(row.upper)) return true;
  if (contents.entries == 0) check_row_feasibility(i, 0, 0);
  if (contents.entries != 1) return contents.entries == 0;

  const double a = contents.coefficient;
  const auto [lower, upper] = bounds(contents.column);
  check_row_feasibility(i, std::min(a * lower, a * upper), std::max(a * lower, a * upper));
  const double from = std::min(row.lower / a, row.upper / a);
  const double to = std::max(row.lower / a, row.upper / a);
  if (!(from < programs::kInfinity && to > -programs::kInfinity)) return false;

  singletons_.push_back({i, contents.column, a, round, from > lower, (to < upper)});
  const double least = std::clamp(from, lower, upper);
  narrow(contents.column, {least, std::clamp(to, least, upper)});
  return true;
}

/// The row's activity lies between `least` and `most`.
void Presolve::check_row_feasibility(int i, double least, double most) {
  const double shortfall = row_bounds(i).lower - most;
  const double excess = least - row_bounds(i).upper;
  const double direction = shortfall > 0 ? 1 : -1;
  const double scale = std::abs(program_->row_bounds[i].bound_for(direction)) +
                       std::abs(fixed_activity_[i]) + program_->least.of_rows[i];
  const double severity = std::max(shortfall, excess) / scale;
  if (severity > contradiction_.severity) contradiction_ = {i, direction, severity};
}

void Presolve::fix_empty_columns() {
  for (int j = 0; j < program_->columns(); ++j) {
    if (kept_columns_[j] == 0 || occupied_[j] != 0) continue;
    const double cost = program_->cost[j];
    const double wanted = bounds(j).bound_for(cost);
    if (std::isinf(wanted) && std::abs(cost) > descent_.severity) {
      descent_ = {j, cost > 0 ? -1.0 : 1.0, std::abs(cost)};
    }
    const double value = bounds(j).nearest_to(std::isinf(wanted) ? 0 : wanted);
    narrow(j, {value, value});
  }
}

void Presolve::narrow(int j, Interval to) {
  if (narrowed_at_[j] < 0) {
    narrowed_at_[j] = static_cast<int>(narrowed_.size());
    narrowed_.emplace_back();
  }
  narrowed_[narrowed_at_[j]] = to;
}

void Presolve::restore_x(std::span<double> x) const {
  for (int j = 0; j < std::ssize(x); ++j) x[j] = bounds(j).nearest_to(x[j]);
}

// A reduced cost rⱼ that presses on a bound which row i has set belongs to that row: yᵢ = rⱼ/aᵢⱼ.
// That changes r for the row's other columns, which were fixed in earlier rounds.
void Presolve::pass_to_rows(std::span<double> y, programs::Numbers cost) const {
  if (singletons_.empty()) return;
  const std::span<double> products =
      programs::Scratch(program_->scratch).take<double>(program_->columns());
  int known_for = -1;
  bool stale = true;
  for (std::size_t left = singletons_.size(); left > 0; --left) {
    const Singleton& singleton = singletons_[left - 1];
    if (std::exchange(known_for, singleton.round) != singleton.round &&
        std::exchange(stale, false)) {
      program_->negated_transposed_product(y, products);
    }
    const double r = cost[singleton.column] + products[singleton.column];
    if (r == 0 || !(r > 0 ? singleton.set_lower : singleton.set_upper)) continue;
    y[singleton.row] += r / singleton.coefficient;
    products[singleton.column] = -cost[singleton.column];
    stale = true;
  }
}

bool Presolve::infeasibility_ray(std::span<double> y) const {
  if (contradiction_.line < 0) return false;
  std::ranges::fill(y, 0);
  y[contradiction_.line] = contradiction_.direction;
  restore_ray(y);
  return true;
}

bool Presolve::unboundedness_ray(std::span<double> x) const {
  if (descent_.line < 0) return false;
  std::ranges::fill(x, 0);
  x[descent_.line] = descent_.direction;
  return true;
}

}  // namespace stiction::lp
