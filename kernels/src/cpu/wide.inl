// A whole vector as a lane type for the shared maths, so that vector code reads like scalar code.
// Each instruction set includes this file in its own namespace; math/scalar.hpp defines the terms.

template <class T>
struct Wide {
  using Tag = hn::ScalableTag<T>;
  static constexpr int kLanes = hn::MaxLanes(Tag());

  hn::Vec<Tag> lanes;
};

template <class T>
HWY_INLINE Wide<T> broadcast(T value) {
  return {hn::Set(hn::ScalableTag<T>(), value)};
}

template <class T>
HWY_INLINE Wide<T> operator+(Wide<T> a, Wide<T> b) {
  return {hn::Add(a.lanes, b.lanes)};
}

template <class T>
HWY_INLINE Wide<T> operator-(Wide<T> a, Wide<T> b) {
  return {hn::Sub(a.lanes, b.lanes)};
}

template <class T>
HWY_INLINE Wide<T> operator-(Wide<T> a) {
  return {hn::Neg(a.lanes)};
}

template <class T>
HWY_INLINE Wide<T> operator*(Wide<T> a, Wide<T> b) {
  return {hn::Mul(a.lanes, b.lanes)};
}

template <class T>
HWY_INLINE Wide<T> larger(Wide<T> a, Wide<T> b) {
  return {hn::Max(a.lanes, b.lanes)};
}

template <class T>
HWY_INLINE Wide<T> smaller(Wide<T> a, Wide<T> b) {
  return {hn::Min(a.lanes, b.lanes)};
}

template <class T>
HWY_INLINE Wide<T> ratio_to_length(Wide<T> a, Wide<T> b, Wide<T> c) {
  const Wide<T> square = c * c + (b * b + broadcast(std::numeric_limits<T>::min()));
  return smaller<T>({hn::Div(a.lanes, hn::Sqrt(square.lanes))}, broadcast(T(1)));
}

template <class T>
HWY_INLINE Wide<T> rough_reciprocal(Wide<T> x) {
  const hn::ScalableTag<T> reals;
  const hn::RebindToUnsigned<decltype(reals)> bits;
  const auto origin = hn::BitCast(bits, hn::Set(reals, math::rough_reciprocal(T(0))));
  return {hn::BitCast(reals, hn::Sub(origin, hn::BitCast(bits, x.lanes)))};
}
