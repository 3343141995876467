// Finds every touch of a world from its poses alone, and leaves its broadphase and manifolds be.

#include <BulletCollision/BroadphaseCollision/btDbvt.h>
#include <BulletCollision/CollisionShapes/btTriangleShape.h>
#include <BulletCollision/Gimpact/btGImpactShape.h>

#include <algorithm>
#include <functional>
#include <limits>

#include "stability/patch.hpp"
#include "stability/structure.hpp"

namespace stiction::statics {
namespace {

/// The default gap, as a part of a body's least width: 5 mm for a cube of 1 m.
constexpr double kRelativeGap = 0.005;

/// What the rounding of a pose amounts to, as a part of its coordinates.
constexpr double kRelativeNoise = 4 * std::numeric_limits<float>::epsilon();

using PieceVisitor = std::function<void(const btConvexShape&, const btTransform&)>;

btDbvtVolume bounds_of(const btCollisionShape& shape, const btTransform& pose, double gap) {
  btVector3 low;
  btVector3 high;
  shape.getAabb(pose, low, high);
  const btVector3 room = to_bullet({gap, gap, gap});
  return btDbvtVolume::FromMM(low - room, high + room);
}

/// A box whose top is the plane, and which reaches well past the region on every other side.
void visit_plane(const btStaticPlaneShape& plane, const btTransform& pose,
                 const btDbvtVolume& region, const PieceVisitor& visit) {
  const Frame frame = frame_of(pose);
  const Vec up = unit(frame.direction(vec(plane.getPlaneNormal())));
  const double height = dot(vec(region.Center()) - frame.origin, up) - plane.getPlaneConstant();
  const double half = region.Lengths().length() + std::max(0.0, -height);
  const Vec side = perpendicular_to(up);
  const btMatrix3x3 rows(to_bullet(side), to_bullet(up), to_bullet(cross(side, up)));
  visit(btBoxShape(to_bullet({half, half, half})),
        btTransform(rows.transpose(), to_bullet(vec(region.Center()) - (height + half) * up)));
}

void visit_triangles(const btConcaveShape& mesh, const btTransform& pose,
                     const btDbvtVolume& region, const PieceVisitor& visit) {
  struct Collector : btTriangleCallback {
    std::vector<btVector3> corners;
    void processTriangle(btVector3* triangle, int /*part*/, int /*index*/) override {
      corners.insert(corners.end(), triangle, triangle + 3);
    }
  } collector;
  btVector3 low;
  btVector3 high;
  btTransformAabb(region.Mins(), region.Maxs(), mesh.getMargin(), pose.inverse(), low, high);
  mesh.processAllTriangles(&collector, low, high);
  const std::vector<btVector3>& corners = collector.corners;
  for (std::size_t i = 0; i < corners.size(); i += 3) {
    btTriangleShape triangle(corners[i], corners[i + 1], corners[i + 2]);
    triangle.setMargin(mesh.getMargin());
    if (Intersect(bounds_of(triangle, pose, 0), region)) visit(triangle, pose);
  }
}

/// Visits the convex pieces of a shape that may reach into a region.
// NOLINTNEXTLINE(misc-no-recursion): compounds nest.
void visit_pieces(const btCollisionShape& shape, const btTransform& pose,
                  const btDbvtVolume& region, const PieceVisitor& visit) {
  if (!Intersect(bounds_of(shape, pose, 0), region)) return;
  if (const auto* convex = dynamic_cast<const btConvexShape*>(&shape)) {
    visit(*convex, pose);
  } else if (const auto* compound = dynamic_cast<const btCompoundShape*>(&shape)) {
    for (int i = 0; i < compound->getNumChildShapes(); ++i) {
      visit_pieces(*compound->getChildShape(i), pose * compound->getChildTransform(i), region,
                   visit);
    }
  } else if (const auto* group = dynamic_cast<const btGImpactCompoundShape*>(&shape)) {
    for (int i = 0; i < group->getNumChildShapes(); ++i) {
      const bool placed = group->childrenHasTransform();
      visit_pieces(*group->getChildShape(i), placed ? pose * group->getChildTransform(i) : pose,
                   region, visit);
    }
  } else if (const auto* plane = dynamic_cast<const btStaticPlaneShape*>(&shape)) {
    visit_plane(*plane, pose, region, visit);
  } else if (const auto* mesh = dynamic_cast<const btConcaveShape*>(&shape)) {
    visit_triangles(*mesh, pose, region, visit);
  }
}

struct Collider {
  btCollisionObject* object = nullptr;
  int part = kFixed;
  double gap = 0;  ///< Infinite for what cannot move, which leaves the choice to the other body.
  btDbvtVolume bounds{};
};

class TouchFinder {
 public:
  TouchFinder(const btDynamicsWorld& world, std::optional<double> gap, Structure& structure)
      : pairs_(world.getBroadphase()->getOverlappingPairCache()), structure_(&structure) {
    for (int i = 0; i < world.getNumCollisionObjects(); ++i) {
      btCollisionObject& object = *world.getCollisionObjectArray()[i];
      if (!object.hasContactResponse() || object.getCollisionShape() == nullptr) continue;
      const int part = structure.part_of(object);
      const btCollisionShape& shape = *object.getCollisionShape();
      const btVector3 widths = bounds_of(shape, btTransform::getIdentity(), 0).Lengths();
      const double own_gap = gap.value_or(kRelativeGap * widths[widths.minAxis()]);
      Collider collider{&object, part, kNoLimit};
      if (part != kFixed) collider.gap = own_gap;
      const double room = part == kFixed ? 0 : own_gap + noise_at(object);
      collider.bounds = bounds_of(shape, object.getWorldTransform(), room);
      colliders_.push_back(collider);
    }
  }

