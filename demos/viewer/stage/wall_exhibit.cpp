#include "stage/wall_exhibit.hpp"

#include <algorithm>

#include "device_boxes/measures.hpp"
#include "device_boxes/wall.hpp"
#include "device_boxes/world.hpp"
#include "frontend/choose_device.hpp"
#include "frontend/stopwatch.hpp"
#include "stage/programme.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction::viewer {
namespace {

namespace boxes = ::device_boxes;

constexpr std::array kBrickColours{rgb(0xc4623f), rgb(0xd2794f), rgb(0xb5533a), rgb(0xdb9066),
                                   rgb(0xc96c4a)};

/// In heights of the wall. A view of all of a long one would show no bricks.
constexpr float kLongestFraming = 4;

vec3 to_glm(boxes::Vec3 a) { return {a.x, a.y, a.z}; }

Instance instance_of(const boxes::Body& body, Colour colour) {
  const boxes::Mat3 axes = axes_of(body.orientation);
  return {.axes = mat3(to_glm(axes.x), to_glm(axes.y), to_glm(axes.z)) *
                  scaling(to_glm(body.half_extents)),
          .origin = to_glm(body.position),
          .colour = colour};
}

/// Knuth's multiplicative hash, so that the colours make no pattern.
Colour colour_of_brick(std::uint32_t index) {
  const std::uint32_t hash = index * 2654435761U;
  return kBrickColours[((hash ^ hash >> 15) * 2654435761U >> 16) % kBrickColours.size()];
}

boxes::WorldSettings world_settings(const Options& options) {
  if (options.mass_ratio || options.tilt) {
    throw InputError("the wall of bricks has no mass ratio and no tilt");
  }
  boxes::WorldSettings settings;
  settings.friction = static_cast<float>(options.friction.value_or(settings.friction));
  StepSettings& solver = settings.solver;
  solver.tolerance = options.iterations ? 0 : options.tolerance.value_or(solver.tolerance);
  solver.sweeps = options.iterations.value_or(solver.sweeps);
  solver.method = options.method == "pgs" ? Method::pgs : Method::automatic;
  return settings;
}

class WallExhibit final : public Exhibit {
 public:
  explicit WallExhibit(const Options& options)
      : wall_(size_of_scene(options)),
        bodies_(wall_.bodies()),
        settings_(world_settings(options)),
        device_(frontend::choose_device(options.device, options.threads)),
        world_(device_, bodies_, settings_) {}

  // A world's settings are fixed, so its bodies move to a new one.
  void tune(const Options& options) override {
    const boxes::WorldSettings settings = world_settings(options);
    const Device device = frontend::choose_device(options.device, options.threads);
    world_ = boxes::World(device, world_.bodies(), settings);
    settings_ = settings;
    device_ = device;
  }

  Sample step() override {
    const frontend::Stopwatch stopwatch;
    summary_ = world_.step();
    const double seconds = stopwatch.seconds();
    bodies_ = world_.bodies();
    return {.seconds = static_cast<float>(seconds),
            .error = static_cast<float>(summary_.report.error),
            .energy = static_cast<float>(energy_of(bodies_, settings_.gravity).total)};
  }

  // The engine has no joints to pull with.
  std::optional<Grip> pick(const Ray& /*ray*/) override { return std::nullopt; }
  void hold(const Grip& /*grip*/) override {}
  void pull(const vec3& /*target*/) override {}
  void release() override {}

  std::optional<vec3> mark_for_ball(const Ray& ray) override {
    const float distance = -ray.origin.z / ray.direction.z;
    if (!(distance > 0 && std::isfinite(distance))) return std::nullopt;
    const float end = wall_.length() / 2;
    return glm::clamp(ray.at(distance), vec3(-end, 0, 0), vec3(end, wall_.height(), 0));
  }

  void throw_ball(const vec3& /*from*/, const vec3& to) override {
    bodies_.back() = wall_.ball_thrown_at(to.x, to.y, settings_.gravity);
    world_.set_body(wall_.ball_index(), bodies_.back());
  }

  float largest_force() override { return 0; }

  void show(const Overlays& /*overlays*/, float /*full_force*/, Side& side) override {
    side.list.begin(models_);
    side.list.add(plane_model, {.ruled = 1, .colour = palette::kGround});
    for (int brick = 0; brick < wall_.ball_index(); ++brick) {
      side.list.add(box_model, instance_of(bodies_[brick], colour_of_brick(brick)));
    }
    side.list.add(sphere_model, instance_of(bodies_.back(), palette::kHeavy));

    side.title = "stiction";
    side.result = Result{.status = summary_.report.status,
                         .backend = device_.backend(),
                         .iterations = summary_.report.sweeps,
                         .error = summary_.report.error};
    side.bodies = std::ssize(bodies_);
    side.contacts = summary_.contacts;
    side.colours = 0;
    side.opinion.reset();
  }

  [[nodiscard]] Facts facts() const override {
    return {.friction = settings_.friction,
            .tolerance = settings_.solver.tolerance,
            .iterations = settings_.solver.sweeps,
            .has_own_engine = true};
  }

  [[nodiscard]] Framing framing() const override {
    const float height = wall_.height();
    const float end = std::min(wall_.length(), kLongestFraming * height) / 2;
    return {
        .bounds = {{-end, 0, -height / 2}, {end, height, height / 2}}, .yaw = 0.8, .pitch = 0.25};
  }

 private:
  boxes::Wall wall_;
  std::vector<boxes::Body> bodies_;
  boxes::WorldSettings settings_;
  Device device_;
  boxes::World world_;
  boxes::StepSummary summary_;
  Models models_;
};

}  // namespace

std::unique_ptr<Exhibit> make_wall_exhibit(const Options& options) {
  return std::make_unique<WallExhibit>(options);
}

}  // namespace stiction::viewer
