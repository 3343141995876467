#pragma once

#include <optional>
#include <string>

#include "stiction/kernels/result.hpp"

namespace stiction {
struct ImportedScene;
}

namespace stiction::frontend {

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
  Variant variant = Variant::automatic;

  std::string out{};
  int every = 1;
  std::string dump{};
  bool json = false;

  bool operator==(const SimulateOptions&) const = default;
};

/// A word that names no file is taken for a built-in scene, so that a misspelling gets their list.
bool is_built_in(const std::string& name);

/// The built-in scene or the file that the options name.
ImportedScene load_scene(const SimulateOptions& options);

}  // namespace stiction::frontend
