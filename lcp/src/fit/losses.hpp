#pragma once

#include <functional>

#include "fit/samples.hpp"

namespace stiction::fits {

/// A convex loss near some values, to second order. Its Hessian is
/// diag(curvatures) − coupling · slopes slopesᵀ.
struct Expansion {
  double loss = 0;
  Values slopes{};
  Values curvatures{};
  double coupling = 0;

  /// The Hessian times `changes`.
  [[nodiscard]] Values bend(const Values& changes) const;
};

using Loss = std::function<Expansion(const Values&)>;

/// Σ (v² + ε²)^(p/2), for 1 ≤ p ≤ 2.
Expansion smoothed_powers(const Values& values, double p, double epsilon);

/// ‖v‖ₚ², for 2 ≤ p < ∞.
Expansion squared_norm(const Values& values, double p);

/// Σ w log(1 + exp(−v))
Expansion logistic_loss(const Values& margins, const Values& weights);

}  // namespace stiction::fits
