#pragma once

#include <memory>
#include <vector>

#include "available_memory.hpp"
#include "contact/body_input.hpp"
#include "contact/dense_input.hpp"
#include "contact/sparse_input.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction::methods {

/// Brings those of a problem's arrays that are in device memory to the host, and owns the copies.
/// The impulses and velocities stay where they are. Throws InputError if a copy would not fit.
class HostCopy {
 public:
  explicit HostCopy(const Device& device) : device_(device) {}

  template <class T>
  DenseInput<T> of(DenseInput<T> input) {
    fetch(input.q, input.lower, input.upper, input.scaled_by, input.mu);
    if (const MatrixView<T> w = input.matrix; w.memory() == Memory::device && w.rows() > 0) {
      VectorView<const T> entries(w.data(), (w.rows() - 1) * w.stride() + w.rows(), w.memory());
      fetch(entries);
      input.matrix = {entries.data(), w.rows(), w.rows(), w.layout(), w.stride()};
    }
    return input;
  }

  template <class T>
  SparseInput<T> of(SparseInput<T> input) {
    auto& [matrix, q, mu] = input.problem;
    fetch(matrix.row_starts, matrix.columns, matrix.values, q, mu);
    return input;
  }

  template <class T>
  BodyInput<T> of(BodyInput<T> input) {
    auto& [bodies, contacts, rows, worlds, articulations, columns] = input.problem;
    fetch(bodies, contacts, rows, worlds, articulations, columns);
    return input;
  }

 private:
  template <class... Elements>
  void fetch(VectorView<const Elements>&... views) {
    (fetch_one(views), ...);
  }

  template <class Element>
  void fetch_one(VectorView<const Element>& view) {
    if (view.memory() == Memory::host) return;
    require_memory(static_cast<double>(view.size()) * sizeof(Element), "the problem's host copy");
    const auto copy = std::make_shared<std::vector<Element>>(view.size());
    copies_.push_back(copy);
    detail::copy(device_, detail::as_bytes(view), detail::as_bytes(VectorView<Element>(*copy)));
    view = *copy;
  }

  Device device_;
  std::vector<std::shared_ptr<void>> copies_;
};

}  // namespace stiction::methods
