#pragma once

// The arguments that several commands share.

#include <CLI/CLI.hpp>
#include <climits>
#include <optional>
#include <string>

#include "frontend/simulation_options.hpp"
#include "frontend/validators.hpp"

namespace stiction::cli {

/// An int from `Least` on, in decimal, which may be written as 1e6.
template <int Least, class Target>
CLI::Option* add_count(CLI::App& command, const char* name, Target& target, const char* help) {
  const auto meets = [](double n) { return n >= Least && n <= INT_MAX && n == std::trunc(n); };
  return command
      .add_option_function<double>(
          name, [&target](double n) { target = static_cast<int>(n); }, help)
      ->type_name("INT")
      ->check(frontend::number(fmt::format("a whole number from {} to {}", Least, INT_MAX), meets));
}

CLI::Option* add_number(CLI::App& command, const char* name, std::optional<double>& target,
                        const char* help);
CLI::Option* add_output(CLI::App& command, const char* name, std::string& path, const char* help);
void add_device(CLI::App& command, std::string& device, const char* help);
void add_threads(CLI::App& command, int& threads);
void add_time_limit(CLI::App& command, double& seconds, const char* help);

CLI::Option* add_scene(CLI::App& command, frontend::SimulateOptions& options);
void add_scene_options(CLI::App& command, frontend::SimulateOptions& options);
void add_device_options(CLI::App& command, frontend::SimulateOptions& options);

}  // namespace stiction::cli
