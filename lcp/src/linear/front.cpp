// The pivots come in panels of one strip. A column gets its panel's updates only when it is tried,
// so one that fails is left as it was, and the rest of the matrix takes them as products of tiles.

#include "linear/front.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace stiction::linear {
namespace {

// A pivot is at least this share of its column's largest entry. A higher one would leave more
// columns to later fronts, and a lower one would let the entries grow more.
constexpr double kLeastPivotShare = 0.25;

}  // namespace

void Front::clear(kernels::cpu::Poller& poller) {
  // The kernels take whole groups of columns, and an update may begin at any column.
  matrix_ = {.rows = size(), .columns = size() + kernels::cpu::kColumnGrain};
  memory_.reserve(matrix_.elements());
  matrix_.data = memory_.data();
  for (int strip = 0; strip < matrix_.count() && !poller.stops_after(kStripRows * size());
       ++strip) {
    std::fill(matrix_.at(strip, 0), matrix_.at(strip + 1, 0), 0);
  }
  trial_.resize(static_cast<std::size_t>(matrix_.count()) * kStripRows);
}

int Front::eliminate(int candidates, kernels::cpu::Poller& poller) {
  int pivots = 0;
  for (int column = 0; column < candidates && !poller.stops_after(kStripRows * size()); ++column) {
    if (!try_pivot(pivots, column, candidates)) continue;
    if (++pivots % kStripRows == 0) update_rest(pivots - kStripRows, pivots, poller);
  }
  if (pivots % kStripRows != 0) update_rest(pivots - pivots % kStripRows, pivots, poller);
  return pivots;
}

bool Front::try_pivot(int pivots, int column, int candidates) {
  const int first = pivots - pivots % kStripRows;
  for (int top = first; top < size(); top += kStripRows) {
    double* const part = trial_.data() + top;
    std::copy_n(&(*this)(top, column), kStripRows, part);
    for (int k = first; k < pivots; ++k) {
      const double* const lower = &(*this)(top, k);
      const double factor = trial_[k];
      for (int i = std::max(0, k + 1 - top); i < kStripRows; ++i) part[i] -= lower[i] * factor;
    }
  }
  const auto largest_before = [&](int end) {
    return std::ranges::max_element(trial_.begin() + pivots, trial_.begin() + end, {},
                                    [](double entry) { return std::abs(entry); });
  };
  const auto row = static_cast<int>(largest_before(candidates) - trial_.begin());
  const double pivot = trial_[row];
  if (pivot == 0 || !std::isfinite(pivot) ||
      std::abs(pivot) < kLeastPivotShare * std::abs(*largest_before(size()))) {
    return false;
  }

  std::swap(rows[row], rows[pivots]);
  std::swap(trial_[row], trial_[pivots]);
  for (int j = 0; j < size() && row != pivots; ++j) std::swap((*this)(row, j), (*this)(pivots, j));
  std::swap(columns[column], columns[pivots]);
  for (int i = pivots + 1; i < size(); ++i) trial_[i] /= pivot;
  for (int top = 0; top < size(); top += kStripRows) {
    double* const own = &(*this)(top, pivots);
    if (column != pivots) std::swap_ranges(own, own + kStripRows, &(*this)(top, column));
    if (top >= first) std::copy_n(trial_.data() + top, kStripRows, own);
  }
  return true;
}

/// Gives the columns from `end` on the updates of the pivots from `first` up to there.
void Front::update_rest(int first, int end, kernels::cpu::Poller& poller) const {
  const double* const lower = &(*this)(first, first);
  for (int j = end; j < size(); ++j) {
    double* const part = &(*this)(first, j);
    for (int k = 0; k < end - first; ++k) {
      const double factor = part[k];
      for (int i = k + 1; i < kStripRows; ++i) part[i] -= lower[k * kStripRows + i] * factor;
    }
  }
  for (int top = first + kStripRows; top < size() && !poller.stops_after(kStripRows * size());
       top += kStripRows) {
    kernels_.subtract_inner(&(*this)(top, end), &(*this)(top, first), &(*this)(first, end),
                            end - first, size() - end);
  }
}

}  // namespace stiction::linear
