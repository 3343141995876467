#pragma once

#include "cli/common/outcome.hpp"
#include "cli/common/progress_line.hpp"
#include "cli/solve/solve.hpp"
#include "stiction/lcp/program_file.hpp"

namespace stiction::cli {

/// Whether the method is one for linear and quadratic programs.
bool is_for_programs(Method method);

/// Solves a linear or quadratic program, and judges the answer on the CPU against the file's own
/// float64 data. The objective and the multipliers are in the file's sense. Throws InputError for
/// an option that only contact problems have.
Answer solve_program(const io::ProgramFile& file, const SolveOptions& options, const Device& device,
                     Settings settings, ProgressLine& progress, Outcome& outcome);

/// Gives an earlier outcome the error that its answer has now. Returns whether its status holds.
bool recheck(const io::ProgramFile& file, Answer answer, const Settings& settings,
             Outcome& outcome);

}  // namespace stiction::cli
