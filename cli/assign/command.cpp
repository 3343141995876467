#include <memory>
#include <optional>
#include <string>

#include "cli/assign/assign.hpp"
#include "cli/commands.hpp"
#include "cli/common/arguments.hpp"
#include "frontend/validators.hpp"

namespace stiction::cli {

void add_assign_command(CLI::App& program, ExitStatus& status) {
  CLI::App* command =
      program.add_subcommand("assign", "Pair the rows and columns of a cost matrix at least cost");
  const auto options = std::make_shared<AssignOptions>();
  command
      ->add_option("file", options->file,
                   "CSV or OR-Library form, also as gzip; inf forbids a pair")
      ->type_name("FILE")
      ->check(frontend::file_name())
      ->required();
  command->add_flag("--maximize,--maximise", options->reading.maximize, "Find the greatest sum");

  const auto add_guess = [&](const char* name, std::optional<bool>& choice, const char* help) {
    const auto choose = [&choice](const std::string& answer) {
      if (answer != "auto") choice = answer == "yes";
    };
    command->add_option_function<std::string>(name, choose, help)
        ->check(CLI::IsMember({"auto", "yes", "no"}))
        ->default_str("auto");
  };
  add_guess("--header", options->reading.header, "Whether the first row names the columns");
  add_guess("--labels", options->reading.labels, "Whether the first column names the rows");

  add_output(*command, "--out", options->out, "Write each row's column, from 0, or -1 for none");
  command->add_flag("--json", options->json, "Print one JSON object");
  add_device(*command, options->device, "Where to solve");
  command->add_option("--precision", options->precision, "Of the stored costs; the check uses f64")
      ->check(CLI::IsMember({"f32", "f64"}))
      ->capture_default_str();
  add_time_limit(*command, options->settings.time_limit, "The most time to solve");
  command->callback([options, &status] { status = assign_file(*options); });
}

}  // namespace stiction::cli
