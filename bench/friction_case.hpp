#pragma once

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "bench/bench.hpp"
#include "bench/timing.hpp"
#include "stiction/lcp/certificate.hpp"

namespace stiction::bench {

struct Timing {
  double seconds = 0;
  double error = INFINITY;
};

/// A problem of the fclib suite, which every method must solve from zero to one `plain` error.
struct FrictionCase {
  /// A solve that takes longer is timed once.
  static constexpr double kLongSolve = 5;

  std::string name;
  SparseFrictionProblem<double> problem;
  bool planar = false;
  double tolerance = 1e-8;
  /// For one solve. On the CPU it counts CPU seconds, so that a busy machine makes no misses.
  double limit = 5;

  /// `solve(impulses)` returns its seconds. Only a solve that passes is repeated.
  template <class Solve>
  [[nodiscard]] Timing time(Solve solve) const {
    std::vector<double> impulses;
    Timing timing{solve(impulses), solution_error(problem, impulses, ErrorMeasure::plain)};
    if (timing.error <= tolerance && timing.seconds < kLongSolve) {
      timing.seconds = median_of([&] { return solve(impulses); });
    }
    return timing;
  }

  [[nodiscard]] Row row(std::string method, const Timing& timing,
                        Backend backend = Backend::cpu) const {
    return {.name = name,
            .size = static_cast<std::int64_t>(problem.mu.size()),
            .method = std::move(method),
            .backend = backend,
            .seconds = timing.seconds,
            .more = {{"solved", timing.error <= tolerance ? 1.0 : 0.0}, {"error", timing.error}}};
  }
};

}  // namespace stiction::bench
