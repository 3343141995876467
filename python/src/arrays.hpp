#pragma once

// From DLPack arrays to the library's views. The package has already converted what the user gave,
// so the checks here only make sure that no call can read outside an array.

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/view.hpp"

namespace stiction::python {

namespace nb = nanobind;

using Input = nb::ndarray<nb::ro>;
using Output = nb::ndarray<>;

inline void require(bool condition, const char* complaint) {
  if (!condition) throw InputError(complaint);
}

template <class Array>
Memory memory_of(const Array& array) {
  const int type = array.device_type();
  if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) return Memory::host;
  require(type == nb::device::cuda::value || type == nb::device::cuda_managed::value,
          "an array is neither in host nor in CUDA memory");
  return Memory::device;
}

template <class Array>
bool is_contiguous(const Array& array) {
  std::int64_t expected = 1;
  for (std::size_t axis = array.ndim(); axis-- > 0;) {
    if (array.shape(axis) > 1 && array.stride(axis) != expected) return array.size() == 0;
    expected *= static_cast<std::int64_t>(array.shape(axis));
  }
  return true;
}

/// An array of `Scalar`s as consecutive `Element`s, which may be structs of several.
template <class Scalar, class Element = Scalar, class Array>
auto view_of(const Array& array) {
  using Viewed = std::conditional_t<Array::ReadOnly, const Element, Element>;
  require(array.dtype() == nb::dtype<Scalar>() && is_contiguous(array),
          "an array has the wrong type, or is not contiguous");
  return VectorView<Viewed>(static_cast<Viewed*>(array.data()), array.nbytes() / sizeof(Element),
                            memory_of(array));
}

/// Empty for None.
template <class Scalar, class Element = Scalar, class Array>
auto view_of(const std::optional<Array>& array) {
  using View = decltype(view_of<Scalar, Element>(*array));
  return array ? view_of<Scalar, Element>(*array) : View();
}

/// The same for an array that the bindings read or write themselves.
template <class Scalar, class Array>
auto host_view_of(const Array& array) {
  const auto view = view_of<Scalar>(array);
  require(view.memory() == Memory::host, "an array is not in host memory");
  return view;
}

template <class T>
VectorView<T> part_of(VectorView<T> view, std::size_t first, std::size_t count) {
  return {view.data() + first, count, view.memory()};
}

/// The last two axes, whose rows or columns must each be consecutive.
template <class T>
MatrixView<T> matrix_of(const Input& array) {
  require(array.dtype() == nb::dtype<T>() && array.ndim() >= 2, "a matrix has the wrong type");
  const std::size_t down = array.ndim() - 2;
  const std::size_t across = array.ndim() - 1;
  const auto has_lines = [&](std::size_t along, std::size_t between) {
    const auto length = static_cast<std::int64_t>(array.shape(along));
    return array.size() == 0 || ((length == 1 || array.stride(along) == 1) &&
                                 (array.shape(between) == 1 || array.stride(between) >= length));
  };
  const bool by_rows = has_lines(across, down);
  require(by_rows || has_lines(down, across), "a matrix has gaps in both its rows and its columns");
  const std::size_t between = by_rows ? down : across;
  const bool has_stride = array.size() > 0 && array.shape(between) > 1;
  return {static_cast<const T*>(array.data()),
          array.shape(down),
          array.shape(across),
          by_rows ? Layout::row_major : Layout::column_major,
          has_stride ? static_cast<std::size_t>(array.stride(between)) : 0,
          memory_of(array)};
}

/// Calls `work(float{})` or `work(double{})`, whichever `array` holds.
template <class Array, class Work>
auto with_scalar_of(const Array& array, const Work& work) {
  return array.dtype() == nb::dtype<float>() ? work(float{}) : work(double{});
}

}  // namespace stiction::python
