#include "stage/contact_painter.hpp"

#include <algorithm>

namespace stiction::viewer {

void ContactPainter::paint(const ContactMark& contact) const {
  const vec3& point = contact.point;
  if (overlays.slip) {
    list.add(dot_model, {.axes = mat3(0.1F * size),
                         .origin = point,
                         .colour = contact.slips ? palette::kSlips : palette::kSticks});
  }
  if (overlays.cones) {
    const float side = 0.5F * size / std::hypot(1.0F, contact.friction);
    list.add_between(funnel_model, point, point + side * contact.normal,
                     side * std::max(contact.friction, 0.01F), palette::kCone);
  }
  if (overlays.forces && full_force > 0) {
    // By the square root, so that the top of a tower shows beside its foot.
    const float share = std::min(std::sqrt(glm::length(contact.force) / full_force), 1.5F);
    list.add_between(arrow_model, point, point + size * share * glm::normalize(contact.force),
                     size * (0.03F + 0.06F * share), palette::kForce);
  }
}

void ContactPainter::paint_colour(const vec3& point, int colour) const {
  list.add(dot_model, {.axes = mat3(0.115F * size),
                       .origin = point,
                       .colour = colour < 0 ? palette::kUncoloured
                                            : palette::kGraph[colour % palette::kGraph.size()]});
}

}  // namespace stiction::viewer