  void find() {
    btDbvt tree;
    for (Collider& collider : colliders_) {
      if (collider.part != kFixed) tree.insert(collider.bounds, &collider);
    }
    tree.optimizeTopDown();
    struct Gatherer : btDbvt::ICollide {
      std::vector<const Collider*> found;
      void Process(const btDbvtNode* leaf) override {
        found.push_back(static_cast<const Collider*>(leaf->data));
      }
    } near;
    for (const Collider& b : colliders_) {
      near.found.clear();
      tree.collideTV(tree.m_root, b.bounds, near);
      std::ranges::sort(near.found);
      for (const Collider* a : near.found) {
        if ((b.part == kFixed || a > &b) && collide(*a->object, *b.object)) add_touches(*a, b);
      }
    }
  }

 private:
  static double noise_at(const btCollisionObject& object) {
    const btDbvtVolume bounds =
        bounds_of(*object.getCollisionShape(), object.getWorldTransform(), 0);
    return kRelativeNoise * (bounds.Center().length() + bounds.Lengths().length());
  }

  [[nodiscard]] bool collide(btCollisionObject& a, btCollisionObject& b) const {
    return a.checkCollideWith(&b) && b.checkCollideWith(&a) &&
           pairs_->needsBroadphaseCollision(a.getBroadphaseHandle(), b.getBroadphaseHandle());
  }

  /// Body a is one that can move.
  void add_touches(const Collider& a, const Collider& b) {
    const double noise = noise_at(*a.object);
    const double gap = std::max(std::min(a.gap, b.gap), noise);
    const auto friction = [&](CalculateCombinedCallback combine) {
      return std::max<double>(0, combine(a.object, b.object));
    };
    Touch touch{.a = a.part, .b = b.part, .object_a = a.object, .object_b = b.object};
    touch.friction = friction(gCalculateCombinedFrictionCallback);
    touch.rolling = friction(gCalculateCombinedRollingFrictionCallback);
    // Bullet resists spinning only where it resists rolling.
    touch.spinning = touch.rolling > 0 ? friction(gCalculateCombinedSpinningFrictionCallback) : 0;

    const auto visit = [&](const Collider& collider, const btDbvtVolume& region,
                           const PieceVisitor& visitor) {
      visit_pieces(*collider.object->getCollisionShape(), collider.object->getWorldTransform(),
                   region, visitor);
    };
    visit(a, shared_region(a, b), [&](const btConvexShape& shape, const btTransform& pose) {
      const Piece piece(shape, pose);
      visit(b, bounds_of(shape, pose, gap), [&](const btConvexShape& other, const btTransform& at) {
        const Patch patch = patch_between(piece, Piece(other, at), gap, noise);
        touch.normal = patch.normal;
        for (const Vec& corner : patch.corners) {
          touch.point = corner;
          structure_->touches.push_back(touch);
        }
      });
    });
  }

  /// Where a piece of a has to reach to touch b. It is finite, even if b is a plane.
  static btDbvtVolume shared_region(const Collider& a, const Collider& b) {
    const btVector3 room = to_bullet((a.gap + noise_at(*a.object)) * Vec{1, 1, 1});
    btVector3 low = b.bounds.Mins() - room;
    btVector3 high = b.bounds.Maxs() + room;
    low.setMax(a.bounds.Mins());
    high.setMin(a.bounds.Maxs());
    return btDbvtVolume::FromMM(low, high);
  }

  const btOverlappingPairCache* pairs_;
  Structure* structure_;
  std::vector<Collider> colliders_;
};

}  // namespace

void find_touches(const btDynamicsWorld& world, std::optional<double> gap, Structure& structure) {
  TouchFinder(world, gap, structure).find();
}

}  // namespace stiction::statics
