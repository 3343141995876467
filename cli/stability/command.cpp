#include <memory>

#include "cli/commands.hpp"
#include "cli/common/arguments.hpp"
#include "cli/stability/stability.hpp"
#include "frontend/validators.hpp"

namespace stiction::cli {
namespace {

void add_stability_options(CLI::App& command, StabilityOptions& options) {
  CLI::Option* const towards =
      command.add_option("--towards", options.towards, "Tilt only towards X,Y,Z, not every way")
          ->delimiter(',')
          ->expected(3)
          ->allow_extra_args(false)
          ->check(frontend::finite());
  command.add_flag("--no-margin", options.no_margin, "Give only the verdict")->excludes(towards);
  add_count<1>(command, "--sides", options.sides, "Of each friction pyramid")->default_str("8");
  add_number(command, "--gap", options.gap, "Surfaces this close touch")
      ->check(frontend::tolerance());
  add_number(command, "--slack", options.slack, "The acceleration in g that counts as balance")
      ->check(frontend::tolerance())
      ->default_str("1e-5");
  command
      .add_option_function<std::string>(
          "--solver", [&](const std::string& name) { options.method = method_named(name).value(); },
          "For the linear programs")
      ->check(CLI::IsMember({"auto", "pdhg", "interior-point"}))
      ->default_str("auto");
  add_device_options(command, options.run);
  add_time_limit(command, options.time_limit, "The most time, after any steps");
  add_output(command, "--forces", options.forces, "A CSV of the supporting forces; - is stdout");
  add_output(command, "--motions", options.motions, "A CSV of what moves, now or at the margin");
  command.add_flag("--json", options.run.json, "Print JSON");
}

}  // namespace

void add_stability_command(CLI::App& program, ExitStatus& status) {
  CLI::App* command =
      program.add_subcommand("stability", "Tell whether a scene stands, and how far it can tilt");
  const auto options = std::make_shared<StabilityOptions>();
  add_scene(*command, options->run)->required();
  add_scene_options(*command, options->run);
  add_stability_options(*command, *options);
  command->callback([options, &status] { status = judge_stability(*options); });
}

}  // namespace stiction::cli
