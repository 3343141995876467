#pragma once

#include <BulletCollision/CollisionShapes/btConvexShape.h>

#include <vector>

#include "stability/vec.hpp"

namespace stiction::statics {

/// A convex shape in the world, as the hull of some knobs. Unlike Bullet's support function, it is
/// exact in double, and keeps a round surface apart from a flat one.
class Piece {
 public:
  /// The shape must outlive it.
  Piece(const btConvexShape& shape, const btTransform& pose);

  [[nodiscard]] const btConvexShape& shape() const { return *shape_; }
  [[nodiscard]] const btTransform& pose() const { return pose_; }

  /// The normals of its faces and the directions of its edges, where those are few. Up to sign.
  [[nodiscard]] const std::vector<Vec>& normals() const { return normals_; }
  [[nodiscard]] const std::vector<Vec>& edges() const { return edges_; }

  /// The largest x · direction among its points, for a unit direction.
  [[nodiscard]] double reach(const Vec& direction) const;

  /// The point, edge or face that is furthest along a unit direction, or nearly so. A face's
  /// corners run anticlockwise about the direction.
  [[nodiscard]] std::vector<Vec> feature(const Vec& direction) const;

 private:
  /// A point, widened to a disc about the piece's axis, and then rounded by a ball.
  struct Knob {
    Vec centre{};
    double ball = 0;
    double disc = 0;
  };

  void add_box(const Frame& frame, const Vec& half);
  void add_round_shape(const Frame& frame, int up_axis, const Knob& top, const Knob& bottom);
  void add_other_shape(const Frame& frame);

  [[nodiscard]] double reach_of(const Knob& knob, const Vec& direction) const;
  [[nodiscard]] Vec corner(const Vec& direction, const Vec& side) const;

  const btConvexShape* shape_;
  btTransform pose_;
  std::vector<Knob> knobs_;
  Vec axis_{};
  std::vector<Vec> normals_;
  std::vector<Vec> edges_;
};

/// A face or edge still counts as facing a direction that is this far off, in radians.
inline constexpr double kFacingAngle = 0.03;

}  // namespace stiction::statics
