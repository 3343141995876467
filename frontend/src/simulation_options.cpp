#include "frontend/simulation_options.hpp"

#include <algorithm>
#include <filesystem>

#include "stiction/scene/built_in.hpp"
#include "stiction/scene/import.hpp"

namespace stiction::frontend {

bool is_built_in(const std::string& name) {
  std::error_code unreadable;
  return std::ranges::count(built_in_scenes(), name, &BuiltInScene::name) > 0 ||
         (name.find_first_of("./") == std::string::npos &&
          !std::filesystem::exists(name, unreadable));
}

ImportedScene load_scene(const SimulateOptions& options) {
  if (is_built_in(options.scene)) {
    return {
        make_scene(options.scene, {.size = options.size,
                                   .mass_ratio = options.mass_ratio,
                                   .friction = options.friction.value_or(SceneOptions{}.friction),
                                   .tilt_degrees = options.tilt})};
  }
  if (options.size || options.mass_ratio || options.friction || options.tilt) {
    throw InputError("--size, --mass-ratio, --friction and --tilt are for built-in scenes");
  }
  return import_scene(options.scene);
}

}  // namespace stiction::frontend
