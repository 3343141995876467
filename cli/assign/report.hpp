#pragma once

#include <vector>

#include "cli/assign/assign.hpp"
#include "cli/common/outcome.hpp"

namespace stiction::cli {

/// What became of a cost matrix.
struct Assigned {
  Outcome outcome{};
  io::CostFile file{};
  std::vector<int> columns{};
  std::vector<double> row_duals{};
  std::vector<double> column_duals{};
};

/// Prints a summary and the pairs, or a line of JSON. Remarks also go to standard error.
void report_assignment(const AssignOptions& options, const Assigned& done);

}  // namespace stiction::cli
