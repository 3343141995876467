#include "program/least_sizes.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "program/algebra.hpp"
#include "program/curtis_reid.hpp"

// Curtis and Reid's scaling gives the sizes s of the columns and r of the rows, up to a factor for
// each connected part of A. That factor is the largest under which no size exceeds a bound of its
// line, bounds of 0 aside. A part's only such bounds may be huge, so the geometric mean of its s is
// also kept to 1. The objective's size is then the least of its terms |cⱼ| sⱼ and Pⱼⱼ sⱼ².
namespace stiction::programs {
namespace {

// Every solve and every check pays for this fit, and needs only the order of magnitude.
constexpr CurtisReidSettings kRoughFit{.most_steps = 10, .tolerance = 0.1, .row_share = 1};
// With fewer, it takes under 0.1 s, and is finished so that even a limit of 0 gets a verdict.
constexpr int kFewestEntriesToBreakOff = 500'000;

// A bound or a cost is zero but for rounding if it is as small as a few hundred roundings of 1, and
// also negligible beside all that are larger. Either test alone would mistake small units, or a
// small row beside a large one.
constexpr double kRoundingOfOne = 1e-13;
constexpr double kNegligibleShare = 1e-12;
// An entry of A is rounding if it is this small beside both its row and its column.
constexpr double kRoundingInEntry = 1e-14;
// An empty row has no units, so it may also hold a few roundings of the median row's bound.
constexpr double kRoundingsInEmptyRow = 4;

double curvature_of(const GivenProgram& program, int j) {
  double diagonal = 0;
  program.hessian.for_each_in(j, [&](int k, double value, int) {
    if (k == j) diagonal = std::abs(value);
  });
  return diagonal;
}

/// Calls `visit(line, bound)` with each finite bound but 0. The lines are the columns and then the
/// rows. A column with curvature has one more, cⱼ/Pⱼⱼ, at which it would come to rest by itself.
template <class Visit>
void for_each_bound(const GivenProgram& program, Visit visit) {
  const int n = program.columns();
  for (int line = 0; line < n + program.rows(); ++line) {
    const auto [lower, upper] = line < n ? program.bounds[line] : program.row_bounds[line - n];
    const bool curved = line < n && program.hessian.entries > 0;
    const double at_rest = curved ? program.cost[line] / curvature_of(program, line) : 0;
    for (const double bound : {lower, upper, at_rest}) {
      if (bound != 0 && std::isfinite(bound)) visit(line, std::abs(bound));
    }
  }
}

/// Makes the values that `is_rounding(index, value)` picks read as 0, in a copy if there are any.
template <class IsRounding>
void clear_rounding(Numbers& numbers, int count, Values& copy, IsRounding is_rounding) {
  const Numbers given = numbers;
  bool copied = false;
  for (int k = 0; k < count; ++k) {
    if (given[k] == 0 || !is_rounding(k, std::abs(given[k]))) continue;
    if (!std::exchange(copied, true)) {
      copy.resize(count);
      for (int l = 0; l < count; ++l) copy[l] = given[l];
      numbers = Numbers(copy.data());
    }
    copy[k] = 0;
  }
}

double median_row_bound(const GivenProgram& program, std::span<const bool> occupied,
                        Scratch scratch) {
  const std::span<double> sizes = scratch.take<double>(program.rows());
  auto last = sizes.begin();
  for (int i = 0; i < program.rows(); ++i) {
    const double size = program.row_bounds[i].size();
    if (occupied[i] && size > 0) *last++ = size;
  }
  return lower_median({sizes.begin(), last});
}

}  // namespace

void LeastSizeFinder::fit(GivenProgram& program, const Deadline& deadline) {
  sizes_.resize(static_cast<std::size_t>(program.columns()) + program.rows());
  const bool is_large = program.matrix.entries >= kFewestEntriesToBreakOff;
  if (!find_sizes(program, is_large ? deadline : Deadline())) {
    program.is_complete = false;
    program.overtime.look();
    std::ranges::fill(sizes_, 1);
  }
  program.least = {std::span(sizes_).first(program.columns()),
                   std::span(sizes_).last(program.rows())};
  clear_rounded_bounds(program);
  size_objective(program);
}

bool LeastSizeFinder::find_sizes(const GivenProgram& program, const Deadline& deadline) {
  if (deadline.has_passed()) return false;
  const GivenMatrix matrix = without_rounding(program.matrix, program.scratch, deadline);
  if (deadline.has_passed()) return false;
  fit_curtis_reid(matrix, kRoughFit, program.scratch, deadline, sizes_);
  if (deadline.has_passed()) return false;
  tie_to_least_bounds(program, matrix, deadline);
  return !deadline.has_passed();
}

// The logarithm of an entry that is only rounding would outweigh all others. A column's entries are
// compared as shares of their rows' largest, so that no factor on a row matters.
GivenMatrix LeastSizeFinder::without_rounding(const GivenMatrix& matrix, Scratch scratch,
                                              const Deadline& deadline) {
  const std::span<double> of_row = scratch.take<double>(matrix.rows);
  const std::span<double> of_column = scratch.take<double>(matrix.columns);
  const auto share_of = [&](Entry entry) { return std::abs(entry.value) / of_row[entry.row]; };
  matrix.for_each_entry(
      [&](Entry entry) { of_row[entry.row] = std::max(of_row[entry.row], std::abs(entry.value)); },
      deadline);
  matrix.for_each_entry(
      [&](Entry entry) {
        of_column[entry.column] = std::max(of_column[entry.column], share_of(entry));
      },
      deadline);

  changes_.clear();
  std::size_t shared = 0;
  const auto keep_shared_before = [&](int place) {
    for (; shared < matrix.shared_places.size() && matrix.shared_places[shared] < place; ++shared) {
      changes_.add(matrix.shared_places[shared], matrix.shared_values[shared]);
    }
  };
  GivenMatrix rest = matrix;
  matrix.for_each_entry(
      [&](Entry entry) {
        if (share_of(entry) >= kRoundingInEntry * of_column[entry.column]) return;
        keep_shared_before(entry.place + 1);
        if (!changes_.places.empty() && changes_.places.back() == entry.place) {
          changes_.values.back() = 0;
        } else {
          changes_.add(entry.place, 0);
        }
        --rest.entries;
      },
      deadline);
  if (rest.entries == matrix.entries) return matrix;
  keep_shared_before(matrix.places());
  rest.shared_places = changes_.places;
  rest.shared_values = changes_.values;
  rest.plain_values = nullptr;
  return rest;
}

// A part with no bound that is surely real is held against the least of the other parts.
void LeastSizeFinder::tie_to_least_bounds(const GivenProgram& program, const GivenMatrix& matrix,
                                          const Deadline& deadline) {
  Scratch scratch = program.scratch;
  const std::span<std::uint32_t> parts = scratch.take<std::uint32_t>(sizes_.size());
  const std::span<double> shifts = scratch.take<double>(sizes_.size(), kInfinity);
  const std::span<float> negligible = scratch.take<float>(sizes_.size());
  find_components(matrix, parts, deadline);
  const auto lower_shifts = [&](auto counts) {
    for_each_bound(program, [&](int line, double bound) {
      if (!counts(bound)) return;
      const double shift = std::log(bound) - sizes_[line];
      const bool is_rounding = bound <= kRoundingOfOne && shift <= negligible[parts[line]];
      if (!is_rounding) shifts[parts[line]] = std::min(shifts[parts[line]], shift);
    });
  };
  lower_shifts([](double bound) { return bound > kRoundingOfOne; });
  double least = kInfinity;
  for (int j = 0; j < program.columns(); ++j) least = std::min(least, shifts[parts[j]]);
  const auto shift_of = [&](std::size_t part, double otherwise) {
    const double shift = std::isfinite(shifts[part]) ? shifts[part] : least;
    return std::isfinite(shift) ? std::min(shift, 0.0) : otherwise;
  };
  for (std::size_t part = 0; part < shifts.size(); ++part) {
    negligible[part] = static_cast<float>(shift_of(part, -kInfinity) + std::log(kNegligibleShare));
  }
  lower_shifts([](double bound) { return bound <= kRoundingOfOne; });
  for (std::size_t line = 0; line < sizes_.size(); ++line) {
    sizes_[line] = size_from_logarithm(sizes_[line] + shift_of(parts[line], 0));
  }
}

void LeastSizeFinder::clear_rounded_bounds(GivenProgram& program) {
  Scratch scratch = program.scratch;
  const std::span<bool> occupied = scratch.take<bool>(program.rows());
  program.matrix.for_each_entry([&](Entry entry) { occupied[entry.row] = true; });
  const double in_empty_row =
      std::max(kRoundingOfOne, kRoundingsInEmptyRow * program.rounding *
                                   median_row_bound(program, occupied, scratch));
  const auto is_rounding = [&](int i, double bound) {
    if (!occupied[i]) return bound <= in_empty_row;
    return bound <= std::min(kRoundingOfOne, kNegligibleShare * program.least.of_rows[i]);
  };
  clear_rounding(program.row_bounds.lower, program.rows(), row_lower_, is_rounding);
  clear_rounding(program.row_bounds.upper, program.rows(), row_upper_, is_rounding);
}

void LeastSizeFinder::size_objective(GivenProgram& program) {
  const auto least_term = [&](auto counts) {
    double least = kInfinity;
    const auto offer = [&](double coefficient, double term) {
      if (coefficient > 0 && counts(coefficient, term)) least = std::min(least, term);
    };
    for (int j = 0; j < program.columns(); ++j) {
      const double cost = std::abs(program.cost[j]);
      const double curvature = curvature_of(program, j);
      offer(cost, cost * sizes_[j]);
      offer(curvature, curvature * sizes_[j] * sizes_[j]);
    }
    return least;
  };
  const double sure =
      least_term([](double coefficient, double) { return coefficient > kRoundingOfOne; });
  const double negligible = std::isinf(sure) ? 0 : kNegligibleShare * sure;
  const double least = least_term([&](double, double term) { return term > negligible; });
  program.least.of_objective = std::isinf(least) ? 1 : size_from_logarithm(std::log(least));
  clear_rounding(program.cost, program.columns(), cost_, [&](int j, double cost) {
    return cost <= std::min(kRoundingOfOne, kNegligibleShare * program.least.of_reduced_cost(j));
  });
}

Values least_sizes(const Program& program, const Deadline& deadline) {
  ScratchMemory memory;
  GivenProgram view = view_of(program, memory);
  LeastSizeFinder finder;
  finder.fit(view, deadline);
  Values sizes(view.least.of_columns.begin(), view.least.of_columns.end());
  sizes.insert(sizes.end(), view.least.of_rows.begin(), view.least.of_rows.end());
  return sizes;
}

}  // namespace stiction::programs
