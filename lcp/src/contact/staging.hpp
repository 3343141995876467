#pragma once

#include <cstddef>

#include "stiction/kernels/internal/dense.hpp"
#include "stiction/kernels/internal/transfer.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction {

/// Gives a back end an array in its own memory: the caller's if it is there, or else a copy.
template <class T>
class Staging {
 public:
  explicit Staging(const Device& device) : copy_(device) {}

  const T* read(VectorView<const T> view) {
    if (view.empty()) return nullptr;
    if (view.memory() == copy_.memory()) return view.data();
    copy_.reset(view.size());
    kernels::enqueue_copy(copy_.device(), view.data(), copy_.data(), view.size() * sizeof(T));
    return copy_.data();
  }

  /// A copy keeps the layout, and starts each line on a cache line.
  MatrixView<T> read(MatrixView<T> view) {
    if (view.memory() == copy_.memory()) return view;
    constexpr std::size_t kAlignment = 128 / sizeof(T);
    const std::size_t n = view.rows();
    const std::size_t stride = (n + kAlignment - 1) / kAlignment * kAlignment;
    copy_.reset(n * stride);
    kernels::enqueue_copy(copy_.device(), view.data(), copy_.data(),
                          {n, n * sizeof(T), view.stride() * sizeof(T), stride * sizeof(T)});
    return {copy_.data(), n, n, view.layout(), stride, copy_.memory()};
  }

  /// Where the back end should write what is meant for `view`. deliver() then passes it on.
  T* write(VectorView<T> view) {
    if (view.memory() == copy_.memory()) return view.data();
    copy_.reset(view.size());
    return copy_.data();
  }

  void deliver(VectorView<T> view) const {
    if (view.memory() == copy_.memory()) return;
    kernels::enqueue_copy(copy_.device(), copy_.data(), view.data(), view.size() * sizeof(T));
  }

 private:
  Vector<T> copy_;
};

/// Stages q, the bounds and μ of a dense problem or a batch of them.
template <class T>
class DenseVectorStaging {
 public:
  explicit DenseVectorStaging(const Device& device)
      : q_(device), lower_(device), upper_(device), scaled_by_(device), mu_(device) {}

  template <class Given>
  void read(const Given& given, kernels::DenseProblem<T>& problem) {
    problem.q = q_.read(given.q);
    problem.lower = lower_.read(given.lower);
    problem.upper = upper_.read(given.upper);
    problem.scaled_by = scaled_by_.read(given.scaled_by);
    problem.mu = mu_.read(given.mu);
  }

 private:
  Staging<T> q_;
  Staging<T> lower_;
  Staging<T> upper_;
  Staging<int> scaled_by_;
  Staging<T> mu_;
};

}  // namespace stiction
