#pragma once

#include <span>
#include <string>
#include <vector>

#include "step/island_arrays.hpp"
#include "stiction/lcp/contact_solver.hpp"

namespace stiction::step {

/// Gauss-Seidel for the islands of a step, on the CPU or the GPU.
template <class T>
class Sweeps {
 public:
  explicit Sweeps(const Device& device);

  /// Starts a step. Throws InputError if the variant is not for bodies, or not for this device.
  void begin(const StepSettings& settings);

  [[nodiscard]] Backend backend_for(std::size_t constraints) const;

  /// Improves the islands' impulses by up to `limit` sweeps, and measures them. `cost` is that of a
  /// sweep for each unit of weight.
  void solve(Problem& problem, std::span<Island* const> islands, std::int64_t limit, double cost);

  /// The same for the rows that ask for more sweeps than their unsolved islands have had.
  void solve_favoured_rows(Problem& problem, std::span<Island* const> islands);

  /// Solves any arrays. If the GPU fails, the CPU takes over for the rest of the step. The status
  /// is `invalid_input` for values that overflow the precision.
  Result run(IslandArrays<T>& arrays, Settings settings);

  [[nodiscard]] bool has_used_gpu() const { return has_used_gpu_; }
  [[nodiscard]] const std::string& device_failure() const { return device_failure_; }

 private:
  Device device_;
  Variant variant_ = Variant::automatic;
  ContactSolver<T> cpu_;
  ContactSolver<T> gpu_;
  IslandArrays<T> arrays_;
  std::vector<T> warm_start_;
  std::vector<RowConstraint*> favoured_;
  bool has_used_gpu_ = false;
  std::string device_failure_;
};

extern template class Sweeps<float>;
extern template class Sweeps<double>;

}  // namespace stiction::step
