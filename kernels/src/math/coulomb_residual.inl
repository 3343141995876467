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
