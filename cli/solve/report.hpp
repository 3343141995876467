#pragma once

#include <cstddef>
#include <cstdio>
#include <string_view>

#include "cli/common/exit_status.hpp"
#include "cli/common/outcome.hpp"
#include "cli/solve/solve.hpp"

namespace stiction::cli {

/// Prints each outcome at once, as a row of a table or a line of JSON. Messages and notices also go
/// to standard error.
class Report {
 public:
  explicit Report(const SolveOptions& options);

  void add(const Outcome& outcome);

  /// Says what was resumed, and returns the worst status of all outcomes.
  [[nodiscard]] ExitStatus finish() const;

 private:
  void print_json(const Outcome& outcome) const;
  void print_row(const Outcome& outcome);

  const SolveOptions* options_;
  std::FILE* stream_;
  std::string_view last_column_;  ///< Of the latest heading, before the file.
  std::size_t resumed_ = 0;
  ExitStatus worst_ = ExitStatus::success;
};

}  // namespace stiction::cli
