#include "stage/programme.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "device_boxes/wall.hpp"
#include "elastic/pad.hpp"
#include "rigid/rigid_exhibit.hpp"
#include "stage/pad_exhibit.hpp"
#include "stage/wall_exhibit.hpp"
#include "stiction/scene/built_in.hpp"

namespace stiction::viewer {
namespace {

// Each scene is simulated twice, and one core should keep real time. Within that, structures start
// large enough to tell the solvers apart, and small enough to show each body.
constexpr int kPadCells = 10;
constexpr int kWallBodies = 500;

struct StartingSize {
  std::string_view scene;
  int size;
};

constexpr std::array<StartingSize, 8> kStartingSizes{{{"pile", 6},
                                                      {"wall", 20},
                                                      {"tower", 60},
                                                      {"heavy-on-light", 10},
                                                      {"chain", 20},
                                                      {"card-house", 10},
                                                      {"arch", 51},
                                                      {"grains", 7}}};

int starting_size(const BuiltInScene& scene) {
  const auto* found = std::ranges::find(kStartingSizes, scene.name, &StartingSize::scene);
  return found == kStartingSizes.end() ? scene.default_size : found->size;
}

std::vector<Act> list_acts() {
  using device_boxes::Wall;
  using elastic::Pad;
  std::vector<Act> acts;
  for (const BuiltInScene& scene : built_in_scenes()) {
    acts.push_back({std::string(scene.name), std::string(scene.description), starting_size(scene),
                    scene.min_size, scene.max_size});
  }
  acts.push_back(
      {std::string(kShapesScene), "N of each common shape, dropped on a heightfield", 3, 1, 100});
  acts.push_back({std::string(kElasticScene), "a soft pad, N cells long, dragged over rough ground",
                  kPadCells, Pad::kFewestCells, Pad::kMostCells});
  acts.push_back({std::string(kDeviceBoxesScene), "a wall and a ball, N bodies, wholly on the GPU",
                  kWallBodies, Wall::kFewestBodies, Wall::kMostBodies});
  return acts;
}

void require_scene(const Options& options) {
  if (const Act* act = act_named(options.scene)) {
    const int size = size_of_scene(options);
    if (size >= act->min_size && size <= act->max_size) return;
    throw InputError(fmt::format("the size of {} is {}, but must be from {} to {}", act->name, size,
                                 act->min_size, act->max_size));
  }
  if (!frontend::is_built_in(options.scene)) return;
  std::string names;
  for (const Act& act : programme()) names += (names.empty() ? "" : ", ") + act.name;
  throw InputError("no scene or file is called '" + options.scene + "'; the scenes are " + names);
}

}  // namespace

std::span<const Act> programme() {
  static const std::vector<Act> acts = list_acts();
  return acts;
}

const Act* act_named(std::string_view name) {
  const auto found = std::ranges::find(programme(), name, &Act::name);
  return found == programme().end() ? nullptr : &*found;
}

int size_of_scene(const Options& options) {
  return options.size.value_or(act_named(options.scene)->default_size);
}

Options moved_to(Options options, const std::string& scene) {
  if ((options.scene == kElasticScene) != (scene == kElasticScene)) {
    options.variant = Variant::automatic;
    options.tolerance = std::nullopt;
    options.iterations = std::nullopt;
  }
  options.scene = scene;
  options.size = std::nullopt;
  options.mass_ratio = options.friction = options.tilt = std::nullopt;
  return options;
}

bool has_rival(const Options& options) {
  return options.solver == kBothSolvers && options.scene != kDeviceBoxesScene;
}

Options rival_of(Options options) {
  options.solver = "bullet";
  options.device = "cpu";
  options.variant = Variant::reference;
  return options;
}

std::unique_ptr<Exhibit> make_exhibit(const Options& options) {
  require_scene(options);
  if (options.scene == kElasticScene) return make_pad_exhibit(options);
  if (options.scene == kDeviceBoxesScene) return make_wall_exhibit(options);
  return make_rigid_exhibit(options);
}

}  // namespace stiction::viewer
