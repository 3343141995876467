#pragma once

#include <memory>
#include <vector>

#include "contact/host_problem.hpp"
#include "step/island_arrays.hpp"
#include "stiction/kernels/internal/body_form.hpp"

namespace stiction::step {

/// Solves one island by Newton's method or the interior-point method. It keeps its memory.
class Factoriser {
 public:
  /// Improves the measured impulses if it can, at a cost of about `allowance` at most. It does not
  /// begin what needs more than that. Returns the status of the method itself.
  Status solve(Problem& problem, Island& island, Method method, double allowance, int threads);

 private:
  std::unique_ptr<FormOnHost<kernels::BodyForm<double>>> host_;
  IslandArrays<double> arrays_;
  std::vector<int> members_;
};

}  // namespace stiction::step
