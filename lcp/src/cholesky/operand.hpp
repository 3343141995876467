#pragma once

#include <cstddef>
#include <cstdint>

#include "messages.hpp"
#include "stiction/kernels/internal/algebra.hpp"
#include "stiction/kernels/internal/transfer.hpp"
#include "stiction/lcp/cholesky.hpp"

namespace stiction {

template <class T>
MatrixView<T> as_column(VectorView<const T> view) {
  return {view.data(), view.size(), 1, Layout::column_major, 0, view.memory()};
}

template <class T>
MatrixSpan<T> as_column(VectorView<T> view) {
  return {view.data(), view.size(), 1, Layout::column_major, 0, view.memory()};
}

/// Gives a back end a matrix in its own memory: the caller's if it is there, or else a copy in the
/// same layout.
template <class T>
class Operand {
 public:
  /// `carrier` makes the copies, since a back end on the CPU cannot read device memory itself.
  Operand(const Device& backend, const Device& carrier, kernels::MemoryCheck check)
      : carrier_(carrier), copy_(backend, check, "the copy of an array") {}

  kernels::Strided<const T> read(const MatrixView<T>& view) {
    if (in_place(view)) return strided(view, view.data(), view.stride());
    return strided<const T>(view, fetch(view), line_length(view));
  }

  /// Where the back end should write what is meant for `span`. deliver() then passes it on.
  kernels::Strided<T> write(const MatrixSpan<T>& span) {
    if (in_place(span)) return strided(span, span.data(), span.stride());
    return strided(span, reserve(span), line_length(span));
  }

  /// The same, with the values that `span` has now.
  kernels::Strided<T> update(const MatrixSpan<T>& span) {
    return in_place(span) ? write(span) : strided(span, fetch(span), line_length(span));
  }

  void deliver(const MatrixSpan<T>& span) {
    if (in_place(span)) return;
    const std::size_t bytes = line_length(span) * sizeof(T);
    carry(copy_.data(), span.data(), {lines(span), bytes, bytes, span.stride() * sizeof(T)});
  }

  [[nodiscard]] Memory memory() const { return copy_.memory(); }

 private:
  static std::size_t lines(const MatrixView<T>& view) {
    return view.layout() == Layout::row_major ? view.rows() : view.columns();
  }

  template <class Element>
  static kernels::Strided<Element> strided(const MatrixView<T>& view, Element* data,
                                           std::size_t stride) {
    const auto step = static_cast<std::int64_t>(stride);
    const bool by_rows = view.layout() == Layout::row_major;
    return {data, static_cast<int>(view.rows()), static_cast<int>(view.columns()),
            by_rows ? step : 1, by_rows ? 1 : step};
  }

  [[nodiscard]] bool in_place(const MatrixView<T>& view) const {
    return view.memory() == copy_.memory();
  }

  T* reserve(const MatrixView<T>& view) {
    return copy_.reserve(static_cast<std::int64_t>(view.rows() * view.columns()));
  }

  T* fetch(const MatrixView<T>& view) {
    const std::size_t bytes = line_length(view) * sizeof(T);
    carry(view.data(), reserve(view), {lines(view), bytes, view.stride() * sizeof(T), bytes});
    return copy_.data();
  }

  void carry(const T* from, T* to, const kernels::Lines& shape) {
    kernels::enqueue_copy(carrier_, from, to, shape);
    if (copy_.memory() == Memory::host) carrier_.synchronize();
  }

  Device carrier_;
  kernels::GrowingArray<T> copy_;
};

}  // namespace stiction
