// The blocks of contacts and bounded rows, and their updates without W. Like rigid_jacobian.inl,
// which must come first, this is written over a lane type V and has no guard and no namespace.
//
// A sweep keeps only the change Δv = M⁻¹Jᵀx of each velocity, so that a body's own speed cannot
// round its small changes away. With g = J Δv + compliance x and drift = -step q, a row's push in
// the terms of row_update.inl is drift - step g.

/// What a sweep changes of a constraint. A bounded row uses only the first impulse.
template <class V>
struct Impulse {
  Vector3<V> value;
  V mu;  // which fills the fourth place of a vector load
};

/// A contact's constants. Pairs are for the normal and for both tangents.
template <class V>
struct ContactConstraint {
  Frame<V> frame;
  std::array<V, 2> step;
  std::array<V, 2> compliance;
  std::array<V, 2> coupling;
  Vector3<V> drift;
};

// The steps are those of math::Coulomb, for the contact's own W = J M⁻¹ Jᵀ + compliance: ω/W_nn,
// and ω/λ with the larger eigenvalue λ = (a + b)/2 + √(((a - b)/2)² + c²) of W_tt = [a c; c b].
/// An idle contact gets steps of 0, and loses its warm start. `given` are its bodies' velocities.
template <class T, class V, class Bodies>
STICTION_HD ContactConstraint<V> make_contact_constraint(const Contact<V>& contact,
                                                         const Frame<V>& frame,
                                                         const Bodies& bodies,
                                                         const Twists<V>& given, T relaxation,
                                                         Impulse<V>& impulse) {
  const Vector3<V> normal = own_column(frame, bodies, 0);
  const Vector3<V> first = own_column(frame, bodies, 1);
  const V second = own_column(frame, bodies, 2)[2];
  const V zero = larger(zero_diagonal<T>(frame, bodies), least_like(second));
  const V w = larger(normal[0] + contact.compliance, zero);
  const V lambda = V(0.5) * (first[1] + second) + contact.tangent_compliance +
                   length(V(0.5) * (first[1] - second), first[2]);
  const V step = unless_idle(normal[0], zero, V(relaxation) / w);
  // Tangents that cannot move take the normal's step.
  const V slide = unless_idle(normal[0], zero, V(relaxation) / if_at_most(lambda, zero, w, lambda));
  for (V& x : impulse.value) x = unless_idle(normal[0], zero, x);
  const Vector3<V> q = minus(rows_of(frame, given), contact.target);
  return {.frame = frame,
          .step = {step, slide},
          .compliance = {contact.compliance, contact.tangent_compliance},
          .coupling = {-slide * normal[1], -slide * normal[2]},
          .drift = {-step * q[0], -slide * q[1], -slide * q[2]}};
}

/// A bound that is a constant, or a multiple of a contact's normal impulse.
template <class V>
struct Limit {
  V constant;
  V slope;
};

/// A bounded row's constants.
template <class V>
struct RowConstraint {
  Twists<V> jacobian;
  V step;
  V drift;
  V compliance;
  Limit<V> lower;
  Limit<V> upper;
};

template <class V>
struct Update {
  Twists<V> wrenches;  // JᵀΔ
  V squared_step;      // the constraint's share of SolveState::step
};

/// `scale` is as SolveState::scale.
template <class V>
STICTION_HD Update<V> update(const ContactConstraint<V>& contact, Impulse<V>& impulse,
                             const Twists<V>& v, V scale) {
  const Vector3<V> rows = rows_of(contact.frame, v);
  Vector3<V> push;
  for (int k = 0; k < 3; ++k) {
    const int kind = k == 0 ? 0 : 1;
    push[k] =
        (contact.drift[k] - contact.step[kind] * (contact.compliance[kind] * impulse.value[k])) -
        contact.step[kind] * rows[k];
  }
  const Vector3<V> change = coulomb_change(push, impulse.value, contact.coupling, impulse.mu);
  impulse.value = plus(impulse.value, change);
  const Vector3<V> step = times(times(change, rough_reciprocal(contact.step[0])), scale);
  return {wrenches_of(contact.frame, change), dot(step, step)};
}

/// `anchor` is the impulse that scales the bounds.
template <class V>
STICTION_HD Update<V> update(const RowConstraint<V>& box, V& x, V anchor, const Twists<V>& v,
                             V scale) {
  const V push = box.drift - box.step * (dot(box.jacobian, v) + box.compliance * x);
  const V lower = box.lower.constant + box.lower.slope * magnitude(anchor);
  const V upper = box.upper.constant + box.upper.slope * magnitude(anchor);
  const V after = smaller(larger(x + push, lower), upper);
  const V change = after - x;
  x = after;
  const V step = change * rough_reciprocal(box.step) * scale;
  return {times(box.jacobian, change), step * step};
}
