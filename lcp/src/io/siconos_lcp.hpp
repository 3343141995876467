#pragma once

#include "io/scanner.hpp"
#include "io/stored_problem.hpp"

namespace stiction::io {

/// Reads the text form of an LCP that Siconos writes, with a dense or a block matrix.
StoredProblem read_siconos_lcp(Scanner& text);

}  // namespace stiction::io
