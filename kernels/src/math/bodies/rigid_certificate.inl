// A contact's terms of the error, over a float64 lane type V, without a guard or a namespace. With
// v the given velocities and Δv their changes:
//
//   q = J v - target,   u = q + J Δv + compliance x

/// The velocities of a constraint's bodies without the impulses, and what those add.
template <class V>
struct Motion {
  Twists<V> given;
  Twists<V> change;
};

/// For a problem of precision T.
template <class T, class V, class Bodies>
STICTION_HD ErrorTerms<V> error_terms(const Contact<V>& contact, const Frame<V>& frame,
                                      const Bodies& bodies, const Motion<V>& motion,
                                      const Vector3<V>& x, ErrorMeasure measure) {
  const V diagonal = own_column(frame, bodies, 0)[0];
  const V zero = zero_diagonal<T>(frame, bodies);
  const Vector3<V> give{contact.compliance * x[0], contact.tangent_compliance * x[1],
                        contact.tangent_compliance * x[2]};
  const Vector3<V> q = minus(rows_of(frame, motion.given), contact.target);
  const Vector3<V> u = plus(plus(q, rows_of(frame, motion.change)), give);
  const ErrorTerms<V> terms =
      contact_error(x, u, q, contact.mu, diagonal + contact.compliance, measure);
  const V rounding = V(math::kRoundingOfTerms<T>) * size_of_terms(contact, frame, motion.given);
  return {.residual = unless_idle(diagonal, zero, terms.residual),
          .reference = unless_idle(diagonal, zero, terms.reference),
          .rounding = larger(terms.rounding, rounding)};
}
