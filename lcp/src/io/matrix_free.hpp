#pragma once

#include "io/stored_problem.hpp"

namespace stiction::io {

/// ContactFile::solve_matrix_free, for impulses of the right size in host memory.
Result solve_matrix_free(const StoredProblem& problem, const Settings& settings,
                         VectorView<double> impulses);

}  // namespace stiction::io
