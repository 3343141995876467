// Vectors and twists over a lane type V. Like row_update.inl, this has no guard and no namespace.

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

template <class V>
STICTION_HD V largest_magnitude(const Vector3<V>& a) {
  return larger(larger(magnitude(a[0]), magnitude(a[1])), magnitude(a[2]));
}

/// √(a² + b²), in units in which the squares neither overflow nor vanish.
template <class V>
STICTION_HD V length(V a, V b) {
  const V unit =
      rough_reciprocal(smaller(larger(magnitude(a), magnitude(b)), V(1) / (V(16) * least_like(a))));
  return root((a * unit) * (a * unit) + (b * unit) * (b * unit)) / unit;
}

template <class V>
STICTION_HD V length(const Vector3<V>& a) {
  const V unit = rough_reciprocal(smaller(largest_magnitude(a), V(1) / (V(16) * least_like(a[0]))));
  return root(dot(times(a, unit), times(a, unit))) / unit;
}

/// a/‖a‖ at any scale, and 0 for 0.
template <class V>
STICTION_HD Vector3<V> direction(const Vector3<V>& a) {
  const Vector3<V> b = times(a, rough_reciprocal(smaller(largest_magnitude(a), V(1e30))));
  return times(b, V(1) / root(larger(dot(b, b), least_like(a[0]))));
}

/// A row of J, or the velocities or impulses of two bodies.
template <class V>
using Twists = std::array<Twist<V>, 2>;

template <class V>
STICTION_HD Twist<V> plus(const Twist<V>& a, const Twist<V>& b) {
  return {plus(a.linear, b.linear), plus(a.angular, b.angular)};
}

template <class V>
STICTION_HD Twists<V> plus(const Twists<V>& a, const Twists<V>& b) {
  return {plus(a[0], b[0]), plus(a[1], b[1])};
}

template <class V>
STICTION_HD Twist<V> times(const Twist<V>& a, V factor) {
  return {times(a.linear, factor), times(a.angular, factor)};
}

template <class V>
STICTION_HD Twists<V> times(const Twists<V>& a, V factor) {
  return {times(a[0], factor), times(a[1], factor)};
}

template <class V>
STICTION_HD V dot(const Twist<V>& a, const Twist<V>& b) {
  return dot(a.linear, b.linear) + dot(a.angular, b.angular);
}

template <class V>
STICTION_HD V dot(const Twists<V>& a, const Twists<V>& b) {
  return dot(a[0], b[0]) + dot(a[1], b[1]);
}
