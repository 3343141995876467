#include "stage/pad_exhibit.hpp"

#include <algorithm>
#include <set>

#include "elastic/pad.hpp"
#include "frontend/choose_device.hpp"
#include "stage/contact_painter.hpp"
#include "stage/programme.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction::viewer {
namespace {

using elastic::Pad;

vec3 to_glm(const elastic::Point& point) { return {point[0], point[1], point[2]}; }

constexpr float kFloor = -0.15;  // Below the deepest hollow of the ground.

/// With a wall down from each edge that has no twin.
Model ground_model(const elastic::Mesh& ground) {
  Mesh mesh;
  for (std::size_t i = 0; i < ground.positions.size(); ++i) {
    mesh.vertices.push_back({to_glm(ground.positions[i]), to_glm(ground.normals[i])});
  }
  std::set<std::pair<std::uint32_t, std::uint32_t>> edges;
  for (const auto& triangle : ground.triangles) {
    mesh.indices.insert(mesh.indices.end(), triangle.begin(), triangle.end());
    for (int k = 0; k < 3; ++k) edges.emplace(triangle[k], triangle[(k + 1) % 3]);
  }
  for (const auto& [from, to] : edges) {
    if (edges.contains({to, from})) continue;
    const vec3 a = to_glm(ground.positions[from]);
    const vec3 b = to_glm(ground.positions[to]);
    mesh.add_polygon(std::array{b, a, vec3(a.x, kFloor, a.z), vec3(b.x, kFloor, b.z)});
  }
  for (Vertex& vertex : mesh.vertices) vertex.inset = vec3(1);
  return {std::move(mesh)};
}

/// Each triangle has vertices of its own. All edges but the diagonals are outlined, so that the
/// cells show.
Model surface_model(const elastic::Mesh& surface) {
  Mesh mesh;
  for (const auto& triangle : surface.triangles) {
    const auto corner = [&](int k) { return to_glm(surface.positions[triangle[k % 3]]); };
    const auto opposite_edge = [&](int k) { return glm::distance(corner(k + 1), corner(k + 2)); };
    const int square_corner = std::ranges::max({0, 1, 2}, {}, opposite_edge);
    for (int k = 0; k < 3; ++k) {
      mesh.indices.push_back(static_cast<std::uint32_t>(mesh.vertices.size()));
      mesh.vertices.push_back({.inset = glm::max(mat3(1)[k], mat3(1)[square_corner])});
    }
  }
  return {std::move(mesh)};
}

void deform(const elastic::Frame& frame, float heat_per_stress, std::vector<Vertex>& vertices) {
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    const std::uint32_t node = frame.surface.triangles[i / 3][i % 3];
    vertices[i].position = to_glm(frame.surface.positions[node]);
    vertices[i].normal = to_glm(frame.surface.normals[node]);
    vertices[i].heat = std::min(frame.stress[node] * heat_per_stress, 1.0F);
  }
}

/// The distance to where the ray enters the box.
std::optional<float> entry_of(const Ray& ray, const Bounds& box) {
  const vec3 a = (box.lower - ray.origin) / ray.direction;
  const vec3 b = (box.upper - ray.origin) / ray.direction;
  const vec3 enters = glm::min(a, b);
  const vec3 leaves = glm::max(a, b);
  const float entry = std::max({enters.x, enters.y, enters.z, 0.0F});
  if (entry <= std::min({leaves.x, leaves.y, leaves.z})) return entry;
  return std::nullopt;
}

class PadExhibit final : public Exhibit {
 public:
  explicit PadExhibit(const Options& options)
      : cells_(size_of_scene(options)),
        pad_(frontend::choose_device(options.device, options.threads), cells_),
        ground_(models_.add(ground_model(pad_.ground()))),
        surface_(models_.add(surface_model(pad_.frame().surface))) {
    tune(options);
  }

  void tune(const Options& options) override {
    if (options.mass_ratio || options.tilt) {
      throw InputError("the elastic pad has no mass ratio and no tilt");
    }
    Settings settings = Pad::default_settings();
    settings.variant = options.variant;
    settings.tolerance = options.iterations ? 0 : options.tolerance.value_or(settings.tolerance);
    settings.max_iterations = options.iterations.value_or(settings.max_iterations);
    pad_.set_solver(frontend::choose_device(options.device, options.threads), settings);
    pad_.set_friction(options.friction.value_or(Pad::kDefaultFriction));
    facts_ = {.friction = options.friction.value_or(Pad::kDefaultFriction),
              .tolerance = settings.tolerance,
              .iterations = options.iterations.value_or(kSuggestedSweeps),
              .is_elastic = true};
  }

