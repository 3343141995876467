#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/common/exit_status.hpp"
#include "stiction/kernels/result.hpp"
#include "stiction/lcp/form.hpp"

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
  io::Form form = io::Form::automatic;
  std::optional<ProgramFacts> program{};
  Result result{.error = std::numeric_limits<double>::quiet_NaN()};
  bool device_failed = false;
  std::string message{};  ///< Why the file was not solved, or its solution not written.
  std::vector<std::string> notices{};
  std::string out{};     ///< The solution's file in `--out-dir`.
  bool resumed = false;  ///< Whether an earlier run left all this there.
};

/// What `--out`, `--duals` and `--reduced-costs` write.
struct Answer {
  std::vector<double> solution{};
  std::vector<double> duals{};
  std::vector<double> reduced_costs{};
};

/// Runs `work`, and turns what it throws into the outcome's message.
void attempt(Outcome& outcome, const std::function<void()>& work);

/// The outcome of a file that a stop request came before.
Outcome left_unread(const std::string& file);

/// Whether the status is a checked statement about the problem, and not about the solve.
bool is_verdict(Status status);

std::string_view status_name(const Outcome& outcome);
ExitStatus exit_status_of(const Outcome& outcome);

}  // namespace stiction::cli
