// The two commands that take a scene. They share a file, since each that includes CLI11 is slow to
// compile.

#include <climits>
#include <memory>

#include "cli/commands.hpp"
#include "cli/simulate.hpp"
#include "cli/stability.hpp"
#include "cli/validators.hpp"

namespace stiction::cli {
namespace {

CLI::Validator finite() {
  return number("a finite number", [](double x) { return std::isfinite(x); });
}

/// An int from `Least` on, in decimal, which may be written as 1e6.
template <int Least, class Target>
CLI::Option* add_count(CLI::App& command, const char* name, Target& target, const char* help) {
  const auto meets = [](double n) { return n >= Least && n <= INT_MAX && n == std::trunc(n); };
  return command
      .add_option_function<double>(
          name, [&target](double n) { target = static_cast<int>(n); }, help)
      ->type_name("INT")
      ->check(number(fmt::format("a whole number from {} to {}", Least, INT_MAX), meets));
}

CLI::Option* add_number(CLI::App& command, const char* name, std::optional<double>& target,
                        const char* help) {
  return command.add_option_function<double>(
      name, [&target](double x) { target = x; }, help);
}

CLI::Option* add_output(CLI::App& command, const char* name, std::string& path, const char* help) {
  return command.add_option(name, path, help)
      ->type_name("FILE")
      ->check(file_name())
      ->transform(dash_for_stdout);
}

CLI::Option* add_scene(CLI::App& command, SimulateOptions& options) {
  return command.add_option("scene", options.scene, "A built-in scene or a .bullet file")
      ->type_name("SCENE")
      ->check(file_name());
}

void add_scene_options(CLI::App& command, SimulateOptions& options) {
  add_count<1>(command, "--size", options.size, "The N of a built-in scene");
  add_number(command, "--mass-ratio", options.mass_ratio, "The factor on the mass of its load")
      ->check(finite());
  add_number(command, "--friction", options.friction, "Between any two of its bodies")
      ->check(finite())
      ->default_str("0.5");
  add_number(command, "--tilt", options.tilt, "Turns its gravity towards +x")
      ->type_name("DEGREES")
      ->check(finite());
  add_count<0>(command, "--steps", options.steps, "How many to simulate")
      ->default_str(std::to_string(options.steps));
  command.add_option("--dt", options.step_seconds, "The length of a step")
      ->type_name("SECONDS")
      ->check(number("from 1e-6 to 1", [](double x) { return x >= 1e-6 && x <= 1; }))
      ->default_str("1/60");
}

void add_device_options(CLI::App& command, SimulateOptions& options) {
  command.add_option("--device", options.device, "Where stiction solves")
      ->check(CLI::IsMember({"auto", "cpu", "cuda"}))
      ->capture_default_str();
  add_count<0>(command, "--threads", options.threads,
               "The most CPU threads; 0 is one for each core")
      ->default_str("0");
}

void add_solver_options(CLI::App& command, SimulateOptions& options) {
  command.add_option("--solver", options.solver, "bullet is its sequential impulse solver")
      ->check(CLI::IsMember({"stiction", "bullet"}))
      ->capture_default_str();
  command.add_option("--method", options.method, "auto takes Newton steps where pgs fails")
      ->check(CLI::IsMember({"auto", "pgs"}))
      ->capture_default_str();
  add_device_options(command, options);
  CLI::Option* const tol =
      add_number(command, "--tol", options.tolerance, "The error for each island to reach")
          ->check(tolerance());
  CLI::Option* const cap = add_count<1>(command, "--max-iterations", options.max_iterations,
                                        "The most sweeps on the way to it");
  add_count<1>(command, "--iterations", options.iterations, "Exactly this many, for either solver")
      ->excludes(tol, cap);
}

void add_output_options(CLI::App& command, SimulateOptions& options) {
  CLI::Option* const out =
      add_output(command, "--out", options.out, "A CSV of poses and contact forces; - is stdout");
  add_count<1>(command, "--every", options.every, "Write only every N-th step, and the last")
      ->needs(out);
  add_output(command, "--dump", options.dump, "Write the last step as FCLIB");
  command.add_flag("--json", options.json, "Print JSON");
}

void add_stability_options(CLI::App& command, StabilityOptions& options) {
  CLI::Option* const towards =
      command.add_option("--towards", options.towards, "Tilt only towards X,Y,Z, not every way")
          ->delimiter(',')
          ->expected(3)
          ->allow_extra_args(false)
          ->check(finite());
  command.add_flag("--no-margin", options.no_margin, "Give only the verdict")->excludes(towards);
  add_count<1>(command, "--sides", options.sides, "Of each friction pyramid")->default_str("8");
  add_number(command, "--gap", options.gap, "Surfaces this close touch")->check(tolerance());
  add_number(command, "--slack", options.slack, "The acceleration in g that counts as balance")
      ->check(tolerance())
      ->default_str("1e-5");
  command
      .add_option_function<std::string>(
          "--solver", [&](const std::string& name) { options.method = method_named(name).value(); },
          "For the linear programs")
      ->check(CLI::IsMember({"auto", "pdhg", "interior-point"}))
      ->default_str("auto");
  add_device_options(command, options.run);
  command.add_option("--time-limit", options.time_limit, "The most time, after any steps")
      ->type_name("SECONDS")
      ->check(duration());
  add_output(command, "--forces", options.forces, "A CSV of the supporting forces; - is stdout");
  add_output(command, "--motions", options.motions, "A CSV of what moves, now or at the margin");
  command.add_flag("--json", options.run.json, "Print JSON");
}

}  // namespace

void add_simulate_command(CLI::App& program, ExitStatus& status) {
  CLI::App* command = program.add_subcommand("simulate", "Run a rigid-body scene in Bullet");
  const auto options = std::make_shared<SimulateOptions>();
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
