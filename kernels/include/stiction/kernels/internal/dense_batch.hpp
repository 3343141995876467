#pragma once

#include <cstdint>
#include <memory>

#include "stiction/kernels/internal/batch_layout.hpp"
#include "stiction/kernels/internal/dense.hpp"

namespace stiction::kernels {

/// Dense problems of one law and the place for their answers, in the back end's memory.
template <class T>
struct DenseBatchForm {
  /// The arrays of all worlds.
  DenseProblem<T> arrays{};
  BatchLayout layout{};
  T* impulses = nullptr;

  /// For a world that fits.
  [[nodiscard]] STICTION_HD DenseProblem<T> world(int index) const {
    const DenseWorld& given = layout.worlds[index];
    const auto from = [](const auto* array, std::int64_t first) {
      return array != nullptr ? array + first : array;
    };
    DenseProblem<T> problem = arrays;
    problem.rows = given.rows.count;
    problem.stride = layout.stride(index);
    problem.matrix = from(arrays.matrix, given.first_entry);
    problem.q = from(arrays.q, given.rows.first);
    problem.lower = from(arrays.lower, given.rows.first);
    problem.upper = from(arrays.upper, given.rows.first);
    problem.scaled_by = from(arrays.scaled_by, given.rows.first);
    problem.mu = from(arrays.mu, given.rows.first / 3);
    return problem;
  }
};

/// Gauss-Seidel for many dense problems on one back end. It keeps its workspace between solves.
template <class T>
class DenseBatchSweeper {
 public:
  DenseBatchSweeper() = default;
  DenseBatchSweeper(const DenseBatchSweeper&) = delete;
  DenseBatchSweeper& operator=(const DenseBatchSweeper&) = delete;
  virtual ~DenseBatchSweeper() = default;

  /// Queues the whole solve of one world or more. Each stops by itself and has its own result.
  virtual void solve(const DenseBatchForm<T>& batch, const Goal& goal, Result* results) = 0;
};

template <class T>
std::unique_ptr<DenseBatchSweeper<T>> make_dense_batch_sweeper(const Device& device);

}  // namespace stiction::kernels
