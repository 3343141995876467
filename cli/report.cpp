#include "cli/report.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cmath>
#include <iostream>
#include <system_error>
#include <utility>

#include "cli/json_line.hpp"

namespace stiction::cli {
namespace {

/// The file comes last, so that a long name does not push the columns apart.
constexpr std::string_view kRow =
    "{:<15}  {:>8}  {:>10}  {:>9}  {:>7}  {:<6}  {:<{}}  {:<15}  {}\n";

std::string_view status_name(const Outcome& outcome) {
  return outcome.device_failed ? "device_error" : to_string(outcome.result.status);
}

std::string_view solver_name(const Outcome& outcome) {
  return outcome.form == Form::matrix_free ? "gradient" : to_string(outcome.result.method);
}

std::string_view precision_name(const Outcome& outcome, const SolveOptions& options) {
  const bool only_f64 =
      outcome.form == Form::matrix_free || outcome.result.method == Method::interior_point;
  return only_f64 ? std::string_view("f64") : options.precision;
}

/// The variant of a contact problem, or the objective of a program.
std::string last_cell(const Outcome& outcome) {
  if (!outcome.program) return std::string(to_string(outcome.result.variant));
  return outcome.program->has_objective ? fmt::format("{:.9g}", outcome.result.objective) : "-";
}

}  // namespace

ExitStatus exit_status_of(const Outcome& outcome) {
  if (outcome.device_failed) return ExitStatus::device_failure;
  if (!outcome.message.empty()) return ExitStatus::bad_input;
  switch (outcome.result.status) {
    case Status::solved:
    case Status::infeasible:
    case Status::unbounded:
    case Status::unchecked:
      return ExitStatus::success;
    case Status::invalid_input:
      return ExitStatus::bad_input;
    default:
      return ExitStatus::no_answer;
  }
}

Report::Report(const SolveOptions& options, std::FILE* stream)
    : options_(&options), stream_(stream) {}

void Report::add(const Outcome& outcome) {
  print_remarks(outcome.file, outcome.notices, outcome.message);

  // For a lone file that was not solved, a table would add nothing to the message.
  const bool said_all = options_->files.size() == 1 && std::isnan(outcome.result.error);
  if (options_->json) {
    print_json(outcome);
  } else if (!said_all) {
    print_row(outcome);
  }
  flush_output();
}

void Report::print_json(const Outcome& outcome) const {
  const Result& result = outcome.result;
  std::vector<JsonField> fields{{"file", outcome.file},
                                {"status", status_name(outcome)},
                                {"error", result.error},
                                {"iterations", result.iterations},
                                {"seconds", result.seconds},
                                {"solver", solver_name(outcome)},
                                {"device", to_string(result.backend)}};
  const std::optional<ProgramFacts>& program = outcome.program;
  if (!program) {
    fields.push_back({"variant", to_string(result.variant)});
    fields.push_back({"form", to_string(outcome.form)});
  } else if (program->has_objective) {
    fields.push_back({"objective", result.objective});
  }
  fields.push_back({"precision", precision_name(outcome, *options_)});
  fields.push_back({"rows", static_cast<std::int64_t>(outcome.rows)});
  if (program) {
    fields.push_back({"columns", static_cast<std::int64_t>(program->columns)});
    fields.push_back({"nonzeros", static_cast<std::int64_t>(program->nonzeros)});
  }
  if (!outcome.message.empty()) fields.push_back({"message", outcome.message});
  if (!outcome.notices.empty()) fields.push_back({"notices", outcome.notices});
  fmt::print(stream_, "{}\n", json_line(fields));
}

void Report::print_row(const Outcome& outcome) {
  const Result& result = outcome.result;
  std::string_view column = outcome.program ? "objective" : "variant";
  if (std::isnan(result.error) && !last_column_.empty()) column = last_column_;
  const std::size_t width = column == "variant" ? 6 : to_string(Method::interior_point).size();
  if (std::exchange(last_column_, column) != column) {
    fmt::print(stream_, kRow, "status", "error", "iterations", "seconds", "rows", "device",
               "solver", width, column, "file");
  }
  if (std::isnan(result.error)) {
    fmt::print(stream_, kRow, status_name(outcome), "-", "-", "-", "-", "-", "-", width, "-",
               outcome.file);
    return;
  }
  fmt::print(stream_, kRow, status_name(outcome), fmt::format("{:.2e}", result.error),
             result.iterations, fmt::format("{:.4f}", result.seconds), outcome.rows,
             to_string(result.backend), solver_name(outcome), width, last_cell(outcome),
             outcome.file);
}

void print_message(std::string_view message) { std::cerr << "stiction: " << message << '\n'; }

void print_remarks(std::string_view subject, const std::vector<std::string>& notices,
                   std::string_view message) {
  for (const std::string& notice : notices) {
    print_message(fmt::format("{}: notice: {}", subject, notice));
  }
  if (!message.empty()) print_message(message);
}

void flush_output() {
  if (std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "standard output cannot be written");
  }
}

}  // namespace stiction::cli
