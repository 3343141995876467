#pragma once

#include <optional>

#include "cli/common/exit_status.hpp"
#include "cli/solve/ranks/launch.hpp"
#include "cli/solve/solve.hpp"

namespace stiction::cli {

/// This rank's part of a shared run. Rank 0 reports, and alone returns a status other than success,
/// which the launcher passes on. Returns none, having said why, if the process must work alone.
std::optional<ExitStatus> solve_on_ranks(const SolveOptions& options, const Launch& launch);

}  // namespace stiction::cli
