#pragma once

#include <memory>

#include "math/reduction.hpp"

namespace stiction::kernels {

/// A back end's reductions, and their workspace.
template <class T>
class ReduceBackend {
 public:
  ReduceBackend() = default;
  ReduceBackend(const ReduceBackend&) = delete;
  ReduceBackend& operator=(const ReduceBackend&) = delete;
  virtual ~ReduceBackend() = default;

  /// Queues a pass of at least one reduction. The results go to the back end's memory.
  virtual void enqueue(const math::Pass<T>& pass, double* results) = 0;
};

namespace cpu {
template <class T>
std::unique_ptr<ReduceBackend<T>> make_reduce_backend(const Device& device);
}  // namespace cpu

namespace cuda {
template <class T>
std::unique_ptr<ReduceBackend<T>> make_reduce_backend(const Device& device);
}  // namespace cuda

}  // namespace stiction::kernels
