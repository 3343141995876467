// A ray is a certificate by Farkas' lemma. Its backward error is that of Oettli and Prager (1964).

#include <algorithm>
#include <cmath>

#include "program/algebra.hpp"
#include "program/certificate.hpp"

namespace stiction::programs {
namespace {

// A contradiction must be larger than this many roundings of its terms: 0.1 + 0.2 ≤ 0.3 is none.
constexpr double kRoundingsInAGain = 4;
// A bound this many times a column's natural size would turn the ray's rounding into a loss.
constexpr double kFarFromNatural = 1e6;
// Within this error, a ray is as good as exact if only the rounding of its terms keeps it from
// that.
constexpr double kMostForgivenError = 1e-2;
// A ray must be exact for a matrix whose entries have moved by no more than this.
constexpr double kMostEntryChange = 1e-6;
// Without its noise, a ray must still rule out any x within ten times its natural size.
constexpr double kMostRemainingError = 0.1;
// Each takes two or three passes over the matrix.
constexpr int kMostDroppingRounds = 50;

/// A column's part in a ray.
struct ColumnSum {
  long double sum = 0;
  double terms = 0;          ///< Their magnitudes.
  double natural_terms = 0;  ///< The same, with no entry below its natural size.
};

/// −P below A. It means nothing past the deadline.
Matrix stack_hessian(const GivenProgram& program, const Deadline& deadline) {
  kernels::cpu::Poller poller(deadline);
  Matrix stacked = copy_of(program.matrix, poller);
  stacked.reserve(static_cast<std::size_t>(stacked.entries()) + program.hessian.entries);
  for (int j = 0; j < program.columns() && !poller.stops_after(program.hessian.length_of(j)); ++j) {
    program.hessian.for_each_in(j, [&](int k, double value, int) { stacked.append(k, -value); });
    stacked.end_row();
  }
  return stacked;
}

}  // namespace

Constraints RayCheck::constraints() const {
  if (kind_ == Ray::infeasibility) return Constraints(*program_);
  const bool curved = program_->hessian.entries > 0;
  return Constraints::of_dual(*program_, curved ? view_of(stacked_) : program_->matrix);
}

void RayCheck::normalise(std::span<double> ray) const {
  const Constraints system = constraints();
  for (int i = 0; i < std::ssize(ray); ++i) {
    if (std::isinf(system.row(i).bound_for(ray[i]))) ray[i] = 0;
  }
  const double largest = largest_magnitude(ray);
  if (largest == 0 || std::isinf(largest)) return;
  const int exponent = std::ilogb(largest);
  for (double& entry : ray) entry = std::ldexp(entry, -exponent);
}

bool RayCheck::prepare() {
  if (!sizes_.empty()) return true;
  if (kind_ == Ray::descent && program_->hessian.entries > 0) {
    stacked_ = stack_hessian(*program_, deadline_);
  }
  if (deadline_.has_passed()) return false;
  find_natural_sizes(constraints(), program_->scratch, deadline_, sizes_);
  if (deadline_.has_passed()) sizes_.clear();
  return !sizes_.empty();
}

double RayCheck::error(std::span<const double> ray) {
  if (program_->has_crossed_bounds) return kind_ == Ray::infeasibility ? 0 : kInfinity;
  if (!all_finite(ray) || !prepare()) return kInfinity;
  dropped_.assign(ray.size(), false);
  return farkas_error(ray);
}

// With r = −Aᵀy, any x has 0 = yᵀA x + rᵀx. Let e be the part of r that presses on no bound. If x
// meets the constraints, then
//
//   0 ≥ gain + eᵀx,  where gain = yᵀ(row bounds) + (r − e)ᵀ(bounds).
//
// So with a positive gain, some |xⱼ| is at least gain / Σ |eⱼ| sⱼ times its natural size sⱼ. Lest
// one large bound make up the gain, e must also be small beside y times the rows' natural sizes.
double RayCheck::farkas_error(std::span<const double> y) {
  const Constraints system = constraints();
  const double rounding = program_->rounding;
  const std::span<const double> row_sizes = std::span(sizes_).last(y.size());
  long double gain = 0;
  double gain_terms = 0;
  double ray_size = 0;
  double largest_bound = 0;  // over its natural size
  for (int i = 0; i < std::ssize(y); ++i) {
    if (dropped_[i]) continue;
    const double bound = system.row(i).bound_for(y[i]);
    const double term = y[i] * bound;
    largest_bound = std::max(largest_bound, std::abs(bound) / row_sizes[i]);
    gain += term;
    gain_terms += std::abs(term);
    ray_size += std::abs(y[i]) * row_sizes[i];
  }

  const auto add = [&](ColumnSum& column, Entry entry) {
    const double multiplier = y[entry.row];
    if (multiplier == 0 || dropped_[entry.row]) return;
    const double natural = row_sizes[entry.row] / sizes_[entry.column];
    column.sum -= static_cast<long double>(multiplier) * entry.value;
    column.terms += std::abs(multiplier * entry.value);
    column.natural_terms += std::abs(multiplier) * std::max(std::abs(entry.value), natural);
  };
  double excess = 0;
  double excess_over_rounding = 0;
  const auto finish = [&](int j, const ColumnSum& column) {
    const auto r = static_cast<double>(column.sum);
    const double bound = system.column(j).bound_for(r);
    if (r * bound < 0 && std::abs(bound) > kFarFromNatural * sizes_[j]) {
      excess += std::abs(r) * sizes_[j];
      excess_over_rounding += std::max(0.0, std::abs(r) - rounding * column.terms) * sizes_[j];
      uncancelled_[j] = std::abs(r) > kMostEntryChange * column.natural_terms;
    } else {
      gain += r * bound;
      largest_bound = std::max(largest_bound, std::abs(bound) / sizes_[j]);
      gain_terms += column.terms * std::abs(bound);
    }
  };
  uncancelled_.assign(system.matrix().columns, false);
  kernels::cpu::Poller poller(deadline_);
  system.matrix().reduce<Side::columns, ColumnSum>(program_->scratch, add, finish, poller);
  if (poller.has_stopped()) return kInfinity;

  const double sure_gain = static_cast<double>(gain) - kRoundingsInAGain * rounding * gain_terms;
  if (!(sure_gain > 0 && std::isfinite(ray_size))) return kInfinity;
  if (excess == 0) return 0;
  // Large bounds elsewhere raise the natural sizes, so these shrink to the bounds in the ray.
  const double scale = std::min(sure_gain / std::min(1.0, largest_bound), ray_size);
  return (excess <= kMostForgivenError * scale ? excess_over_rounding : excess) / scale;
}

// A small error leaves room for solutions that are far larger than the data suggest, as at the end
// of a chain of rows that each multiply x. A ray then fades along the chain, and the terms of
// its last column are tiny, but do not cancel. If all columns cancel, then by Oettli and Prager's
// theorem the ray is exact for a matrix near A in every entry, whatever the size of x.
//
// The noise in a true ray fails to cancel too. So the rows of such columns are dropped, until there
// is none. That takes away the noise of a true ray, and unravels a chain up to its gain.
bool RayCheck::certifies(std::span<const double> ray, double tolerance) {
  if (!(error(ray) <= tolerance)) return false;
  if (program_->has_crossed_bounds) return true;
  double remaining_error = 0;
  for (int round = 0; drop_rows_of_uncancelled_columns(); ++round) {
    if (round == kMostDroppingRounds || deadline_.has_passed()) return false;
    remaining_error = farkas_error(ray);
    if (std::isinf(remaining_error)) return false;
  }
  // The gain may have come from the dropped rows, and left only two rows that repeat each other.
  return remaining_error <= kMostRemainingError && !deadline_.has_passed();
}

bool RayCheck::drop_rows_of_uncancelled_columns() {
  bool dropped_any = false;
  constraints().matrix().for_each_entry(
      [&](Entry entry) {
        if (uncancelled_[entry.column]) dropped_[entry.row] = dropped_any = true;
      },
      deadline_);
  return dropped_any;
}

}  // namespace stiction::programs
