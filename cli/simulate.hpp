#pragma once

#include <optional>
#include <string>

#include "cli/exit_status.hpp"

namespace stiction {
struct ImportedScene;
}

namespace stiction::cli {

struct SimulateOptions {
  std::string scene{};
  std::optional<int> size{};
  std::optional<double> mass_ratio{};
  std::optional<double> friction{};
  std::optional<double> tilt{};

  int steps = 600;
  double step_seconds = 1.0 / 60;
  std::string solver = "stiction";
  std::string device = "auto";
  int threads = 0;
  std::optional<double> tolerance{};
  std::optional<int> max_iterations{};
  std::optional<int> iterations{};
  std::string method = "auto";

  std::string out{};
  int every = 1;
  std::string dump{};
  bool json = false;
};

/// The built-in scene or the file that the options name.
ImportedScene load_scene(const SimulateOptions& options);

/// Throws if an output is bound to fail or to do harm. An empty one was not asked for.
void check_scene_output(const std::string& output, const SimulateOptions& options);

ExitStatus simulate(const SimulateOptions& options);

void list_scenes(bool json);

}  // namespace stiction::cli
