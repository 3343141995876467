// The residual of Coulomb's law over a float64 lane type V, without a guard or a namespace.

// With a = ρr, û = u + μ‖u_t‖e_n and v = a - û, the residual is a - Π_K(v).
//
// Since v = Π_K(v) + Π_K°(v), it is also û + Π_K°(v), in which û survives a huge a. Between the
// cone K and its polar K°, Π_K°(v) = (v·d) d with the unit vector d = (-μ, v_t/‖v_t‖)/√(1 + μ²).
template <class V = double>
STICTION_HD Vector3<V> coulomb_residual(const Vector3<V>& r, Vector3<V> u,
                                        std::type_identity_t<V> mu, std::type_identity_t<V> rho) {
  u[0] = u[0] + mu * length(u[1], u[2]);
  const Vector3<V> a = times(r, rho);
  const Vector3<V> v = minus(a, u);
  const V tangent = length(v[1], v[2]);
  // Past 1, μ is divided out of d, so that its square cannot overflow.
  const V cosine = V(1) / larger(mu, V(1));
  const V sine = mu * cosine;
  const V depth = (cosine * tangent - sine * v[0]) / (cosine * cosine + sine * sine);
  const V along = cosine * depth / if_at_most(tangent, V(0), V(1), tangent);
  const Vector3<V> between = plus(u, Vector3<V>{-(sine * depth), along * v[1], along * v[2]});
  Vector3<V> residual;
  for (int k = 0; k < 3; ++k) {
    residual[k] =
        if_at_most(mu * tangent, -v[0], a[k], if_at_most(tangent, mu * v[0], u[k], between[k]));
  }
  return residual;
}

// The length of that residual without any impulse is ‖Π_K(-q̂)‖. It is 0 for an open contact, ‖q̂‖
// where -q̂ lies in the cone, and otherwise -q_n/√(1 + μ²), however fast the slide.
template <class V = double>
STICTION_HD V coulomb_need(const Vector3<V>& q, std::type_identity_t<V> mu) {
  const V slip = length(q[1], q[2]);
  const V approach = -(q[0] + mu * slip);
  const V sliding = -q[0] / length(V(1), mu);
  return if_at_most(V(0), q[0], V(0),
                    if_at_most(slip, mu * approach, length(approach, slip), sliding));
}

template <class V = double>
STICTION_HD ErrorTerms<V> contact_error(const Vector3<V>& r, const Vector3<V>& u,
                                        const Vector3<V>& q, std::type_identity_t<V> mu,
                                        std::type_identity_t<V> diagonal, ErrorMeasure measure) {
  const bool scaled = measure == ErrorMeasure::scaled;
  const V rho = scaled ? if_at_most(diagonal, V(0), V(1), diagonal) : V(1);
  const V size = length(q);
  return {.residual = length(coulomb_residual(r, u, mu, rho)),
          .reference = scaled ? coulomb_need(q, mu) : size,
          .rounding = V(math::kRoundingOfCheck) * size};
}
