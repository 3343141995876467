#pragma once

#include <memory>

#include "contact/dense_input.hpp"
#include "contact/sparse_input.hpp"
#include "contact/staging.hpp"

namespace stiction {

/// Gives a back end a dense problem in its own memory.
template <class T>
struct DenseStaging {
  using Input = DenseInput<T>;

  kernels::DenseProblem<T> read(const Input& input) {
    kernels::DenseProblem<T> problem = input.in_place();
    const MatrixView<T> w = matrix.read(input.matrix);
    problem.matrix = w.data();
    problem.stride = static_cast<std::int64_t>(w.stride());
    vectors.read(input, problem);
    return problem;
  }

  Device device;
  std::unique_ptr<kernels::DenseSweeper<T>> sweeper = kernels::make_dense_sweeper<T>(device);
  Staging<T> matrix{device};
  DenseVectorStaging<T> vectors{device};
};

/// The same for a sparse problem.
template <class T>
struct SparseStaging {
  using Input = SparseInput<T>;

  kernels::SparseProblem<T> read(const Input& input) {
    kernels::SparseProblem<T> problem = input.in_place();
    problem.row_starts = row_starts.read(input.problem.matrix.row_starts);
    problem.columns = columns.read(input.problem.matrix.columns);
    problem.values = values.read(input.problem.matrix.values);
    problem.q = q.read(input.problem.q);
    problem.mu = mu.read(input.problem.mu);
    return problem;
  }

  Device device;
  std::unique_ptr<kernels::SparseSweeper<T>> sweeper = kernels::make_sparse_sweeper<T>(device);
  Staging<int> row_starts{device};
  Staging<int> columns{device};
  Staging<T> values{device};
  Staging<T> q{device};
  Staging<T> mu{device};
};

/// A dense or sparse sweeper on one device, and the copies of whatever the caller keeps elsewhere.
template <class T, template <class> class Form>
class MatrixWorkspace {
 public:
  explicit MatrixWorkspace(const Device& device) : form_{device} {}

  kernels::Sweeper& start(const typename Form<T>::Input& input, const kernels::Goal& goal,
                          double relaxation) {
    auto problem = form_.read(input);
    problem.relaxation = static_cast<T>(relaxation);
    form_.sweeper->start(problem, impulses_.read(input.impulses), goal);
    return *form_.sweeper;
  }

  /// Queues the delivery of the answer, and of the result if `results` is not empty.
  void finish(VectorView<T> impulses, VectorView<Result> results) {
    form_.sweeper->finish(impulses_.write(impulses),
                          results.empty() ? nullptr : results_.write(results));
    impulses_.deliver(impulses);
    results_.deliver(results);
  }

  [[nodiscard]] const Device& device() const { return form_.device; }

 private:
  Form<T> form_;
  Staging<T> impulses_{device()};
  Staging<Result> results_{device()};
};

}  // namespace stiction
