#pragma once

#include <cstdint>
#include <memory>

#include "stiction/kernels/dense_world.hpp"
#include "stiction/kernels/internal/dense.hpp"

namespace stiction::kernels {

/// Dense problems of one law and the place for their answers, in the back end's memory.
template <class T>
struct DenseBatchForm {
  /// The arrays of all worlds. Its `rows` is the length of q.
  DenseProblem<T> arrays{};
  std::int64_t entries = 0;  // of the matrices
  const DenseWorld* worlds = nullptr;
  int world_count = 0;
  T* impulses = nullptr;

  /// Whether a world lies within the arrays, and clear of the rows that `earlier` ones reach.
  [[nodiscard]] STICTION_HD bool fits(int index, int earlier = 0) const {
    const DenseWorld& given = worlds[index];
    const auto [first, count] = given.rows;
    if (count < 0 || first < (count > 0 ? earlier : 0) || first > arrays.rows - count) return false;
    if (arrays.law == Law::coulomb && (first % 3 != 0 || count % 3 != 0)) return false;
    const std::int64_t stride = given.stride != 0 ? given.stride : count;
    const std::int64_t extent = count > 0 ? stride * (count - 1) + count : 0;
    return stride >= count && given.first_entry >= 0 && given.first_entry <= entries - extent;
  }

  /// The end of a world's rows. One that does not fit reaches nowhere, and so spoils no later one.
  [[nodiscard]] STICTION_HD int reach(int index) const {
    const Slice rows = worlds[index].rows;
    return fits(index) && rows.count > 0 ? rows.first + rows.count : 0;
  }

  /// For a world that fits.
  [[nodiscard]] STICTION_HD DenseProblem<T> world(int index) const {
    const DenseWorld& given = worlds[index];
    const auto from = [](const auto* array, std::int64_t first) {
      return array != nullptr ? array + first : array;
    };
    DenseProblem<T> problem = arrays;
    problem.rows = given.rows.count;
    problem.stride = given.stride != 0 ? given.stride : given.rows.count;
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
