#pragma once

#include <btBulletDynamicsCommon.h>

#include <span>
#include <unordered_map>
#include <vector>

#include "render/draw_list.hpp"

namespace stiction::viewer {

/// Turns a world's bodies into instances. Compounds are taken apart once, so a frame is one loop.
class BodyPainter {
 public:
  /// In a built-in scene, the first body is drawn as endless ground, and walls as glass.
  /// Planes reach to a large multiple of `scene_radius`.
  BodyPainter(const btCollisionWorld& world, float scene_radius, bool built_in);

  /// For a body that has joined the world since.
  void add(const btCollisionObject& object);

  /// Begins `list` anew. The colours go by the bodies' places in the world.
  void paint(std::span<const Colour> colours, DrawList& list) const;

 private:
  struct Part {
    const btCollisionObject* object;
    ModelId model;
    Instance in_body;
  };

  void add_shape(const btCollisionObject& object, const btCollisionShape& shape,
                 const btTransform& place);
  /// In the shape's own frame, and for no object yet.
  Part part_for(const btCollisionShape& shape);
  ModelId own_model(const btCollisionShape& shape);

  float scene_radius_;
  Models models_;
  std::unordered_map<const btCollisionShape*, ModelId> own_models_;
  std::vector<Part> parts_;
};

/// Of a body in a built-in scene: whether it is a wall that would hide the others. That is a static
/// box, other than the ground, from which nothing hangs.
bool is_glass(const btCollisionObject& object);

/// A colour for each body. Those that joints connect share one, and heavy ones are dark.
std::vector<Colour> colours_of_bodies(const btDynamicsWorld& world);

/// Rods from the bodies of each ball joint to its pivot, between which a failing joint gapes.
void paint_ball_joints(const btDynamicsWorld& world, float radius, DrawList& list);

}  // namespace stiction::viewer
