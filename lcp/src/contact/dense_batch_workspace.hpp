#pragma once

#include <memory>

#include "contact/dense_batch_input.hpp"
#include "contact/staging.hpp"

namespace stiction {

/// A sweeper of dense batches on one device, and the copies of whatever the caller keeps elsewhere.
template <class T>
class DenseBatchWorkspace {
 public:
  explicit DenseBatchWorkspace(const Device& device) : device_(device) {}

  /// Queues the whole solve, and its delivery.
  void solve(const DenseBatchInput<T>& input, const kernels::Goal& goal, double relaxation,
             VectorView<Result> results) {
    const DenseBatch<T>& batch = input.batch;
    impulses_.read(input.impulses);
    sweeper_->solve({.arrays = {.law = input.law,
                                .layout = batch.layout,
                                .rows = static_cast<int>(batch.q.size()),
                                .matrix = matrices_.read(batch.matrices),
                                .q = q_.read(batch.q),
                                .lower = lower_.read(batch.lower),
                                .upper = upper_.read(batch.upper),
                                .scaled_by = scaled_by_.read(batch.scaled_by),
                                .mu = mu_.read(batch.mu),
                                .relaxation = static_cast<T>(relaxation)},
                     .entries = static_cast<std::int64_t>(batch.matrices.size()),
                     .worlds = worlds_.read(batch.worlds),
                     .world_count = static_cast<int>(batch.worlds.size()),
                     .impulses = impulses_.write(input.impulses)},
                    goal, results_.write(results));
    impulses_.deliver(input.impulses);
    results_.deliver(results);
  }

 private:
  Device device_;
  std::unique_ptr<kernels::DenseBatchSweeper<T>> sweeper_ =
      kernels::make_dense_batch_sweeper<T>(device_);
  Staging<DenseWorld> worlds_{device_};
  Staging<T> matrices_{device_};
  Staging<T> q_{device_};
  Staging<T> lower_{device_};
  Staging<T> upper_{device_};
  Staging<int> scaled_by_{device_};
  Staging<T> mu_{device_};
  Staging<T> impulses_{device_};
  Staging<Result> results_{device_};
};

}  // namespace stiction
