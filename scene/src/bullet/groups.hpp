#pragma once

#include <BulletCollision/NarrowPhaseCollision/btPersistentManifold.h>
#include <BulletDynamics/ConstraintSolver/btTypedConstraint.h>
#include <BulletDynamics/Featherstone/btMultiBodyConstraint.h>

#include <array>
#include <span>
#include <vector>

#include "bullet/algebra.hpp"

namespace stiction::solver {

/// What Bullet hands over in one call: one or more of its islands.
struct Group {
  std::span<btCollisionObject* const> objects{};
  std::span<btPersistentManifold* const> manifolds{};
  std::span<btTypedConstraint* const> joints{};
  std::span<btMultiBodyConstraint* const> link_constraints{};
};

/// The groups of one step. A threaded world hands them over in any order.
class Groups {
 public:
  void clear();
  void add(const Group& group);

  /// All of them as one, in an order that does not depend on that of their arrival.
  [[nodiscard]] Group merged();

 private:
  struct Lists {
    std::vector<btCollisionObject*> objects;
    std::vector<btPersistentManifold*> manifolds;
    std::vector<btTypedConstraint*> joints;
    std::vector<btMultiBodyConstraint*> link_constraints;

    void clear();
    void append(const Group& group);
  };

  struct Entry {
    /// Of its first body: the place in the world's array, and for a body in no world its position.
    std::pair<int, Vector3<Real>> key;
    std::array<Slice, 4> slices;
  };

  std::vector<Entry> entries_;
  Lists arrived_;
  Lists sorted_;
};

}  // namespace stiction::solver
