#pragma once

#include <chrono>
#include <span>
#include <vector>

#include "stability/balance.hpp"
#include "stiction/lcp/lp_solver.hpp"

namespace stiction::statics {

struct ProgramAnswer {
  Status status = Status::stalled;
  std::vector<double> x{};
  std::vector<double> duals{};
};

/// Solves the programs of one call, within its limits, and counts them.
class ProgramRunner {
 public:
  ProgramRunner(const StabilitySettings& settings, const Device& device);

  ProgramAnswer solve(const Columns& program);

  /// Minimises ½ Σ weightᵢ xᵢ², over the last unknowns if there are fewer weights.
  ProgramAnswer least_squares(const Columns& program, std::span<const double> weights);

  [[nodiscard]] std::int64_t count() const { return count_; }

 private:
  [[nodiscard]] bool can_factor(const Columns& program) const;

  template <class Solver, class Program>
  ProgramAnswer run(Solver& solver, const Program& program, const Columns& columns);

  const StabilitySettings* settings_;
  Device device_;
  LpSolver<double> pdhg_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::int64_t count_ = 0;
};

}  // namespace stiction::statics
