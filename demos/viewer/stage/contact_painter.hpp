#pragma once

#include "stage/snapshot.hpp"

namespace stiction::viewer {

struct ContactMark {
  vec3 point{0};
  vec3 normal{0, 1, 0};
  vec3 force{0};  ///< On the body that the normal points into.
  float friction = 0;
  bool slips = false;
};

/// Adds the overlays of contacts to a list.
struct ContactPainter {
  DrawList& list;
  const Overlays& overlays;
  float size;  ///< The length of a full arrow.
  float full_force;

  /// For a contact that bears a load.
  void paint(const ContactMark& contact) const;
  /// As BulletDropIn::last_colours() numbers them.
  void paint_colour(const vec3& point, int colour) const;
};

}  // namespace stiction::viewer
