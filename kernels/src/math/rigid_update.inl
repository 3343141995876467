// The update of a contact between two rigid bodies, without W.
//
// Like row_update.inl, which must come first, this is written over a lane type V and has no guard
// and no namespace.

template <class V>
STICTION_HD Vector3<V> plus(const Vector3<V>& a, const Vector3<V>& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}

template <class V>
STICTION_HD Vector3<V> minus(const Vector3<V>& a, const Vector3<V>& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

template <class V>
STICTION_HD Vector3<V> opposite(const Vector3<V>& a) {
  return {-a[0], -a[1], -a[2]};
}

template <class V>
STICTION_HD Vector3<V> times(const Vector3<V>& a, V factor) {
  return {a[0] * factor, a[1] * factor, a[2] * factor};
}

template <class V>
STICTION_HD V dot(const Vector3<V>& a, const Vector3<V>& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

template <class V>
STICTION_HD Vector3<V> cross(const Vector3<V>& a, const Vector3<V>& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// A body's block of M⁻¹, laid out as in RigidBody.
template <class V>
struct Mobility {
  Vector3<V> linear;
  std::array<V, 6> angular;
};

// v += M⁻¹ p
template <class V>
STICTION_HD void accelerate(Twist<V>& v, const Mobility<V>& mobility, const Twist<V>& p) {
  const std::array<V, 6>& m = mobility.angular;
  for (int k = 0; k < 3; ++k) v.linear[k] = v.linear[k] + mobility.linear[k] * p.linear[k];
  v.angular =
      plus(v.angular, {dot<V>({m[0], m[3], m[4]}, p.angular), dot<V>({m[3], m[1], m[5]}, p.angular),
                       dot<V>({m[4], m[5], m[2]}, p.angular)});
}

// v_a + ω_a × r_a - v_b - ω_b × r_b
template <class V>
STICTION_HD Vector3<V> relative_velocity(const std::array<Twist<V>, 2>& v,
                                         const std::array<Vector3<V>, 2>& arms) {
  return minus(plus(v[0].linear, cross(v[0].angular, arms[0])),
               plus(v[1].linear, cross(v[1].angular, arms[1])));
}

/// A contact's block. With its axes d_k and the arms r from the centres of mass, row k of J is
///
///   J_k = [d_k, r_a × d_k, -d_k, -r_b × d_k]
///
/// Kept as these factors, J and M⁻¹Jᵀ take 15 numbers and not 72, and no more arithmetic. The
/// constants of the step are those of math::Coulomb. A block of zeros never moves.
template <class V>
struct Cone {
  Vector3<V> impulse;
  V mu;
  std::array<Vector3<V>, 3> axes;
  std::array<Vector3<V>, 2> arms;
  Vector3<V> gain;
  Vector3<V> drift;
  std::array<V, 2> coupling;
  std::array<V, 2> compliance;  // normal, tangent
  V weight;
};

//   (W x)_k = d_k·relative velocity + compliance x_k
//   p       = Σ_k Δ_k d_k
//   v_a    += M_a⁻¹ (p, r_a × p),   v_b -= M_b⁻¹ (p, r_b × p)
/// Returns the contact's share of Course::step, squared. `scale` is 1/‖q‖.
template <class V>
STICTION_HD V update_cone(Cone<V>& cone, const std::array<Mobility<V>, 2>& mobility,
                          std::array<Twist<V>, 2>& v, V scale) {
  const Vector3<V> relative = relative_velocity(v, cone.arms);
  const auto push = [&](int k, V compliance) {
    return cone.gain[k] * (dot(cone.axes[k], relative) + compliance * cone.impulse[k]) +
           cone.drift[k];
  };
  const Vector3<V> change = coulomb_change<V>(
      {push(0, cone.compliance[0]), push(1, cone.compliance[1]), push(2, cone.compliance[1])},
      cone.impulse, cone.coupling, cone.mu);
  cone.impulse = plus(cone.impulse, change);

  const Vector3<V> p = plus(plus(times(cone.axes[0], change[0]), times(cone.axes[1], change[1])),
                            times(cone.axes[2], change[2]));
  accelerate(v[0], mobility[0], {p, cross(cone.arms[0], p)});
  accelerate(v[1], mobility[1], {opposite(p), cross(p, cone.arms[1])});

  const Vector3<V> step = times(times(change, cone.weight), scale);
  return dot(step, step);
}
