#include "render/draw_list.hpp"

#include <utility>

namespace stiction::viewer {

// In the order of ModelId.
Models::Models() {
  add({box_mesh()});
  add({.mesh = sphere_mesh(), .chequered = true});
  add({sphere_mesh()});
  add({cylinder_mesh()});
  add({cone_mesh()});
  add({plane_mesh(), Layer::floor});
  add({box_mesh(), Layer::glass});
  add({dot_mesh(), Layer::mark});
  add({arrow_mesh(), Layer::mark});
  add({.mesh = funnel_mesh(), .layer = Layer::veil, .two_sided = true});
  add({cylinder_mesh(), Layer::mark});
}

ModelId Models::add(Model model) {
  models_.push_back(std::make_shared<const Model>(std::move(model)));
  return static_cast<ModelId>(models_.size() - 1);
}

void DrawList::begin(const Models& models) {
  batches_.resize(models.all().size());
  for (std::size_t i = 0; i < batches_.size(); ++i) {
    batches_[i].model = models.all()[i];
    batches_[i].instances.clear();
    batches_[i].vertices.clear();
  }
}

void DrawList::add_between(ModelId model, const vec3& from, const vec3& to, float radius,
                           Colour colour) {
  const float length = glm::distance(from, to);
  if (!(length > 0)) return;
  const bool centred = model == cylinder_model || model == rope_model;
  const vec3 size(radius, centred ? length / 2 : length, radius);
  add(model, {.axes = axes_along((to - from) / length) * scaling(size),
              .origin = centred ? (from + to) / 2.0F : from,
              .colour = colour});
}

}  // namespace stiction::viewer
