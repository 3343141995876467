// What bodies and contacts mean as M⁻¹ and J, over a lane type V, without a guard or a namespace.

/// A body's block of M⁻¹, laid out as in RigidBody.
template <class V>
struct InverseMass {
  Vector3<V> linear;
  std::array<V, 6> angular;
};

template <class V>
using InverseMasses = std::array<InverseMass<V>, 2>;

// v += M⁻¹ p
template <class V>
STICTION_HD void accelerate(Twist<V>& v, const InverseMass<V>& inverse_mass, const Twist<V>& p) {
  const std::array<V, 6>& m = inverse_mass.angular;
  const Vector3<V>& l = p.angular;
  for (int k = 0; k < 3; ++k) v.linear[k] = v.linear[k] + inverse_mass.linear[k] * p.linear[k];
  v.angular = {v.angular[0] + m[0] * l[0] + m[3] * l[1] + m[4] * l[2],
               v.angular[1] + m[3] * l[0] + m[1] * l[1] + m[5] * l[2],
               v.angular[2] + m[4] * l[0] + m[5] * l[1] + m[2] * l[2]};
}

template <class V>
STICTION_HD void accelerate(Twists<V>& v, const InverseMasses<V>& inverse_mass,
                            const Twists<V>& p) {
  accelerate(v[0], inverse_mass[0], p[0]);
  accelerate(v[1], inverse_mass[1], p[1]);
}

/// M⁻¹ p. Where links may be among the two bodies, a Pair takes the place of the InverseMasses.
template <class V>
STICTION_HD Twists<V> response(const InverseMasses<V>& inverse_mass, const Twists<V>& p) {
  Twists<V> v{};
  accelerate(v, inverse_mass, p);
  return v;
}

/// A contact's rows of J. With its axes d_k and the arms r from the centres of mass,
///
///   J_k = [d_k, r_a × d_k, -d_k, -r_b × d_k]
///
/// Kept as these factors, J and M⁻¹Jᵀ take 15 numbers and not 72, and no more arithmetic.
template <class V>
struct Frame {
  std::array<Vector3<V>, 3> axes;
  std::array<Vector3<V>, 2> arms;
};

// (J v)_k = d_k·(v_a + ω_a × r_a - v_b - ω_b × r_b)
template <class V>
STICTION_HD Vector3<V> rows_of(const Frame<V>& frame, const Twists<V>& v) {
  const Vector3<V> relative = minus(plus(v[0].linear, cross(v[0].angular, frame.arms[0])),
                                    plus(v[1].linear, cross(v[1].angular, frame.arms[1])));
  return {dot(frame.axes[0], relative), dot(frame.axes[1], relative), dot(frame.axes[2], relative)};
}

/// What an impulse `p` in world axes does to the two bodies. For an axis, that is its row of J.
template <class V>
STICTION_HD Twists<V> spread(const Frame<V>& frame, const Vector3<V>& p) {
  return {{{p, cross(frame.arms[0], p)}, {opposite(p), cross(p, frame.arms[1])}}};
}

/// Jᵀx
template <class V>
STICTION_HD Twists<V> wrenches_of(const Frame<V>& frame, const Vector3<V>& x) {
  const std::array<Vector3<V>, 3>& d = frame.axes;
  return spread(frame, plus(plus(times(d[0], x[0]), times(d[1], x[1])), times(d[2], x[2])));
}

// The default tangents are x and y, turned along the shortest arc that takes s z to the normal n,
// where s is the sign of n_z. The second is multiplied by s, so that t_1 × t_2 = n:
//
//   t_1 = x - n_x h,   t_2 = s (y - n_y h),   h = (n + s z)/(1 + |n_z|)
template <class V>
STICTION_HD Frame<V> frame_of(const Contact<V>& contact, const std::array<Vector3<V>, 2>& centres) {
  const Vector3<V> n = direction(contact.normal);
  const V s = if_at_most(V(0), contact.normal[2], V(1), V(-1));
  const Vector3<V> h = times(Vector3<V>{n[0], n[1], n[2] + s}, V(1) / (V(1) + s * n[2]));
  Vector3<V> t1 = minus<V>({V(1), V(0), V(0)}, times(h, n[0]));
  Vector3<V> t2 = times(minus<V>({V(0), V(1), V(0)}, times(h, n[1])), s);
  const V given =
      larger(largest_magnitude(contact.tangents[0]), largest_magnitude(contact.tangents[1]));
  for (int k = 0; k < 3; ++k) {
    t1[k] = if_at_most(given, V(0), t1[k], contact.tangents[0][k]);
    t2[k] = if_at_most(given, V(0), t2[k], contact.tangents[1][k]);
  }
  return {{n, t1, t2}, {minus(contact.point, centres[0]), minus(contact.point, centres[1])}};
}

/// A column of a contact's own block of J M⁻¹ Jᵀ.
template <class V, class Bodies>
STICTION_HD Vector3<V> own_column(const Frame<V>& frame, const Bodies& bodies, int column) {
  return rows_of(frame, response(bodies, spread(frame, frame.axes[column])));
}

/// The traces of the linear and of the angular part of a body's block of M⁻¹.
template <class V>
STICTION_HD std::array<V, 2> traces_of(const InverseMasses<V>& inverse_mass, int side) {
  const InverseMass<V>& m = inverse_mass[side];
  return {m.linear[0] + m.linear[1] + m.linear[2], m.angular[0] + m.angular[1] + m.angular[2]};
}

// Σ tr(m⁻¹) + ‖r‖² tr(I⁻¹) over both bodies bounds J M⁻¹ Jᵀ for a normal in any direction.
/// The largest diagonal that counts as zero for a contact's normal, in a problem of precision T.
template <class T, class V, class Bodies>
STICTION_HD V zero_diagonal(const Frame<V>& frame, const Bodies& bodies) {
  V sum = V(0);
  for (int side = 0; side < 2; ++side) {
    const std::array<V, 2> traces = traces_of(bodies, side);
    const Vector3<V>& arm = frame.arms[side];
    sum = sum + V(kZeroDiagonal<T>) * (traces[0] + dot(arm, times(arm, traces[1])));
  }
  return sum;
}

/// `value`, or 0 for an idle constraint: one whose first row moves no body but for rounding, as
/// between two static ones. It has no impulse and no error. `diagonal` is that row's J M⁻¹ Jᵀ.
template <class V>
STICTION_HD V unless_idle(V diagonal, V zero, V value) {
  return if_at_most(diagonal, larger(zero, least_like(diagonal)), V(0), value);
}

/// About the largest entry of |J||v| + |target|, whose roundings make up that of q.
template <class V>
STICTION_HD V size_of_terms(const Contact<V>& contact, const Frame<V>& frame, const Twists<V>& v) {
  V sum = largest_magnitude(contact.target);
  for (int side = 0; side < 2; ++side) {
    sum = sum + largest_magnitude(v[side].linear) +
          largest_magnitude(v[side].angular) * largest_magnitude(frame.arms[side]);
  }
  return sum;
}
