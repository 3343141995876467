#include "derivative/adjoint_system.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <random>
#include <span>
#include <utility>

#include "stiction/lcp/derivative.hpp"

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

constexpr const char* kActiveFactors = "the factorisation of the active rows";

Values fixed_noise(std::size_t size) {
  std::minstd_rand random;
  Values v(size);
  for (double& entry : v) entry = std::ldexp(static_cast<double>(random()), -30) - 1;
  return v;
}

}  // namespace

AdjointSystem::AdjointSystem(linear::SparseColumns a, double cutoff,
                             const linear::Interruption& interruption)
    : factors_(kActiveFactors) {
  if (a.size() == 0) return;
  linear::require_room_to_order(a.starts.back(), kActiveFactors);
  for (int i = 0; i < a.size(); ++i) {
    const auto row = std::span(a.values).subspan(a.starts[i], a.starts[i + 1] - a.starts[i]);
    row_lengths_.push_back(std::max(methods::norm(row), 1.0));
    for (double& entry : row) entry /= row_lengths_[i];
  }
  kernels::cpu::Poller poller(interruption);
  a = a.transposed(&poller);
  auto matrix = linear::with_symmetric_pattern(std::move(a), interruption);
  if (!matrix || interruption.has_passed()) throw Interrupted();
  shifted_ = std::move(*matrix);
  factor(cutoff, interruption);
}

void AdjointSystem::factor(double cutoff, const linear::Interruption& interruption) {
  for (int attempt = 1;; ++attempt, cutoff *= kShiftGrowth) {
    for (int j = 0; j < shifted_.size(); ++j) {
      shifted_.values[linear::diagonal_place(shifted_, j)] += cutoff - shift_;
    }
    shift_ = cutoff;
    const bool is_regular =
        factors_.factor(shifted_, interruption) == linear::StableLu::Outcome::done;
    if (interruption.has_passed()) throw Interrupted();
    contraction_ = is_regular ? largest_eigenvalue_of_p() : HUGE_VAL;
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
  Values v = fixed_noise(row_lengths_.size());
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
  Values v = fixed_noise(row_lengths_.size());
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
  const std::size_t size = row_lengths_.size();
  if (size == 0) return {};
  Values given(size);
  for (std::size_t i = 0; i < size; ++i) given[i] = g[i] / row_lengths_[i];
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
  for (std::size_t i = 0; i < size; ++i) rest[i] *= row_lengths_[i];
  return {.lambda = std::move(lambda), .residual = methods::norm(rest)};
}

}  // namespace stiction::derivative
