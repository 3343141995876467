#include "stability/piece.hpp"

#include <btBulletCollisionCommon.h>

#include <algorithm>
#include <limits>

namespace stiction::statics {
namespace {

/// The corners of the polygon that stands for a disc. Its inradius is 98% of the disc's.
constexpr int kRimCorners = 16;

/// The points that stand for a shape which tells nothing but its support function.
constexpr int kSupportSamples = 256;

bool coincide(const Vec& a, const Vec& b) { return a.x == b.x && a.y == b.y && a.z == b.z; }

bool is_evenly_scaled(const btCollisionShape& shape) {
  const btVector3& scale = shape.getLocalScaling();
  return scale.x() == scale.y() && scale.y() == scale.z();
}

}  // namespace

// Boxes and cylinders get sharp edges, as their sizes include the margin. Other shapes are rounded
// by it.
Piece::Piece(const btConvexShape& shape, const btTransform& pose) : shape_(&shape), pose_(pose) {
  const Frame frame = frame_of(pose);
  const double margin = shape.getMargin();
  const auto up = [&](int axis, double height) { return frame.origin + height * frame.axis(axis); };

  if (const auto* box = dynamic_cast<const btBoxShape*>(&shape)) {
    add_box(frame, vec(box->getHalfExtentsWithMargin()));
  } else if (const auto* sphere = dynamic_cast<const btSphereShape*>(&shape)) {
    knobs_.push_back({frame.origin, sphere->getRadius()});
  } else if (const auto* capsule = dynamic_cast<const btCapsuleShape*>(&shape)) {
    const int axis = capsule->getUpAxis();
    add_round_shape(frame, axis, {up(axis, capsule->getHalfHeight()), capsule->getRadius()},
                    {up(axis, -capsule->getHalfHeight()), capsule->getRadius()});
  } else if (const auto* cylinder = dynamic_cast<const btCylinderShape*>(&shape)) {
    const int axis = cylinder->getUpAxis();
    const double half = cylinder->getHalfExtentsWithMargin()[axis];
    add_round_shape(frame, axis, {up(axis, half), 0, cylinder->getRadius()},
                    {up(axis, -half), 0, cylinder->getRadius()});
  } else if (const auto* cone = dynamic_cast<const btConeShape*>(&shape)) {
    const int axis = cone->getConeUpIndex();
    add_round_shape(frame, axis, {up(axis, cone->getHeight() / 2), margin},
                    {up(axis, -cone->getHeight() / 2), margin, cone->getRadius()});
  } else {
    add_other_shape(frame);
  }
}

void Piece::add_box(const Frame& frame, const Vec& half) {
  for (const double x : {-half.x, half.x}) {
    for (const double y : {-half.y, half.y}) {
      for (const double z : {-half.z, half.z}) knobs_.push_back({frame.point({x, y, z})});
    }
  }
  edges_ = {frame.x, frame.y, frame.z};
  normals_ = {cross(frame.y, frame.z), cross(frame.z, frame.x), cross(frame.x, frame.y)};
}

void Piece::add_round_shape(const Frame& frame, int up_axis, const Knob& top, const Knob& bottom) {
  knobs_ = {top, bottom};
  axis_ = unit(frame.axis(up_axis));
  edges_ = {axis_};
  if (bottom.disc > 0) normals_ = {axis_};
}

void Piece::add_other_shape(const Frame& frame) {
  const double margin = shape_->getMargin();
  const auto* polyhedron = dynamic_cast<const btPolyhedralConvexShape*>(shape_);
  const auto* spheres = dynamic_cast<const btMultiSphereShape*>(shape_);
  for (int i = 0; polyhedron != nullptr && i < polyhedron->getNumVertices(); ++i) {
    btVector3 vertex;
    polyhedron->getVertex(i, vertex);
    knobs_.push_back({frame.point(vec(vertex)), margin});
  }
  for (int i = 0; spheres != nullptr && is_evenly_scaled(*spheres) && i < spheres->getSphereCount();
       ++i) {
    const double scale = spheres->getLocalScaling().x();
    knobs_.push_back({frame.point(scale * vec(spheres->getSpherePosition(i))),
                      scale * spheres->getSphereRadius(i)});
  }
  // Directions on a Fibonacci spiral cover the sphere evenly.
  for (int i = knobs_.empty() ? 0 : kSupportSamples; i < kSupportSamples; ++i) {
    const double z = (2.0 * i + 1) / kSupportSamples - 1;
    const double turns = i * std::numbers::phi;
    const Vec direction = turned({std::sqrt(1 - z * z), 0, z}, {0, 0, 1}, kFullTurn * turns);
    const btVector3 point = shape_->localGetSupportingVertexWithoutMargin(to_bullet(direction));
    knobs_.push_back({frame.point(vec(point)), margin});
  }
  if (shape_->getShapeType() == TRIANGLE_SHAPE_PROXYTYPE) {
    for (int i = 0; i < 3; ++i) edges_.push_back(knobs_[(i + 1) % 3].centre - knobs_[i].centre);
    normals_ = {cross(edges_[0], edges_[1])};
  }
}

double Piece::reach_of(const Knob& knob, const Vec& direction) const {
  const double rim = knob.disc > 0 ? knob.disc * length(across(direction, axis_)) : 0;
  return dot(knob.centre, direction) + knob.ball + rim;
}

double Piece::reach(const Vec& direction) const {
  double furthest = -std::numeric_limits<double>::infinity();
  for (const Knob& knob : knobs_) furthest = std::max(furthest, reach_of(knob, direction));
  return furthest;
}

// The direction leans to one side to choose the knob. The point on a round surface is chosen
// without that, or a ball would get a flat to stand on.
Vec Piece::corner(const Vec& direction, const Vec& side) const {
  const Vec leaning = unit(direction + kFacingAngle * side);
  const Knob& knob = *std::ranges::max_element(
      knobs_, {}, [&](const Knob& candidate) { return reach_of(candidate, leaning); });
  const bool disc_faces = length(across(direction, axis_)) < kFacingAngle;
  return knob.centre + knob.ball * direction +
         knob.disc * unit(across(disc_faces ? side : direction, axis_));
}

std::vector<Vec> Piece::feature(const Vec& direction) const {
  const bool has_disc = knobs_.back().disc > 0;
  const Vec first_side = perpendicular_to(direction);
  std::vector<Vec> corners;
  const auto is_new = [&](const Vec& point) {
    return std::ranges::none_of(corners, [&](const Vec& known) { return coincide(known, point); });
  };
  for (int i = 0; i < kRimCorners; ++i) {
    // A polygon's sides are often along the axes, and a tie would choose a point amid one.
    const double angle =
        (i + (has_disc ? 0 : 1 / std::numbers::pi)) * 360 * kOneDegree / kRimCorners;
    const Vec point = corner(direction, turned(first_side, direction, angle));
    if (is_new(point)) corners.push_back(point);
  }
  // A blunt corner may lie between two of those sides. It is beyond the chord of its neighbours.
  for (std::size_t i = 0; !has_disc && corners.size() > 1 && i < corners.size();) {
    const Vec chord = corners[(i + 1) % corners.size()] - corners[i];
    const Vec point = corner(direction, unit(cross(chord, direction)));
    if (is_new(point)) {
      corners.insert(corners.begin() + static_cast<std::ptrdiff_t>(i + 1), point);
    } else {
      ++i;
    }
  }
  return corners;
}

}  // namespace stiction::statics
