#pragma once

#include <memory>

#include "contact/dense_input.hpp"
#include "contact/staging.hpp"

namespace stiction {

/// A dense sweeper on one device, and the copies of whatever the caller keeps elsewhere.
template <class T>
class DenseWorkspace {
 public:
  explicit DenseWorkspace(const Device& device) : device_(device) {}

  kernels::Sweeper& start(const DenseInput<T>& input, const kernels::Goal& goal,
                          double relaxation) {
    kernels::DenseProblem<T> problem = input.in_place();
    const MatrixView<T> matrix = matrix_.read(input.matrix);
    problem.matrix = matrix.data();
    problem.stride = static_cast<std::int64_t>(matrix.stride());
    problem.q = q_.read(input.q);
    problem.lower = lower_.read(input.lower);
    problem.upper = upper_.read(input.upper);
    problem.scaled_by = scaled_by_.read(input.scaled_by);
    problem.mu = mu_.read(input.mu);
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
  std::unique_ptr<kernels::DenseSweeper<T>> sweeper_ = kernels::make_dense_sweeper<T>(device_);
  Staging<T> matrix_{device_};
  Staging<T> q_{device_};
  Staging<T> lower_{device_};
  Staging<T> upper_{device_};
  Staging<int> scaled_by_{device_};
  Staging<T> mu_{device_};
  AnswerStaging<T> answer_{device_};
};

}  // namespace stiction
