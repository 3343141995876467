#include "lp/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "stiction/kernels/internal/pages.hpp"

namespace stiction::lp {
namespace {

constexpr int kGeometricPasses = 12;
constexpr int kRuizPasses = 10;
// Passes end early once no scale moves by more than this.
constexpr double kSettledScale = 0.01;
// An entry this small beside the largest of both its row and its column is noise, such as rounding
// leaves. To centre the ranges on it would throw all the others out of scale.
constexpr double kNoiseLevel = 1e-4;
// A line's range counts as no wider than this.
constexpr double kWidestRange = 1e-8;

// The power method's estimate is too low, by about this factor after so many steps. Should it be
// lower still, the iteration notices and shortens its step.
constexpr int kPowerSteps = 20;
constexpr double kNormMargin = 1.1;
// Later paces may bring the norm nearer to 1, so a step past the safe one must promise much.
constexpr double kPromisingNorm = 0.6;

/// Divides a line's scale by its `size`, and says whether that was a real change.
bool divide(double& scale, double size) {
  if (!std::isnormal(size) || !std::isnormal(scale / size)) return false;
  scale /= size;
  return std::abs(size - 1) > kSettledScale;
}

double centre_of_range(double least, double largest) {
  return std::sqrt(std::max(least, kWidestRange * largest)) * std::sqrt(largest);
}

/// ‖term(0), …, term(count − 1)‖₂, without overflow.
template <class Term>
double norm_of(int count, Term term) {
  long double sum = 0;
  for (int k = 0; k < count; ++k) {
    const long double value = term(k);
    sum += value * value;
  }
  return static_cast<double>(std::sqrt(sum));
}

}  // namespace

void Scaling::fit(const Program& program, const Presolve& presolve) {
  program_ = &program;
  presolve_ = &presolve;
  kernels::cpu::reserve_huge_pages(program.columns(), column_scale_, gathered_, spare_);
  row_scale_.assign(presolve.rows().kept.begin(), presolve.rows().kept.end());
  column_scale_.assign(presolve.columns().kept.begin(), presolve.columns().kept.end());

  // The matrices of networks and coverings need no more than the last pass, and without negative
  // entries that leaves ‖A‖₂ = 1.
  const Values& values = program.matrix.values;
  const auto differ = [](double a, double b) { return std::abs(a) != std::abs(b); };
  if (std::ranges::adjacent_find(values, differ) != values.end()) even_out_entries();
  equilibrate(std::plus<>{});
  find_units();
  const bool may_cancel = std::ranges::any_of(values, [](double value) { return value < 0; });
  step_ = kernels::kSafeStep / (may_cancel ? estimate_norm() : 1);
}

void Scaling::mark_noise() {
  const programs::Matrix& matrix = program_->matrix;
  Values& column_largest = gathered_;
  column_largest.assign(program_->columns(), 0);
  for (int k = 0; k < matrix.entries(); ++k) {
    double& largest = column_largest[matrix.indices[k]];
    largest = std::max(largest, std::abs(matrix.values[k]));
  }
  is_noise_.resize(matrix.entries());
  for (int i = 0; i < program_->rows(); ++i) {
    double largest = 0;
    for (int k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
      largest = std::max(largest, std::abs(matrix.values[k]));
    }
    for (int k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
      is_noise_[k] = std::abs(matrix.values[k]) <
                     kNoiseLevel * std::min(largest, column_largest[matrix.indices[k]]);
    }
  }
}

void Scaling::even_out_entries() {
  mark_noise();
  for (int pass = 0; pass < kGeometricPasses; ++pass) {
    if (!centre_ranges()) break;
  }
  for (int pass = 0; pass < kRuizPasses; ++pass) {
    if (!equilibrate([](double a, double b) { return std::max(a, b); })) break;
  }
}

/// Calls `visit(column, size, entry)` with the scaled magnitude of each of a row's entries.
template <class Visit>
void Scaling::for_each_size(int row, Visit visit) const {
  const programs::Matrix& matrix = program_->matrix;
  const double scale = row_scale_[row];
  if (scale == 0) return;
  for (int k = matrix.starts[row], end = matrix.starts[row + 1]; k < end; ++k) {
    const int j = matrix.indices[k];
    if (column_scale_[j] != 0) visit(j, std::abs(matrix.values[k]) * scale * column_scale_[j], k);
  }
}

// Divides each row, and then each column, by the geometric mean of its least and largest entry.
bool Scaling::centre_ranges() {
  Values& column_least = spare_;
  Values& column_largest = gathered_;
  column_least.assign(program_->columns(), programs::kInfinity);
  column_largest.assign(program_->columns(), 0);
  bool changed = false;
  for (int i = 0; i < program_->rows(); ++i) {
    double least = programs::kInfinity;
    double largest = 0;
    for_each_size(i, [&](int /*j*/, double size, int k) {
      if (is_noise_[k]) return;
      least = std::min(least, size);
      largest = std::max(largest, size);
    });
    changed |= divide(row_scale_[i], centre_of_range(least, largest));
    for_each_size(i, [&](int j, double size, int k) {
      if (is_noise_[k]) return;
      column_least[j] = std::min(column_least[j], size);
      column_largest[j] = std::max(column_largest[j], size);
    });
  }
  for (int j = 0; j < program_->columns(); ++j) {
    changed |= divide(column_scale_[j], centre_of_range(column_least[j], column_largest[j]));
  }
  return changed;
}

// Divides rows and columns at once by the roots of their norms. With the largest entry as the norm
// this is Ruiz's pass. With the sum it is Pock and Chambolle's, after which ‖A‖₂ ≤ 1.
template <class Combine>
bool Scaling::equilibrate(Combine combine) {
  gathered_.assign(program_->columns(), 0);
  bool changed = false;
  for (int i = 0; i < program_->rows(); ++i) {
    double norm = 0;
    for_each_size(i, [&](int j, double size, int /*k*/) {
      norm = combine(norm, size);
      gathered_[j] = combine(gathered_[j], size);
    });
    changed |= divide(row_scale_[i], std::sqrt(norm));
  }
  for (int j = 0; j < program_->columns(); ++j) {
    changed |= divide(column_scale_[j], std::sqrt(gathered_[j]));
  }
  return changed;
}

void Scaling::find_units() {
  const Program& program = *program_;
  const Presolve::Lines& rows = presolve_->rows();
  const double scaled_bounds = norm_of(program.rows(), [&](int i) {
    return row_scale_[i] * programs::bound_size(rows.lower[i], rows.upper[i]);
  });
  const double scaled_cost =
      norm_of(program.columns(), [&](int j) { return column_scale_[j] * program.cost[j]; });
  const double bounds = norm_of(program.rows(), [&](int i) {
    return programs::bound_size(program.row_lower[i], program.row_upper[i]);
  });
  units_ = {.bound_scale = 1 / (1 + scaled_bounds),
            .cost_scale = 1 / (1 + scaled_cost),
            .offset = presolve_->offset(),
            .bound_norm = bounds,
            .cost_norm = norm_of(program.columns(), [&](int j) { return program.cost[j]; }),
            .rows = static_cast<int>(std::ranges::count(rows.kept, 1)),
            .columns = static_cast<int>(std::ranges::count(presolve_->columns().kept, 1))};
}

// The power method on AᵀA. It gives the bound of 1 as soon as that is seen to be fair.
double Scaling::estimate_norm() {
  const programs::Matrix& matrix = program_->matrix;
  Values& v = spare_;
  Values& image = gathered_;
  v.resize(program_->columns());
  std::minstd_rand random;
  for (double& entry : v) entry = 0.5 + static_cast<double>(random()) / std::minstd_rand::max();

  double estimate = 0;
  for (int step = 0; step < kPowerSteps; ++step) {
    const double length = std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0));
    for (std::size_t j = 0; j < v.size(); ++j) v[j] *= column_scale_[j] / length;
    std::ranges::fill(image, 0);
    for (int i = 0; i < matrix.rows(); ++i) {
      const int first = matrix.starts[i];
      const int end = matrix.starts[i + 1];
      double product = 0;
      for (int k = first; k < end; ++k) product += matrix.values[k] * v[matrix.indices[k]];
      product = product * row_scale_[i] * row_scale_[i];
      for (int k = first; k < end; ++k) image[matrix.indices[k]] += matrix.values[k] * product;
    }
    for (std::size_t j = 0; j < v.size(); ++j) v[j] = image[j] * column_scale_[j];
    estimate = std::pow(std::inner_product(v.begin(), v.end(), v.begin(), 0.0), 0.25);
    if (!(estimate > 0 && estimate < kPromisingNorm)) return 1;
  }
  return kNormMargin * estimate;
}

kernels::PdhgProblem Scaling::problem(std::span<const double> x, std::span<const double> y) const {
  const programs::Matrix& matrix = program_->matrix;
  return {.starts = matrix.starts,
          .indices = matrix.indices,
          .values = matrix.values,
          .cost = program_->cost,
          .columns = {column_scale_, presolve_->columns().lower, presolve_->columns().upper, x},
          .rows = {row_scale_, presolve_->rows().lower, presolve_->rows().upper, y},
          .units = units_};
}

}  // namespace stiction::lp
