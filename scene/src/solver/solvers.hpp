#pragma once

#include <span>
#include <vector>

#include "solver/arrays.hpp"
#include "stiction/lcp/contact_solver.hpp"

namespace stiction::solver {

inline bool has_failed(const Result& result) {
  return result.status == Status::diverged || result.status == Status::invalid_input;
}

/// A solver for each back end, and the choice between them.
class Solvers {
 public:
  /// Throws InputError if the variant is not for bodies, or not for this device.
  Solvers(const Device& device, Variant variant);

  /// After a failure, keeps work off the GPU until this is called with `true`.
  void allow_gpu(bool allowed) { gpu_allowed_ = allowed; }

  [[nodiscard]] Backend backend_for(const World& span) const;

  /// Solves `worlds`, which are consecutive and make up `span`. A world that the solver refuses
  /// gets no impulses. Throws DeviceError.
  void solve(Arrays& arrays, const World& span, std::span<const World> worlds,
             const Settings& settings, std::span<Result> results);

  /// The same for arrays that hold one world.
  Result solve(Arrays& arrays, const Settings& settings);

 private:
  [[nodiscard]] Variant variant_for(Backend backend, std::size_t worlds) const;

  Device device_;
  Variant variant_;
  bool gpu_allowed_ = true;
  ContactSolver<Real> cpu_;
  ContactSolver<Real> gpu_;
  std::vector<World> worlds_;  ///< Counted from the start of their span.
};

}  // namespace stiction::solver
