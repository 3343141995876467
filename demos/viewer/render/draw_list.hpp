#pragma once

// What a frame shows, as plain data. One thread can fill it while another draws the last one.

#include <memory>
#include <span>
#include <vector>

#include "render/mesh.hpp"
#include "render/palette.hpp"

namespace stiction::viewer {

enum class Layer : std::uint8_t {
  solid,
  floor,  ///< Solid, but casts no shadow.
  glass,  ///< Blended with what is behind it.
  mark,   ///< In front of every body.
  veil,   ///< A mark that is blended.
};

struct Model {
  Mesh mesh{};
  Layer layer = Layer::solid;
  bool two_sided = false;
  /// Shaded in octants, which shows a round body turning.
  bool chequered = false;
};

/// The place of a model in Models. These are always there, and those of hulls and meshes follow.
enum ModelId : std::uint32_t {  // NOLINT(performance-enum-size): it has room for those that follow.
  box_model,
  sphere_model,
  capsule_model,
  cylinder_model,
  cone_model,
  plane_model,
  pane_model,
  dot_model,
  arrow_model,
  funnel_model,
  rope_model,
};

class Models {
 public:
  Models();

  ModelId add(Model model);
  [[nodiscard]] std::span<const std::shared_ptr<const Model>> all() const { return models_; }

 private:
  std::vector<std::shared_ptr<const Model>> models_;
};

struct Instance {
  mat3 axes{1};  ///< With the scale.
  vec3 origin{0};
  /// Before all else, each vertex moves this far along y, away from y = 0.
  float stretch = 0;
  /// 1 to draw the world's grid on it.
  float ruled = 0;
  Colour colour{};
};

/// One draw call in each pass that shows it.
struct Batch {
  std::shared_ptr<const Model> model{};
  std::vector<Instance> instances{};
  /// For a model that deforms, this frame's vertices.
  std::vector<Vertex> vertices{};
};

/// It keeps its memory from one frame to the next.
class DrawList {
 public:
  /// Empties it, and gives it a batch for each model.
  void begin(const Models& models);

  void add(ModelId model, const Instance& instance) {
    batches_[model].instances.push_back(instance);
  }
  /// Lays a cylinder, rope, arrow or funnel from one point to another.
  void add_between(ModelId model, const vec3& from, const vec3& to, float radius, Colour colour);

  /// A copy of the model's vertices, which this frame draws in their place.
  [[nodiscard]] std::vector<Vertex>& deformed(ModelId model) {
    return batches_[model].vertices = batches_[model].model->mesh.vertices;
  }

  [[nodiscard]] std::span<const Batch> batches() const { return batches_; }

 private:
  std::vector<Batch> batches_;
};

}  // namespace stiction::viewer
