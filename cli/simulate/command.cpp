#include <memory>

#include "cli/commands.hpp"
#include "cli/common/arguments.hpp"
#include "cli/simulate/simulate.hpp"
#include "frontend/validators.hpp"

namespace stiction::cli {
namespace {

void add_solver_options(CLI::App& command, frontend::SimulateOptions& options) {
  command.add_option("--solver", options.solver, "bullet is its sequential impulse solver")
      ->check(CLI::IsMember({"stiction", "bullet"}))
      ->capture_default_str();
  command.add_option("--method", options.method, "auto takes Newton steps where pgs fails")
      ->check(CLI::IsMember({"auto", "pgs"}))
      ->capture_default_str();
  add_device_options(command, options);
  CLI::Option* const tol =
      add_number(command, "--tol", options.tolerance, "The error for each island to reach")
          ->check(frontend::tolerance());
  CLI::Option* const cap = add_count<1>(command, "--max-iterations", options.max_iterations,
                                        "The most sweeps on the way to it");
  add_count<1>(command, "--iterations", options.iterations, "Exactly this many, for either solver")
      ->excludes(tol, cap);
}

void add_output_options(CLI::App& command, frontend::SimulateOptions& options) {
  CLI::Option* const out =
      add_output(command, "--out", options.out, "A CSV of poses and contact forces; - is stdout");
  add_count<1>(command, "--every", options.every, "Write only every N-th step, and the last")
      ->needs(out);
  add_output(command, "--dump", options.dump, "Write the last step as FCLIB");
  command.add_flag("--json", options.json, "Print JSON");
}

}  // namespace

void add_simulate_command(CLI::App& program, ExitStatus& status) {
  CLI::App* command = program.add_subcommand("simulate", "Run a rigid-body scene in Bullet");
  const auto options = std::make_shared<frontend::SimulateOptions>();
  CLI::Option* const scene = add_scene(*command, *options);
  const CLI::Option* const list =
      command->add_flag("--list")->description("Name the built-in scenes")->excludes(scene);
  add_scene_options(*command, *options);
  add_solver_options(*command, *options);
  add_output_options(*command, *options);
  command->callback([options, list, &status] {
    if (list->count() > 0) return list_scenes(options->json);
    if (options->scene.empty()) throw CLI::RequiredError("A scene, or --list,");
    status = simulate(*options);
  });
}

}  // namespace stiction::cli
