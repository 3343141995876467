// A contact's terms of the error, over a float64 lane type V, without a guard or a namespace. With
// v₀ the given velocities and v the solved ones:
//
//   u = J v - target + compliance x,   q = J v₀ - target

/// The velocities of a constraint's bodies, without and with the impulses.
template <class V>
struct Motion {
  Twists<V> given;
  Twists<V> solved;
};

template <class V>
struct ErrorTerms {
  Vector3<V> residual;
  Vector3<V> q;
};

template <class V, class Bodies>
STICTION_HD ErrorTerms<V> error_terms(const Contact<V>& contact, const Frame<V>& frame,
                                      const Bodies& bodies, const Motion<V>& motion,
                                      const Vector3<V>& x, ErrorMeasure measure) {
  const V diagonal = own_column(frame, bodies, 0)[0];
  const V rho = measure == ErrorMeasure::scaled ? diagonal + contact.compliance : V(1);
  const Vector3<V> give{contact.compliance * x[0], contact.tangent_compliance * x[1],
                        contact.tangent_compliance * x[2]};
  const Vector3<V> u = plus(minus(rows_of(frame, motion.solved), contact.target), give);
  ErrorTerms<V> terms{coulomb_residual(x, u, contact.mu, rho),
                      minus(rows_of(frame, motion.given), contact.target)};
  for (int k = 0; k < 3; ++k) {
    terms.residual[k] = unless_idle(diagonal, terms.residual[k]);
    terms.q[k] = unless_idle(diagonal, terms.q[k]);
  }
  return terms;
}