  Sample step() override {
    pad_.step(target_);
    const Result& result = pad_.frame().result;
    return {static_cast<float>(result.seconds), static_cast<float>(result.error)};
  }

  std::optional<Grip> pick(const Ray& ray) override {
    const vec3 grip = to_glm(pad_.frame().grip);
    Bounds box{grip - kPlate, grip + 2.0F * vec3(0, kPlate.y, 0) + kPlate};
    for (const elastic::Point& point : pad_.frame().surface.positions) box.include(to_glm(point));
    const std::optional<float> distance = entry_of(ray, box);
    if (!distance) return std::nullopt;
    return Grip{.local = ray.at(*distance) - grip, .distance = *distance};
  }

  void hold(const Grip& grip) override { held_at_ = grip.local; }

  void pull(const vec3& target) override {
    const vec3 grip = target - held_at_.value_or(vec3(0));
    target_ = {grip.x, grip.y, grip.z};
  }

  // It stays where it was left.
  void release() override { held_at_.reset(); }

  float largest_force() override {
    float largest = 0;
    for (const elastic::SoleContact& contact : pad_.frame().contacts) {
      largest = std::max(largest, glm::length(to_glm(contact.force)));
    }
    return largest;
  }

  void show(const Overlays& overlays, float full_force, Side& side) override {
    side.list.begin(models_);
    paint_bodies(side.list, overlays.marks_contacts());
    const ContactPainter painter{side.list, overlays,
                                 2 * Pad::kExtent[0] / static_cast<float>(cells_), full_force};
    for (const elastic::SoleContact& contact : pad_.frame().contacts) {
      if (contact.touch == elastic::Touch::apart) continue;
      painter.paint({.point = to_glm(contact.position),
                     .force = to_glm(contact.force),
                     .friction = static_cast<float>(facts_.friction),
                     .slips = contact.touch == elastic::Touch::slip});
    }
    const Result& result = pad_.frame().result;
    side.title = result.variant == Variant::automatic ? "stiction" : to_string(result.variant);
    side.result = result;
    side.bodies = 1;
    side.contacts = std::ssize(pad_.frame().contacts);
    side.colours = 0;
    side.opinion.reset();
  }

  [[nodiscard]] Facts facts() const override { return facts_; }

  [[nodiscard]] Framing framing() const override {
    return {.bounds = {{-1.5, 0, -0.2}, {1.5, 1, 0.2}}, .yaw = 0.3, .pitch = 0.27};
  }

 private:
  static constexpr int kSuggestedSweeps = 50;
  /// Half the extent of the plate that the pad hangs from.
  static constexpr vec3 kPlate{0.55F * Pad::kExtent[0], 0.035F, 0.57F * Pad::kExtent[2]};

  void paint_bodies(DrawList& list, bool muted) const {
    const elastic::Frame& frame = pad_.frame();
    list.add(ground_, {.colour = palette::kFixture});
    list.add(plane_model, {.origin = {0, kFloor, 0}, .ruled = 1, .colour = palette::kGround});

    deform(frame, muted ? 0 : 1 / Pad::kHighStress, list.deformed(surface_));
    list.add(surface_, {.colour = muted ? palette::kMuted : palette::kBodies[0]});

    const vec3 centre = to_glm(frame.grip) + vec3(0, kPlate.y, 0);
    const Colour steel = held_at_ ? palette::kHeld : palette::kHeavy;
    list.add(box_model, {.axes = scaling(kPlate), .origin = centre, .colour = steel});
    list.add_between(cylinder_model, centre, centre + vec3(0, 0.22, 0), 0.07, steel);
  }

  int cells_;
  Pad pad_;
  Models models_;
  ModelId ground_;
  ModelId surface_;
  Facts facts_;
  std::optional<vec3> held_at_;
  std::optional<elastic::Point> target_;
};

}  // namespace

std::unique_ptr<Exhibit> make_pad_exhibit(const Options& options) {
  return std::make_unique<PadExhibit>(options);
}

}  // namespace stiction::viewer
