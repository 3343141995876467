#pragma once

#include <cstddef>
#include <cstdio>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/exit_status.hpp"
#include "cli/solve.hpp"
#include "stiction/kernels/result.hpp"

namespace stiction::cli {

/// What is reported only of a linear or quadratic program.
struct ProgramFacts {
  std::size_t columns = 0;
  std::size_t nonzeros = 0;
  bool has_objective = false;
};

/// What became of one file.
struct Outcome {
  std::string file{};
  std::size_t rows = 0;
  Form form = Form::automatic;
  std::optional<ProgramFacts> program{};
  Result result{.error = std::numeric_limits<double>::quiet_NaN()};
  bool device_failed = false;
  std::string message{};  ///< Why the file was not solved, or its solution not written.
  std::vector<std::string> notices{};
};

ExitStatus exit_status_of(const Outcome& outcome);

/// Prints each outcome at once, as a row of a table or a line of JSON. Messages and notices also go
/// to standard error.
class Report {
 public:
  Report(const SolveOptions& options, std::FILE* stream);

  void add(const Outcome& outcome);

 private:
  void print_json(const Outcome& outcome) const;
  void print_row(const Outcome& outcome);

  const SolveOptions* options_;
  std::FILE* stream_;
  std::string_view last_column_;  ///< Of the latest heading, before the file.
};

/// A line on standard error, after the program's name.
void print_message(std::string_view message);

/// Each notice about a file or scene, and then the message if there is one.
void print_remarks(std::string_view subject, const std::vector<std::string>& notices,
                   std::string_view message);

/// Throws if standard output has not taken what was printed.
void flush_output();

}  // namespace stiction::cli
