#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "stiction/lcp/problem.hpp"

namespace stiction::bench {

enum class SiconosSolver : std::uint8_t { nsgs, admm, admm_rho, nsn_ac, prox };

inline constexpr std::array kSiconosNames{"siconos-nsgs", "siconos-admm", "siconos-admm-rho",
                                          "siconos-nsn-ac", "siconos-prox"};

/// Loads Siconos, and returns "" or else the reason why it cannot be used.
std::string load_siconos();

/// Solves from zero with Siconos's own stopping rule, and returns the CPU seconds of that call.
/// `planar` says that each contact's third row is only padding.
///
/// Siconos prints, aborts and has no time limit, and its memory is not freed: use a child process.
double solve_by_siconos(SiconosSolver solver, const SparseFrictionProblem<double>& problem,
                        bool planar, double tolerance, std::vector<double>& impulses);

}  // namespace stiction::bench
