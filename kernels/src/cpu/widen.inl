// Float64 vectors. Each instruction set includes this file in its own namespace.

constexpr hn::ScalableTag<double> kDoubles;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(kDoubles));

/// A vector of doubles from either precision, at any alignment.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_widened(D d, const T* from) {
  if constexpr (std::is_same_v<T, double>) {
    return hn::LoadU(d, from);
  } else {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<T, D>(), from));
  }
}
