#pragma once

#include <string>

#include "bench/bench.hpp"
#include "stiction/lcp/problem.hpp"

namespace stiction::bench {

/// Times the factorisation of I + Σ AᵀGA on the graph of a problem's moving bodies, beside Eigen's.
void time_factorisation(const std::string& scene, int size, const BodyProblem<double>& problem,
                        const Options& options);

}  // namespace stiction::bench
