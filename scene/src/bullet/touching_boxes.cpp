#include "bullet/touching_boxes.hpp"

#include <BulletCollision/CollisionDispatch/btBoxBoxDetector.h>
#include <BulletCollision/CollisionDispatch/btManifoldResult.h>
#include <BulletCollision/CollisionShapes/btBoxShape.h>
#include <BulletDynamics/Dynamics/btRigidBody.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace stiction::solver {
namespace {

// Roundings of the larger of the positions and the half extents.
constexpr btScalar kRoundingsInReach = 4;

// A cosine. Faces that are steeper carry no stack.
constexpr btScalar kLeastLevel = 0.7;

/// Takes the points of two boxes of which the first has grown by `reach`, and moved by `shift`.
struct GrownResult final : btManifoldResult {
  using btManifoldResult::btManifoldResult;

  void addContactPoint(const btVector3& normal, const btVector3& point,
                       btScalar distance) override {
    const btScalar gap = distance + reach - shift.dot(normal);
    btManifoldResult::addContactPoint(normal, point, gap);
  }

  btScalar reach = 0;
  btVector3 shift{0, 0, 0};
};

const btBoxShape* box_of(const btCollisionObject& object) {
  const btCollisionShape* shape = object.getCollisionShape();
  const bool is_box = shape != nullptr && shape->getShapeType() == BOX_SHAPE_PROXYTYPE;
  return is_box ? static_cast<const btBoxShape*>(shape) : nullptr;
}

/// The links of a step are listed by now.
bool is_link(const btCollisionObject& object) {
  return object.getInternalType() == btCollisionObject::CO_FEATHERSTONE_LINK;
}

btVector3 velocity_of(const btCollisionObject& object) {
  const btRigidBody* body = btRigidBody::upcast(&object);
  return body != nullptr ? body->getLinearVelocity() : btVector3(0, 0, 0);
}

btVector3 gravity_of(const btCollisionObject& object) {
  const btRigidBody* body = btRigidBody::upcast(&object);
  return body != nullptr ? body->getGravity() : btVector3(0, 0, 0);
}

/// What moves the first box onto the second, if the faces that part them most are level and near.
btVector3 way_to_rest(const btPersistentManifold& manifold) {
  const std::array boxes{manifold.getBody0(), manifold.getBody1()};
  const btVector3 between =
      boxes[1]->getWorldTransform().getOrigin() - boxes[0]->getWorldTransform().getOrigin();
  std::array<btVector3, 6> axes;
  std::array<btScalar, 6> gaps{};
  for (int face = 0; face < 6; ++face) {
    axes[face] = boxes[face / 3]->getWorldTransform().getBasis().getColumn(face % 3);
    gaps[face] = std::abs(between.dot(axes[face]));
    for (const btCollisionObject* box : boxes) {
      const btVector3 own = axes[face] * box->getWorldTransform().getBasis();
      gaps[face] -= own.absolute().dot(box_of(*box)->getHalfExtentsWithMargin());
    }
  }
  const auto widest = std::ranges::max_element(gaps) - gaps.begin();
  const btVector3& axis = axes[widest];
  const btScalar gap = gaps[widest];
  const btVector3 down = gravity_of(*boxes[0]) + gravity_of(*boxes[1]);
  bool rests = gap > 0 && gap < manifold.getContactBreakingThreshold() &&
               std::abs(axis.dot(down)) > kLeastLevel * down.length();
  // Boxes that meet only at an edge would pass each other.
  for (int face = 0; face < 6; ++face) {
    rests = rests && (std::abs(axes[face].dot(axis)) > kLeastLevel || gaps[face] < -gap);
  }
  return rests ? axis * std::copysign(gap, between.dot(axis)) : btVector3(0, 0, 0);
}

}  // namespace

void find_touching_points(btPersistentManifold& manifold) {
  const btCollisionObject& a = *manifold.getBody0();
  const btCollisionObject& b = *manifold.getBody1();
  const btBoxShape* first = box_of(a);
  const btBoxShape* second = box_of(b);
  if (first == nullptr || second == nullptr || is_link(a) || is_link(b)) return;
  if (velocity_of(a) != velocity_of(b)) return;
  const btVector3 half = first->getHalfExtentsWithMargin();
  const btScalar extent = std::max({a.getWorldTransform().getOrigin().length(),
                                    b.getWorldTransform().getOrigin().length(), half.length(),
                                    second->getHalfExtentsWithMargin().length()});
  const btCollisionObjectWrapper of_a(nullptr, first, &a, a.getWorldTransform(), -1, -1);
  const btCollisionObjectWrapper of_b(nullptr, second, &b, b.getWorldTransform(), -1, -1);
  GrownResult result(&of_a, &of_b);
  result.setPersistentManifold(&manifold);
  result.setShapeIdentifiersA(-1, -1);
  result.setShapeIdentifiersB(-1, -1);
  result.reach = kRoundingsInReach * SIMD_EPSILON * extent;
  const btBoxShape grown(half + btVector3(result.reach, result.reach, result.reach));
  btDiscreteCollisionDetectorInterface::ClosestPointInput input;
  result.shift = way_to_rest(manifold);
  input.m_transformA = a.getWorldTransform();
  input.m_transformA.getOrigin() += result.shift;
  input.m_transformB = b.getWorldTransform();
  btBoxBoxDetector(&grown, second).getClosestPoints(input, result, nullptr);
}

}  // namespace stiction::solver
