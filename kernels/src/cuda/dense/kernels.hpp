#pragma once

// The launches behind the CUDA dense sweeper. Each only queues work on the device's stream.

#include <cstddef>
#include <cstdint>

#include "exec/grid_partials.hpp"
#include "operators/dense.hpp"
#include "stiction/kernels/internal/dense.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction::kernels::cuda {

/// A started solve, all of it in device memory.
template <class T>
struct DenseData {
  DenseProblem<T> problem{};
  SolveState* state = nullptr;
  math::Islands islands{};
  T* x = nullptr;
  /// W x in float64, for a check.
  double* products = nullptr;
  /// For the banded variants: each row's sum over the columns since its own band last moved.
  T* sums = nullptr;
  /// For the variants with many launches: the running sweep's step, squared.
  double* squared_step = nullptr;
};

/// A solve's start and its checks.
template <class T>
struct DenseCheck {
  using Data = DenseData<T>;
  static void start(const Device& device, const Data& data, const StopCriteria& criteria,
                    GridPartials* partials, int blocks);
  static void check(const Device& device, const Data& data, Sweeper::When when);
};

/// The whole solve of a batch, whose arrays `data` holds.
template <class T>
void solve_dense_worlds(Arena& arena, const DenseData<T>& data, const StopCriteria& criteria,
                        Result* results);

/// One sweep of many launches, which do nothing if a check is due.
template <class T>
struct DenseStepwise {
  using Data = DenseData<T>;
  static void sweep_per_row(const Device& device, const Data& data);
  static void sweep_block_dependent(const Device& device, const Data& data);
  static void sweep_independent(const Device& device, const Data& data);
  /// Fills `sums` before the first banded sweep.
  static void prime_bands(const Device& device, const Data& data);
};

/// How many of the pipeline's blocks may run at once, singly or in clusters.
struct Residency {
  int blocks = 1;
  int clusters = 0;
};

/// Many sweeps in one launch.
template <class T>
struct DensePipeline {
  using Data = DenseData<T>;
  static Residency residency(const Device& device);
  static void run(const Device& device, const Data& data, Vector<std::byte>& scratch,
                  const Residency& residency, std::int64_t sweeps);
};

}  // namespace stiction::kernels::cuda
