#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "stiction/scene/scene.hpp"

namespace stiction {

struct ImportedScene {
  Scene scene;
  /// What the file held, or may have meant, that the scene lacks; in words for its user.
  std::vector<std::string> notices{};
};

/// Reads a `.bullet` file of any precision, pointer size and byte order; docs/scenes.md lists what
/// is restored. Throws InputError, with the file and the cause, if it is foreign, truncated or
/// damaged, or leaves no body.
ImportedScene import_scene(const std::filesystem::path& path);

}  // namespace stiction
