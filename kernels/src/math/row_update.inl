// The Gauss-Seidel update of one row or contact, which every variant shares. It is projected
// Gauss-Seidel, as Jourdan, Alart and Jean (1998) apply it to friction.
//
// V is a lane type: a scalar or a vector of them. This file has no guard and no namespace, so that
// each instruction set can include it beside its own larger, smaller, ratio_to_length and
// rough_reciprocal.
//
// x is the impulse and u = (W x + q) its velocity. The push p = -ω u / W_ii is the change that
// would zero the velocity, times the relaxation ω. Updates return the change Δ that the law allows.

// Δ = max(x + p, 0) - x
template <class V>
STICTION_HD V unilateral_change(V push, V x) {
  return larger(push, -x);
}

// Δ = clamp(x + p, lower, upper) - x
template <class V>
STICTION_HD V bounded_change(V push, V x, V lower, V upper) {
  return smaller(larger(push, lower - x), upper - x);
}

// The normal row goes first. The tangents then see its change, and take one common step s:
//
//   Δ_n = max(x_n + p_n, 0) - x_n
//   y   = x_t + p_t + c Δ_n                with p_t = -s u_t and c = -s W_tn
//   Δ_t = y min(1, μ (x_n + Δ_n) / ‖y‖) - x_t
//
// At a fixed point x_t is the projection of x_t - s u_t on the disc of radius μ x_n. So u_t = 0, or
// x_t is on the rim and opposes u_t: Coulomb's law with maximal dissipation. A step of its own for
// each tangent would turn the friction away from the slip.
template <class V>
STICTION_HD std::array<V, 3> coulomb_change(const std::array<V, 3>& push, const std::array<V, 3>& x,
                                            const std::array<V, 2>& coupling, V mu) {
  const V normal_change = unilateral_change(push[0], x[0]);
  const V normal = x[0] + normal_change;
  const V y1 = coupling[0] * normal_change + (x[1] + push[1]);
  const V y2 = coupling[1] * normal_change + (x[2] + push[2]);
  // In units of the normal impulse, the squares neither overflow nor vanish at any scale.
  const V unit = rough_reciprocal(normal);
  const V shrink = ratio_to_length(mu * (normal * unit), y1 * unit, y2 * unit);
  return {normal_change, shrink * y1 - x[1], shrink * y2 - x[2]};
}
