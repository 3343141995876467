#include "cli/common/arguments.hpp"

namespace stiction::cli {

CLI::Option* add_number(CLI::App& command, const char* name, std::optional<double>& target,
                        const char* help) {
  return command.add_option_function<double>(
      name, [&target](double x) { target = x; }, help);
}

CLI::Option* add_output(CLI::App& command, const char* name, std::string& path, const char* help) {
  return command.add_option(name, path, help)
      ->type_name("FILE")
      ->check(frontend::file_name())
      ->transform(frontend::dash_for_stdout);
}

void add_device(CLI::App& command, std::string& device, const char* help) {
  command.add_option("--device", device, help)
      ->check(CLI::IsMember({"auto", "cpu", "cuda"}))
      ->capture_default_str();
}

void add_threads(CLI::App& command, int& threads) {
  add_count<0>(command, "--threads", threads, "The most CPU threads; 0 is one for each core")
      ->default_str("0");
}

void add_time_limit(CLI::App& command, double& seconds, const char* help) {
  command.add_option("--time-limit", seconds, help)
      ->type_name("SECONDS")
      ->check(frontend::duration());
}

CLI::Option* add_scene(CLI::App& command, frontend::SimulateOptions& options) {
  return command.add_option("scene", options.scene, "A built-in scene or a .bullet file")
      ->type_name("SCENE")
      ->check(frontend::file_name());
}

void add_scene_options(CLI::App& command, frontend::SimulateOptions& options) {
  add_count<1>(command, "--size", options.size, "The N of a built-in scene");
  add_number(command, "--mass-ratio", options.mass_ratio, "The factor on the mass of its load")
      ->check(frontend::finite());
  add_number(command, "--friction", options.friction, "Between any two of its bodies")
      ->check(frontend::finite())
      ->default_str("0.5");
  add_number(command, "--tilt", options.tilt, "Turns its gravity towards +x")
      ->type_name("DEGREES")
      ->check(frontend::finite());
  add_count<0>(command, "--steps", options.steps, "How many to simulate")
      ->default_str(std::to_string(options.steps));
  command.add_option("--dt", options.step_seconds, "The length of a step")
      ->type_name("SECONDS")
      ->check(frontend::number("from 1e-6 to 1", [](double x) { return x >= 1e-6 && x <= 1; }))
      ->default_str("1/60");
}

void add_device_options(CLI::App& command, frontend::SimulateOptions& options) {
  add_device(command, options.device, "Where stiction solves");
  add_threads(command, options.threads);
}

}  // namespace stiction::cli
