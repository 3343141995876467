#include "derivative/adjoint_system.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <random>
#include <span>
#include <utility>

#include "available_memory.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction::derivative {
namespace {

// The filter is (I - P⁴)⁴, before and after the solve. Together they pass all but 10⁻⁷ of an
// eigenvalue of 100 ε, and 10⁻¹¹ of one that is only rounding, at ε/100.
constexpr int kPower = 4;
constexpr int kPasses = 4;

constexpr int kProbeSteps = 8;

// An eigenvalue of M that is about as large as ε, and not positive, makes the filter leak or
// amplify. It comes from noise in W or from sliding contacts, and a larger shift cures it.
constexpr double kMostContraction = 1.05;
constexpr double kMostAmplification = 1.2;
constexpr double kShiftGrowth = 16;
constexpr int kMostShifts = 3;

// The factors count their entries in an int, with both triangles and room to grow.
constexpr double kMostFactorEntries = std::numeric_limits<int>::max() / 4.0;

Values fixed_noise(std::size_t size) {
  std::minstd_rand random;
  Values v(size);
  for (double& entry : v) entry = std::ldexp(static_cast<double>(random()), -30) - 1;
  return v;
}

std::vector<int> elimination_order(const linear::SparseColumns& a) {
  linear::Elimination plan =
      linear::plan_elimination(a, std::vector<int>(a.size(), 1), kMostFactorEntries);
  if (plan.entries > kMostFactorEntries) {
    throw InputError("the factors of the active rows would pass the limit of 2^29 entries");
  }
  require_memory(plan.bytes(), "the factorisation of the active rows");
  return std::move(plan.order);
}

}  // namespace

AdjointSystem::AdjointSystem(linear::SparseColumns a, double cutoff) {
  if (a.size() == 0) return;
  order_ = elimination_order(a);
  arrange(a);
  a = {};
  factor(cutoff);
}

void AdjointSystem::arrange(const linear::SparseColumns& a) {
  const int size = a.size();
  std::vector<int> place(size);
  for (int i = 0; i < size; ++i) place[order_[i]] = i;
  shifted_ = {std::vector<int>(size + 1), std::vector<int>(a.rows.size()), Values(a.rows.size())};
  for (const int row : a.rows) ++shifted_.starts[place[row] + 1];
  std::partial_sum(shifted_.starts.begin(), shifted_.starts.end(), shifted_.starts.begin());

  std::vector<int> ends = shifted_.starts;
  for (int i = 0; i < size; ++i) {
    const int first = a.starts[order_[i]];
    const int last = a.starts[order_[i] + 1];
    const double length = methods::norm(std::span(a.values).subspan(first, last - first));
    row_lengths_.push_back(std::max(length, 1.0));
    for (int k = first; k < last; ++k) {
      const int at = ends[place[a.rows[k]]]++;
      shifted_.rows[at] = i;
      shifted_.values[at] = a.values[k] / row_lengths_[i];
    }
  }
}

void AdjointSystem::factor(double cutoff) {
  for (int attempt = 1;; ++attempt, cutoff *= kShiftGrowth) {
    for (int j = 0; j < shifted_.size(); ++j) {
      for (int k = shifted_.starts[j]; k < shifted_.starts[j + 1]; ++k) {
        if (shifted_.rows[k] == j) shifted_.values[k] += cutoff - shift_;
      }
    }
    shift_ = cutoff;
    contraction_ = factors_.factor(shifted_, false) ? largest_eigenvalue_of_p() : HUGE_VAL;
    if (contraction_ <= kMostContraction && !(singular() && filter_amplifies())) return;
    if (attempt < kMostShifts) continue;
    if (std::isfinite(contraction_)) return;
    throw InputError("the active rows of the matrix overflow float64 when they are factorised");
  }
}

void AdjointSystem::apply_p(Values& v) {
  for (double& entry : v) entry *= shift_;
  factors_.solve(v);
}

// By the power method.
double AdjointSystem::largest_eigenvalue_of_p() {
  Values v = fixed_noise(order_.size());
  double growth = methods::norm(v);
  for (int step = 0; step < kProbeSteps && growth > 0; ++step) {
    for (double& entry : v) entry /= growth;
    apply_p(v);
    growth = methods::norm(v);
  }
  return growth;
}

void AdjointSystem::remove_null_part(Values& v) {
  for (int pass = 0; pass < kPasses; ++pass) {
    Values part = v;
    for (int k = 0; k < kPower; ++k) apply_p(part);
    std::transform(v.begin(), v.end(), part.begin(), v.begin(), std::minus());
  }
}

// A sound filter is a projection, and leaves alone what has been through it.
bool AdjointSystem::filter_amplifies() {
  Values v = fixed_noise(order_.size());
  remove_null_part(v);
  const double once = methods::norm(v);
  remove_null_part(v);
  return methods::norm(v) > kMostAmplification * once;
}

// g - M λ
Values AdjointSystem::residual(const Values& g, const Values& lambda) const {
  Values rest(g.size());
  shifted_.add_product(lambda, rest);
  for (std::size_t i = 0; i < g.size(); ++i) rest[i] = g[i] - rest[i] + shift_ * lambda[i];
  return rest;
}

AdjointSystem::Solution AdjointSystem::solve(const Values& g) {
  const std::size_t size = order_.size();
  if (size == 0) return {};
  Values given(size);
  for (std::size_t i = 0; i < size; ++i) given[i] = g[order_[i]] / row_lengths_[i];
  Values solvable = given;
  if (singular()) remove_null_part(solvable);

  // Each refinement multiplies the error that the shift leaves by P.
  const double to_rounding =
      std::log(std::numeric_limits<double>::epsilon()) / std::log(contraction_);
  const int refinements = singular() ? kPower : 1 + static_cast<int>(to_rounding);
  Values lambda(size);
  for (int k = 0; k < refinements; ++k) {
    Values step = residual(solvable, lambda);
    factors_.solve(step);
    std::transform(lambda.begin(), lambda.end(), step.begin(), lambda.begin(), std::plus());
  }
  if (singular()) remove_null_part(lambda);

  Values rest = residual(given, lambda);
  Solution solution{.lambda = Values(size)};
  for (std::size_t i = 0; i < size; ++i) {
    solution.lambda[order_[i]] = lambda[i];
    rest[i] *= row_lengths_[i];
  }
  solution.residual = methods::norm(rest);
  return solution;
}

}  // namespace stiction::derivative
