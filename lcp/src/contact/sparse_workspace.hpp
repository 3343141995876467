#pragma once

#include <memory>

#include "contact/sparse_input.hpp"
#include "contact/staging.hpp"

namespace stiction {

/// A sparse sweeper on one device, and the copies of whatever the caller keeps elsewhere.
template <class T>
class SparseWorkspace {
 public:
  explicit SparseWorkspace(const Device& device) : device_(device) {}

  kernels::Sweeper& start(const SparseInput<T>& input, const kernels::Goal& goal,
                          double relaxation) {
    kernels::SparseProblem<T> problem = input.in_place();
    problem.row_starts = row_starts_.read(input.problem.matrix.row_starts);
    problem.columns = columns_.read(input.problem.matrix.columns);
    problem.values = values_.read(input.problem.matrix.values);
    problem.q = q_.read(input.problem.q);
    problem.mu = mu_.read(input.problem.mu);
    problem.relaxation = static_cast<T>(relaxation);
    sweeper_->start(problem, answer_.warm_start(input.impulses), goal);
    return *sweeper_;
  }

  /// Queues the delivery of the answer, and of the result if `results` is not empty.
  void finish(VectorView<T> impulses, VectorView<Result> results) {
    answer_.finish(*sweeper_, impulses, results);
  }

  [[nodiscard]] const Device& device() const { return device_; }

 private:
  Device device_;
  std::unique_ptr<kernels::SparseSweeper<T>> sweeper_ = kernels::make_sparse_sweeper<T>(device_);
  Staging<int> row_starts_{device_};
  Staging<int> columns_{device_};
  Staging<T> values_{device_};
  Staging<T> q_{device_};
  Staging<T> mu_{device_};
  AnswerStaging<T> answer_{device_};
};

}  // namespace stiction
