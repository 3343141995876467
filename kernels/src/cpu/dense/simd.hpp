#pragma once

#include <cstdint>

#include "cpu/dense/band.hpp"
#include "exec/thread_team.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction::kernels::cpu {

/// How many of the `available` threads a dense problem can keep busy.
int useful_threads(int rows, int available);

/// The `simd` variant: the reference's sweep, in bands of rows.
///
/// While the leader solves one band, the team does the products that do not depend on it. By rows,
/// those are the next band's sums. By columns, they are the previous band's columns. The bands
/// depend on the problem's size alone, and no sum is split between threads, so neither do the bits
/// depend on the team.
template <class T>
class SimdSweep {
 public:
  explicit SimdSweep(const Device& device) : sums_(device) {}

  void reserve(Law law, int rows);

  /// Takes a valid problem, and the iterate, which only sweep() may change from now on.
  void start(const DenseProblem<T>& problem, T* x, const SolveState& state);

  /// Runs one sweep, and returns its squared step.
  double sweep(ThreadTeam& team);

  /// Counts those of the last sweep.
  [[nodiscard]] std::int64_t columns_read() const;

 private:
  [[nodiscard]] Range band(int index) const;
  [[nodiscard]] Range window(int index) const;
  double sweep_by_rows(ThreadTeam& team);
  double sweep_by_columns(ThreadTeam& team);

  SweepData<T> data_;
  BandKernels<T> kernels_{};
  Vector<T> sums_;
  int band_rows_ = 0;
  int bands_ = 0;
};

}  // namespace stiction::kernels::cpu
