#pragma once

#include <vector>

#include "io/stored_problem.hpp"

namespace stiction::io {

/// The freedoms of a global problem, in sets that M does not couple: a rigid body, a mechanism, a
/// mesh. W has a block for each two contacts that touch the same part, and for no others.
struct Parts {
  std::vector<int> of_freedom{};
  std::vector<std::vector<int>> contacts{};    ///< Of each part, ascending.
  std::vector<std::vector<int>> at_contact{};  ///< The parts that each contact touches.
};

Parts find_parts(const StoredProblem& problem);

}  // namespace stiction::io
