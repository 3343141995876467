#pragma once

#include "cli/solve/solve.hpp"

namespace stiction::cli {

/// Throws InputError if the files that the options name do not fit together, or cannot be written.
void check_paths(const SolveOptions& options);

/// Whether a vector goes to standard output.
bool answer_takes_stdout(const SolveOptions& options);

}  // namespace stiction::cli
