#include <CLI/CLI.hpp>
#include <csignal>
#include <exception>
#include <string>

#include "cli/commands.hpp"
#include "cli/common/messages.hpp"
#include "cli/common/out_of_memory.hpp"
#include "stiction/kernels/device.hpp"

namespace stiction::cli {
namespace {

ExitStatus run(int argc, char** argv) {
  CLI::App program("Solves contact problems with exact Coulomb friction.", "stiction");
  program.set_version_flag("--version", "stiction " + std::string(version()));
  program.require_subcommand(0, 1);

  ExitStatus status = ExitStatus::success;
  add_solve_command(program, status);
  add_assign_command(program, status);
  add_simulate_command(program, status);
  add_stability_command(program, status);
  add_bench_command(program, status);
  add_info_command(program, status);

  try {
    program.parse(argc, argv);
    // Checked last, so that a misspelled command is named instead of reported as missing.
    if (program.get_subcommands().empty()) throw CLI::RequiredError("A command");
  } catch (const CLI::ParseError& error) {
    // --help and --version end the parse in the same way, with the code 0.
    if (program.exit(error) != 0) return ExitStatus::bad_input;
  }
  flush_output();
  return status;
}

}  // namespace
}  // namespace stiction::cli

int main(int argc, char** argv) {
  // A write beyond the file size limit then fails and is cleaned up, instead of killing us.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  const stiction::cli::OutOfMemoryExit out_of_memory_exit;
  try {
    return static_cast<int>(stiction::cli::run(argc, argv));
  } catch (const std::exception& error) {
    if (stiction::cli::is_out_of_memory(error)) stiction::cli::exit_out_of_memory();
    stiction::cli::print_message(error.what());
    return static_cast<int>(stiction::cli::exit_status_of(error));
  }
}
