#pragma once

#include <BulletCollision/NarrowPhaseCollision/btPersistentManifold.h>

#include <array>

#include "solver/arrays.hpp"
#include "solver/policy.hpp"

namespace stiction::solver {

/// What a manifold holds for the solver, beside its Edge.
struct Points {
  /// A bit for each point that becomes a contact.
  unsigned live = 0;
  /// A bit for each of the contacts, in their own order, that is likely to bear a load.
  unsigned bearing = 0;
  bool faulty = false;
  /// Whether a quick survey missed rows.
  bool miscounted = false;
};

/// Turns a manifold's points into contacts, and into rows for rolling and spinning friction.
class Manifold {
 public:
  /// In the fixed mode, overlap is removed exactly as Bullet does. `erp_scale` is from
  /// WarmStartCache.
  Manifold(btPersistentManifold& manifold, const Edge& edge, const BodyTable& table,
           const Policy& policy, Real erp_scale = 1);

  /// Chooses the points, and counts their contacts and rows into `edge`. A `quick` survey reads no
  /// point where the bodies' own settings make all of them plain contacts.
  [[nodiscard]] Points survey(Edge& edge, bool quick) const;

  /// `warm_start_factor` is the share of the last impulses to start from.
  void build(Points& points, const ConstraintSlice& slice, Real warm_start_factor) const;

  /// How far the bodies have parted in the last step at the middle of the built contacts, as a
  /// share of the distance at which Bullet drops a point.
  [[nodiscard]] Real parting(const ConstraintSlice& slice) const;

  /// That of a body that moves.
  [[nodiscard]] btVector3 centre() const {
    return bullet(table_.state(members_[table_.moves(members_[0]) ? 0 : 1]).centre);
  }

  /// Points that are not live get no impulse.
  void write_back(const Points& points, std::span<const Real> impulses) const;

 private:
  struct NormalLaw {
    Real target = 0;
    Real compliance = 0;
    Push push{};
  };
  /// The mean excess of the resting points, and the shares of erp for it and for the tilt.
  struct Rest {
    Real mean = 0;
    Real mean_share = 0;
    Real tilt_share = 0;
  };
  using Axes = std::array<btVector3, 2>;

  [[nodiscard]] bool has_link() const;
  [[nodiscard]] bool can_yield(const btManifoldPoint& point) const;
  [[nodiscard]] btVector3 position_of(const btManifoldPoint& point) const;
  [[nodiscard]] std::array<Twist<Real>, 2> row_along(const btVector3& axis,
                                                     const btVector3& at) const;
  [[nodiscard]] btVector3 relative_velocity(const btVector3& at) const;
  [[nodiscard]] btVector3 velocity_before_forces(const btVector3& at) const;
  [[nodiscard]] Axes stretch(Axes axes, const btVector3& normal, int mode) const;
  [[nodiscard]] bool rests(const btManifoldPoint& point) const;
  [[nodiscard]] Real excess(const btManifoldPoint& point) const;
  [[nodiscard]] Rest find_rest() const;
  [[nodiscard]] NormalLaw normal_law(const btManifoldPoint& point, const btVector3& at,
                                     const Rest& rest) const;
  [[nodiscard]] Real bounce_speed(const btManifoldPoint& point, const btVector3& at) const;
  void add_friction(btManifoldPoint& point, bool anisotropic, Contact<Real>& contact) const;
  void subtract_driven_motion(Contact<Real>& contact) const;
  [[nodiscard]] BoundedRow<Real> torsion_row(const btVector3& axis, Real friction) const;
  [[nodiscard]] int add_torsion(const btManifoldPoint& point,
                                std::span<BoundedRow<Real>> rows) const;

  btPersistentManifold& manifold_;
  std::array<int, 2> members_;
  const BodyTable& table_;
  const btContactSolverInfo& info_;
  const Policy& policy_;
  Real erp_scale_;
  Real scale_;  ///< The distance at which Bullet drops a point.
};

/// Manifolds lie all over the heap, and a pass over them would wait for memory most of the time.
inline void prefetch(const btPersistentManifold& manifold, int points) {
  constexpr std::size_t kLine = 64;
  const auto* bytes = reinterpret_cast<const char*>(&manifold);
  for (std::size_t at = 0; at < points * sizeof(btManifoldPoint); at += kLine) {
    __builtin_prefetch(bytes + at);
  }
  __builtin_prefetch(bytes + MANIFOLD_CACHE_SIZE * sizeof(btManifoldPoint));
  __builtin_prefetch(&manifold.m_companionIdA);
}

}  // namespace stiction::solver
