#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "stiction/scene/scene.hpp"

namespace stiction {

/// docs/scenes.md gives each scene's measurements.
struct BuiltInScene {
  std::string_view name;
  std::string_view description;  ///< With N for the size.
  int default_size;
  int min_size;
  int max_size;
  double default_mass_ratio = 1;
};

/// What is left unset takes the scene's own value.
struct SceneOptions {
  std::optional<int> size{};
  /// The factor on the mass of the scene's load: its top layer, last link, or what it grips.
  std::optional<double> mass_ratio{};
  /// Between any two bodies, from 0 to 10.
  double friction = 0.5;
  /// Turns gravity from -y towards +x.
  std::optional<double> tilt_degrees{};
  /// Lets a scene of rigid bodies take a multibody solver. `gripper` is always articulated.
  Scene::Kind kind = Scene::Kind::rigid;
};

std::span<const BuiltInScene> built_in_scenes();

/// The world's first collision object is the ground, and its last belongs to the load. Throws
/// InputError for an unknown name or an option out of range.
Scene make_scene(std::string_view name, const SceneOptions& options = {});

}  // namespace stiction
