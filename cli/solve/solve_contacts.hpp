#pragma once

#include "cli/common/outcome.hpp"
#include "cli/common/progress_line.hpp"
#include "cli/solve/solve.hpp"
#include "stiction/lcp/io.hpp"

namespace stiction::cli {

/// Solves an LCP or a friction problem in the form that suits it. Throws InputError for an option
/// that only programs have.
Answer solve_contacts(const io::ContactFile& file, const SolveOptions& options,
                      const Device& device, Settings settings, ProgressLine& progress,
                      Outcome& outcome);

/// Gives an earlier outcome the error that its answer has now. Returns whether its status holds.
bool recheck(const io::ContactFile& file, const Answer& answer, const Settings& settings,
             Outcome& outcome);

}  // namespace stiction::cli
