#pragma once

#include "contact/methods/system.hpp"
#include "linear/stable_lu.hpp"

namespace stiction::derivative {

using methods::Values;

/// Solves Aᵀ λ = g for an A that need be neither symmetric nor regular.
///
/// It factorises M + εI once, where M is Aᵀ with its long rows cut to length 1. Then
/// P = ε (M + εI)⁻¹ has the eigenvalue ε/(m + ε) for each m of M: 1 on the null space, and near 0
/// elsewhere. So powers of P find the part of a vector in the null space, which is left out of both
/// g and λ. That applies M's group inverse, which is the pseudo-inverse if M is symmetric.
class AdjointSystem {
 public:
  /// `cutoff` is ε. Throws InputError if the factors would not fit in memory, and Interrupted
  /// once `interruption` has passed.
  AdjointSystem(linear::SparseColumns a, double cutoff, const linear::Interruption& interruption);

  /// Whether M has an eigenvalue within about ε of 0.
  [[nodiscard]] bool singular() const { return contraction_ > 0.5; }

  struct Solution {
    Values lambda{};
    double residual = 0;  ///< ‖g - Aᵀ λ‖
  };
  [[nodiscard]] Solution solve(const Values& g);

 private:
  void factor(double cutoff, const linear::Interruption& interruption);
  void apply_p(Values& v);
  double largest_eigenvalue_of_p();
  void remove_null_part(Values& v);
  bool filter_amplifies();
  [[nodiscard]] Values residual(const Values& g, const Values& lambda) const;

  Values row_lengths_;
  linear::SparseColumns shifted_;  ///< M + εI
  double shift_ = 0;
  double contraction_ = 0;  ///< The largest size of an eigenvalue of P.
  linear::StableLu factors_;
};

}  // namespace stiction::derivative
