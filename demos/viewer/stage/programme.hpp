#pragma once

// What there is to see: the built-in scenes, and three of the viewer's own.

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "stage/exhibit.hpp"

namespace stiction::viewer {

inline constexpr std::string_view kShapesScene = "shapes";
inline constexpr std::string_view kElasticScene = "elastic";
inline constexpr std::string_view kDeviceBoxesScene = "device-boxes";

struct Act {
  std::string name;
  std::string description;
  int default_size;
  int min_size;
  int max_size;
};

std::span<const Act> programme();

/// Null for a file.
const Act* act_named(std::string_view name);

/// The N of a scene of the programme: the one in the options, or else its default.
int size_of_scene(const Options& options);

/// The same options for another scene, without those that were meant for the old one.
Options moved_to(Options options, const std::string& scene);

/// Whether these options ask for two views, and the scene can run under a second solver.
bool has_rival(const Options& options);

/// The options of the view that another is compared with: Bullet's solver, or for the elastic pad
/// the reference variant.
Options rival_of(Options options);

/// Throws InputError for a bad name, file or option.
std::unique_ptr<Exhibit> make_exhibit(const Options& options);

}  // namespace stiction::viewer
