// Geometric passes, then the equilibration of Ruiz (2001), and last the diagonal preconditioner of
// Pock and Chambolle (2011).

#include "lp/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <utility>

#include "program/algebra.hpp"
#include "stiction/kernels/internal/pages.hpp"

namespace stiction::lp {
namespace {

constexpr int kGeometricPasses = 12;
constexpr int kRuizPasses = 10;
// Passes end early once no scale moves by more than this.
constexpr double kScaleTolerance = 0.01;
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

// In a norm of the bounds or the costs, none counts for more than this many times their median.
constexpr double kMostOverMedian = 1e3;

/// Divides a line's scale by its `size`, and says whether that was a real change.
bool divide(double& scale, double size) {
  if (!std::isnormal(size) || !std::isnormal(scale / size)) return false;
  scale /= size;
  return std::abs(size - 1) > kScaleTolerance;
}

/// The range of the magnitudes in a line.
struct SizeRange {
  double least = programs::kInfinity;
  double largest = 0;

  void include(double size) {
    least = std::min(least, size);
    largest = std::max(largest, size);
  }

  [[nodiscard]] double centre() const {
    return std::sqrt(std::max(least, kWidestRange * largest)) * std::sqrt(largest);
  }
};

/// The norm of the terms, or 0 if all are. A few huge ones, such as a penalty or a stand-in for
/// infinity, say nothing of the others, so they are cut down.
template <class Term>
double trimmed_norm(int count, Term term, programs::Scratch scratch) {
  const std::span<double> sizes = scratch.take<double>(count);
  auto last = sizes.begin();
  for (int k = 0; k < count; ++k) {
    const double size = std::abs(term(k));
    if (size > 0) *last++ = size;
  }
  const double median = programs::lower_median({sizes.begin(), last});
  double sum = 0;
  for (const double size : std::span(sizes.begin(), last)) {
    const double ratio = std::min(size / median, kMostOverMedian);
    sum += ratio * ratio;
  }
  return median * std::sqrt(sum);
}

}  // namespace

void Scaling::fit(const GivenProgram& program, const Presolve& presolve, const Deadline& deadline) {
  program_ = &program;
  kernels::cpu::reserve_huge_pages(program.columns(), column_scale_);
  row_scale_.assign(presolve.kept_rows().begin(), presolve.kept_rows().end());
  column_scale_.assign(presolve.kept_columns().begin(), presolve.kept_columns().end());

  SizeRange range;
  double least = 0;
  program.matrix.for_each_entry(
      [&](Entry entry) {
        range.include(std::abs(entry.value));
        least = std::min(least, entry.value);
      },
      deadline);
  // The matrices of networks and coverings need no more than the last pass, and without negative
  // entries that leaves ‖A‖₂ = 1.
  if (range.least < range.largest) even_out_entries(deadline);
  if (deadline.has_passed()) return;
  equilibrate(std::plus<>{}, deadline);
  if (deadline.has_passed()) return;
  find_units(presolve);
  step_ = kernels::kSafeStep / (least < 0 ? estimate_norm(deadline) : 1);
}

void Scaling::even_out_entries(const Deadline& deadline) {
  mark_noise(deadline);
  if (deadline.has_passed()) return;
  if (is_noise_.empty()) {
    centre_ranges([](int /*place*/) { return true; }, deadline);
  } else {
    centre_ranges([this](std::size_t place) { return !is_noise_[place]; }, deadline);
  }
  for (int pass = 0; pass < kRuizPasses && !deadline.has_passed(); ++pass) {
    if (!equilibrate([](double a, double b) { return std::max(a, b); }, deadline)) break;
  }
}

void Scaling::mark_noise(const Deadline& deadline) {
  const programs::GivenMatrix& matrix = program_->matrix;
  programs::Scratch scratch = program_->scratch;
  const std::span<double> of_row = scratch.take<double>(matrix.rows);
  const std::span<double> of_column = scratch.take<double>(matrix.columns);
  matrix.for_each_entry(
      [&](Entry entry) {
        of_row[entry.row] = std::max(of_row[entry.row], std::abs(entry.value));
        of_column[entry.column] = std::max(of_column[entry.column], std::abs(entry.value));
      },
      deadline);
  is_noise_.clear();
  matrix.for_each_entry(
      [&](Entry entry) {
        const double largest = std::min(of_row[entry.row], of_column[entry.column]);
        if (std::abs(entry.value) >= kNoiseLevel * largest) return;
        is_noise_.resize(matrix.places());
        is_noise_[entry.place] = true;
      },
      deadline);
}

/// Calls `visit(index, size, place)` with the scaled magnitude of each of a line's entries.
template <class Visit>
[[gnu::always_inline]] inline void Scaling::for_each_size(int line, Visit visit) {
  const programs::GivenMatrix& matrix = program_->matrix;
  const double own = line_scale()[line];
  if (own == 0) return;
  const double* across = cross_scale().data();
  // The row's scale comes first, so that the layout changes no bit.
  const double before = matrix.by_rows ? own : 1;
  const double after = matrix.by_rows ? 1 : own;
  matrix.for_each_in(line, [=](int k, double value, int place) {
    if (across[k] != 0) visit(k, std::abs(value) * before * across[k] * after, place);
  });
}

// Each pass divides the rows, and then the columns, by the geometric mean of their least and
// largest entry. One sweep over the matrix centres its lines and gathers the ranges across them.
// `counts(place)` says whether an entry takes part.
template <class Counts>
void Scaling::centre_ranges(Counts counts, const Deadline& deadline) {
  const std::span<double> across = cross_scale();
  const std::span<SizeRange> ranges =
      programs::Scratch(program_->scratch).take<SizeRange>(across.size());
  const auto gather = [&](int line) {
    for_each_size(line, [=](int k, double size, int place) {
      if (counts(place)) ranges[k].include(size);
    });
  };
  bool changed = true;
  const auto centre_across = [&] {
    for (std::size_t k = 0; k < across.size(); ++k) {
      changed |= divide(across[k], std::exchange(ranges[k], {}).centre());
    }
  };
  const programs::GivenMatrix& matrix = program_->matrix;
  kernels::cpu::Poller poller(deadline);
  for (int line = 0; !matrix.by_rows && line < matrix.lines(); ++line) {
    if (poller.stops_after(matrix.length_of(line))) return;
    gather(line);
  }
  for (int pass = 0; pass < kGeometricPasses && changed && !deadline.has_passed(); ++pass) {
    changed = false;
    if (!matrix.by_rows) centre_across();
    for (int line = 0; line < matrix.lines(); ++line) {
      if (poller.stops_after(matrix.length_of(line))) return;
      SizeRange range;
      for_each_size(line, [&](int /*k*/, double size, int place) {
        if (counts(place)) range.include(size);
      });
      changed |= divide(line_scale()[line], range.centre());
      gather(line);
    }
    if (matrix.by_rows) centre_across();
  }
}

// Divides rows and columns at once by the roots of their norms. With the largest entry as the norm
// this is Ruiz's pass. With the sum it is Pock and Chambolle's, after which ‖A‖₂ ≤ 1.
template <class Combine>
bool Scaling::equilibrate(Combine combine, const Deadline& deadline) {
  const std::span<double> across = cross_scale();
  const std::span<double> norms = programs::Scratch(program_->scratch).take<double>(across.size());
  bool changed = false;
  kernels::cpu::Poller poller(deadline);
  for (int line = 0; double& scale : line_scale()) {
    if (poller.stops_after(program_->matrix.length_of(line))) return false;
    double norm = 0;
    for_each_size(line++, [&](int k, double size, int /*place*/) {
      norm = combine(norm, size);
      norms[k] = combine(norms[k], size);
    });
    changed |= divide(scale, std::sqrt(norm));
  }
  for (std::size_t k = 0; k < across.size(); ++k) changed |= divide(across[k], std::sqrt(norms[k]));
  return changed;
}

void Scaling::find_units(const Presolve& presolve) {
  const GivenProgram& program = *program_;
  const programs::LeastSizes& least = program.least;
  double least_bound = programs::kInfinity;
  double least_cost = programs::kInfinity;
  for (int i = 0; i < program.rows(); ++i) {
    if (row_scale_[i] > 0) least_bound = std::min(least_bound, row_scale_[i] * least.of_rows[i]);
  }
  for (int j = 0; j < program.columns(); ++j) {
    if (column_scale_[j] == 0) continue;
    least_cost = std::min(least_cost, column_scale_[j] * least.of_reduced_cost(j));
  }
  double bound_norm = trimmed_norm(
      program.rows(), [&](int i) { return row_scale_[i] * presolve.row_bounds(i).size(); },
      program.scratch);
  if (bound_norm == 0) {
    bound_norm = trimmed_norm(
        program.columns(),
        [&](int j) {
          return column_scale_[j] > 0 ? presolve.bounds(j).size() / column_scale_[j] : 0;
        },
        program.scratch);
  }
  const double cost_norm = trimmed_norm(
      program.columns(), [&](int j) { return column_scale_[j] * program.cost[j]; },
      program.scratch);
  const auto inverse = [](double norm, double floor) {
    const double scale = 1 / std::max(norm, floor);
    return std::isnormal(scale) ? scale : 1;
  };
  const double bound_scale = inverse(bound_norm, least_bound);
  const double cost_scale = inverse(cost_norm, least_cost);
  const double objective_scale = bound_scale * cost_scale;
  units_ = {.bound_scale = bound_scale,
            .cost_scale = cost_scale,
            .offset = objective_scale * program.offset,
            .fixed_objective = objective_scale * presolve.fixed_objective(),
            .least_bound = bound_scale * least_bound,
            .least_cost = cost_scale * least_cost,
            .least_objective = objective_scale * least.of_objective,
            .rows = static_cast<int>(std::ranges::count(presolve.kept_rows(), 1)),
            .columns = static_cast<int>(std::ranges::count(presolve.kept_columns(), 1))};
}

// The power method on AᵀA, or on A Aᵀ if A is stored by columns. It gives the bound of 1 as soon as
// that is seen to be fair.
double Scaling::estimate_norm(const Deadline& deadline) {
  const programs::GivenMatrix& matrix = program_->matrix;
  const std::span<const double> along = line_scale();
  const std::span<const double> across = cross_scale();
  programs::Scratch scratch = program_->scratch;
  const std::span<double> v = scratch.take<double>(across.size());
  const std::span<double> image = scratch.take<double>(across.size());
  std::minstd_rand random;
  for (double& entry : v) entry = 0.5 + static_cast<double>(random()) / std::minstd_rand::max();

  double estimate = 0;
  kernels::cpu::Poller poller(deadline);
  for (int step = 0; step < kPowerSteps && !deadline.has_passed(); ++step) {
    const double length = programs::norm(v);
    for (std::size_t k = 0; k < v.size(); ++k) v[k] *= across[k] / length;
    std::ranges::fill(image, 0);
    for (int line = 0; line < matrix.lines(); ++line) {
      if (poller.stops_after(matrix.length_of(line))) return 1;
      double product = 0;
      matrix.for_each_in(line, [&](int k, double value, int) { product += value * v[k]; });
      product = product * along[line] * along[line];
      matrix.for_each_in(line, [&](int k, double value, int) { image[k] += value * product; });
    }
    for (std::size_t k = 0; k < v.size(); ++k) v[k] = image[k] * across[k];
    estimate = std::sqrt(programs::norm(v));
    if (!(estimate > 0 && estimate < kPromisingNorm)) return 1;
  }
  return kNormMargin * estimate;
}

}  // namespace stiction::lp
