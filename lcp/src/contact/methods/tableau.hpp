#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "contact/methods/system.hpp"

namespace stiction::methods {

/// w = M z + q
struct DenseLcp {
  Values matrix;  ///< Row by row.
  Values q;

  [[nodiscard]] int rows() const { return static_cast<int>(q.size()); }
  [[nodiscard]] double entry(int i, int j) const { return matrix[i * q.size() + j]; }
};

/// The equations w - M z - a·1 = q of an LCP with n rows, solved for n basic variables. Variable i
/// is w_i, variable n + i is z_i, and variable 2n is the artificial a. The others are 0.
///
/// With B the columns of the basic variables, it stores B⁻¹ times every column, and B⁻¹q.
class Tableau {
 public:
  /// Starts with z = 0, and the least a that makes w ≥ 0.
  void start(const DenseLcp& lcp) {
    lcp_ = &lcp;
    n_ = lcp.rows();
    last_to_leave_ = -1;
    entries_.assign(n_ * width(), 0);
    basic_.resize(n_);
    std::iota(basic_.begin(), basic_.end(), 0);
    int lowest = 0;
    for (int i = 0; i < n_; ++i) {
      row(i)[i] = 1;
      row(i)[artificial()] = -1;
      row(i).back() = lcp.q[i];
      for (int j = 0; j < n_; ++j) row(i)[n_ + j] = -lcp.entry(i, j);
      // Of equals, the last keeps every row lexicographically positive.
      if (lcp.q[i] <= lcp.q[lowest]) lowest = i;
    }
    if (lcp.q[lowest] < 0) pivot(lowest, artificial());
  }

  [[nodiscard]] int size() const { return n_; }
  [[nodiscard]] int artificial() const { return 2 * n_; }
  [[nodiscard]] int complement(int variable) const { return (variable + n_) % (2 * n_); }
  [[nodiscard]] int basic(int i) const { return basic_[i]; }
  [[nodiscard]] int last_to_leave() const { return last_to_leave_; }

  [[nodiscard]] std::span<const double> row(int i) const {
    return std::span(entries_).subspan(i * width(), width());
  }

  /// Raises a variable until a basic one reaches 0, and exchanges them. Returns false if none does.
  bool enter(int variable) {
    double largest = 0;
    for (int i = 0; i < n_; ++i) largest = std::max(largest, std::abs(row(i)[variable]));
    int chosen = -1;
    for (int i = 0; i < n_; ++i) {
      if (row(i)[variable] <= kLeastPivot * largest) continue;
      if (chosen < 0 || blocks_before(i, chosen, variable)) chosen = i;
    }
    if (chosen >= 0) pivot(chosen, variable);
    return chosen >= 0;
  }

  /// Every variable. One step of refinement removes the rounding that the pivots have piled up.
  void find_point(Values& values, Values& residual) const {
    values.assign(2 * n_ + 1, 0);
    for (int i = 0; i < n_; ++i) values[basic_[i]] = row(i).back();
    residual = lcp_->q;
    for (int i = 0; i < n_; ++i) {
      for (int j = 0; j < n_; ++j) residual[i] += lcp_->entry(i, j) * values[n_ + j];
      residual[i] += values.back() - values[i];
    }
    for (int i = 0; i < n_; ++i) {
      values[basic_[i]] = std::max(row(i).back() + dot(residual, row(i)), 0.0);
    }
  }

 private:
  // Relative to its column, a smaller entry may be a zero that was rounded.
  static constexpr double kLeastPivot = 1e-11;
  // A difference this far below its terms is one too.
  static constexpr double kCancellation = 1e-13;
  static constexpr double kTie = 1e-11;

  [[nodiscard]] std::size_t width() const { return 2 * n_ + 2; }
  std::span<double> row(int i) { return std::span(entries_).subspan(i * width(), width()); }

  // The least ratio B⁻¹q / column blocks first. Ties go to the artificial variable, and then by the
  // rows of B⁻¹, as if q were perturbed by (ε, ε², …). So no basis comes twice.
  [[nodiscard]] bool blocks_before(int i, int other, int variable) const {
    for (int k = -1; k < n_; ++k) {
      const std::size_t column = k < 0 ? width() - 1 : k;
      const double own = row(i)[column] / row(i)[variable];
      const double rival = row(other)[column] / row(other)[variable];
      if (std::abs(own - rival) > kTie * std::abs(own)) return own < rival;
      if (basic_[i] == artificial() || basic_[other] == artificial()) break;
    }
    return basic_[i] == artificial();
  }

  void pivot(int chosen, int variable) {
    const std::span<double> source = row(chosen);
    const double divisor = source[variable];
    for (double& entry : source) entry /= divisor;
    for (int i = 0; i < n_; ++i) {
      const std::span<double> target = row(i);
      const double factor = target[variable];
      if (i == chosen || factor == 0) continue;
      for (std::size_t k = 0; k < width(); ++k) {
        const double difference = target[k] - factor * source[k];
        target[k] = std::abs(difference) > kCancellation * std::abs(target[k]) ? difference : 0;
      }
    }
    last_to_leave_ = std::exchange(basic_[chosen], variable);
  }

  const DenseLcp* lcp_ = nullptr;
  int n_ = 0;
  Values entries_;
  std::vector<int> basic_;
  int last_to_leave_ = -1;
};

}  // namespace stiction::methods
