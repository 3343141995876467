// Separation, complete or not, leaves a logistic fit no optimum: Albert and Anderson (1984).

#include "fit/separation.hpp"

#include <algorithm>
#include <cmath>

#include "available_memory.hpp"
#include "messages.hpp"
#include "program/algebra.hpp"
#include "qp/interior_point.hpp"
#include "stiction/lcp/program.hpp"

namespace stiction::fits {
namespace {

// No margin may fall by more than this share of what the best one rises.
constexpr double kForgivenOverlap = 1e-9;
// Along dependent columns, the margins change by rounding alone.
constexpr double kLeastRise = 1e-12;
constexpr double kBytesPerMarginEntry = 72;

/// Maximises the sum of the margins, with none negative and x in a box.
programs::Program widest_margins(const Samples& samples, const Values& units,
                                 const Values& row_sizes) {
  const char* what = "the test for separable classes";
  require_at_most(what, samples.matrix.size(), kMaxProgramElements);
  require_memory(kBytesPerMarginEntry * static_cast<double>(samples.matrix.size()), what);
  const auto n = static_cast<int>(samples.columns());
  programs::Program program{.hessian = programs::Matrix::zero(n),
                            .matrix = {n},
                            .cost = Values(n),
                            .row_lower = Values(samples.rows()),
                            .row_upper = Values(samples.rows(), programs::kInfinity),
                            .lower = Values(n),
                            .upper = units};
  programs::add_multiple(-1, units, program.lower);
  for (std::size_t i = 0; i < samples.rows(); ++i) {
    for (int j = 0; j < n; ++j) {
      const double entry = samples.factors[i] * samples.row(i)[j];
      if (entry == 0) continue;
      program.matrix.append(j, entry);
      program.cost[j] -= entry / row_sizes[i];
    }
    program.matrix.end_row();
  }
  return program;
}

}  // namespace

// Medians, so that one wild sample cannot make the others' margins look like rounding.
Separation::Separation(const Samples& samples, const Deadline& deadline)
    : samples_(&samples), units_(samples.columns()), row_sizes_(samples.rows()) {
  Values column(samples.rows());
  for (std::size_t j = 0; j < samples.columns() && !deadline.has_passed(); ++j) {
    for (std::size_t i = 0; i < samples.rows(); ++i) column[i] = samples.row(i)[j];
    units_[j] = 1 / programs::median_magnitude(column);
    for (std::size_t i = 0; i < samples.rows(); ++i) {
      row_sizes_[i] += std::abs(column[i]) * units_[j];
    }
  }
}

bool Separation::is_shown_by(const Values& direction) const {
  double length = 0;
  for (std::size_t j = 0; j < units_.size(); ++j) {
    length = std::max(length, std::abs(direction[j]) / units_[j]);
  }
  const Values changes = samples_->changes_by(direction);
  double rise = 0;
  double fall = 0;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    // A check that was broken off has not seen all the samples.
    if (std::isnan(changes[i])) return false;
    if (changes[i] == 0) continue;
    rise = std::max(rise, changes[i] / row_sizes_[i]);
    fall = std::max(fall, -changes[i] / row_sizes_[i]);
  }
  return rise > kLeastRise * length && fall <= kForgivenOverlap * rise;
}

bool Separation::exists(Monitor& monitor, double error_so_far) const {
  if (!monitor.allows_work()) return false;
  const programs::Program program = widest_margins(*samples_, units_, row_sizes_);
  programs::InteriorPoint method(program, programs::Units::natural, monitor, 1);
  while (method.advance()) {
    monitor.count_iteration(error_so_far);
    if (is_shown_by(method.x())) return true;
    if (method.errors().largest() <= kLeastRise) break;
  }
  return false;
}

}  // namespace stiction::fits
