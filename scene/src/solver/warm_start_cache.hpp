#pragma once

#include <BulletCollision/NarrowPhaseCollision/btPersistentManifold.h>

#include <vector>

#include "solver/arrays.hpp"

namespace stiction::solver {

/// Remembers the resultant of each manifold's impulses. Between aligned faces, Bullet replaces
/// about one point in twenty every step, and that point's impulse is lost.
class WarmStartCache {
 public:
  /// Starts a step with this many manifolds.
  void advance(int manifold_count);
  void forget() { now_.clear(); }

  /// From near 0 to 1: the share of Bullet's correction of a small overlap that is stable here.
  [[nodiscard]] Real erp_scale(const btPersistentManifold& manifold) const {
    const Entry* entry = recall(manifold);
    return entry != nullptr ? entry->erp_scale : 1;
  }

  /// Changes the warm start of the contacts in the mask `bearing` as little as possible, so that
  /// the resultant about `centre` is the remembered one.
  void restore(const btPersistentManifold& manifold, const btVector3& centre, unsigned bearing,
               const ConstraintSlice& slice) const;

  void record(int index, btPersistentManifold& manifold, const btVector3& centre,
              const ConstraintSlice& slice, bool exact);

 private:
  struct Entry {
    const btPersistentManifold* manifold = nullptr;
    Wrench load{};
    Real erp_scale = 1;
  };

  [[nodiscard]] const Entry* recall(const btPersistentManifold& manifold) const;

  std::vector<Entry> now_;
  std::vector<Entry> last_;
};

}  // namespace stiction::solver
