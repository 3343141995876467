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
    kernels::DenseProblem<T> arrays{.law = input.law,
                                    .layout = batch.layout,
                                    .matrix = matrices_.read(batch.matrices),
                                    .relaxation = static_cast<T>(relaxation)};
    vectors_.read(batch, arrays);
    const kernels::BatchLayout layout{.worlds = worlds_.read(batch.worlds),
                                      .count = static_cast<int>(batch.worlds.size()),
                                      .rows = static_cast<int>(batch.q.size()),
                                      .entries = static_cast<std::int64_t>(batch.matrices.size()),
                                      .grain = input.law == kernels::Law::coulomb ? 3 : 1};
    impulses_.read(input.impulses);
    sweeper_->solve({arrays, layout, impulses_.write(input.impulses)}, goal,
                    results_.write(results));
    impulses_.deliver(input.impulses);
    results_.deliver(results);
  }

 private:
  Device device_;
  std::unique_ptr<kernels::DenseBatchSweeper<T>> sweeper_ =
      kernels::make_dense_batch_sweeper<T>(device_);
  Staging<DenseWorld> worlds_{device_};
  Staging<T> matrices_{device_};
  DenseVectorStaging<T> vectors_{device_};
  Staging<T> impulses_{device_};
  Staging<Result> results_{device_};
};

}  // namespace stiction
