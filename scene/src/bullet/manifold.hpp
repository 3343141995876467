#pragma once

#include <BulletCollision/NarrowPhaseCollision/btPersistentManifold.h>

#include <array>

#include "bullet/edge.hpp"
#include "bullet/policy.hpp"
#include "stiction/kernels/internal/platform.hpp"

namespace stiction::solver {

/// What a manifold holds for the solver, beside its Edge.
struct Points {
  /// A bit for each point that becomes a contact.
  unsigned live = 0;
  bool faulty = false;
  /// Whether a quick survey missed rows.
  bool miscounted = false;
};

/// Turns a manifold's points into contacts, and into rows for rolling and spinning friction.
class Manifold {
 public:
  Manifold(btPersistentManifold& manifold, const Edge& edge, const BodyTable& table,
           const Policy& policy);

  /// Chooses the points, and counts their contacts and rows into `edge`. A `quick` survey reads no
  /// point where the bodies' own settings make all of them plain contacts.
  [[nodiscard]] Points survey(Edge& edge, bool quick) const;

  /// `stamp` is the step's.
  void build(Points& points, const ConstraintSlice& slice, int stamp) const;

  /// Points that are not live get no impulse.
  void write_back(const Points& points, std::span<const Real> impulses) const;

 private:
  using Axes = std::array<btVector3, 2>;

  [[nodiscard]] bool has_link() const;
  [[nodiscard]] bool can_yield(const btManifoldPoint& point) const;
  [[nodiscard]] btVector3 position_of(const btManifoldPoint& point) const;
  [[nodiscard]] std::array<Twist<Real>, 2> row_along(const btVector3& axis,
                                                     const btVector3& at) const;
  [[nodiscard]] btVector3 relative_velocity(const btVector3& at) const;
  [[nodiscard]] Axes stretch(Axes axes, const btVector3& normal, int mode) const;
  void add_softness(const btManifoldPoint& point, StepContact<Real>& contact) const;
  void add_friction(btManifoldPoint& point, bool anisotropic, StepContact<Real>& contact) const;
  [[nodiscard]] int add_torsion(const btManifoldPoint& point, std::span<StepRow<Real>> rows) const;

  btPersistentManifold& manifold_;
  std::array<int, 2> members_;
  const BodyTable& table_;
  const btContactSolverInfo& info_;
  const Policy& policy_;
};

/// Manifolds lie all over the heap, and a pass over them would wait for memory most of the time.
inline void prefetch(const btPersistentManifold& manifold, int points) {
  constexpr std::size_t kLine = 64;
  const auto* bytes = reinterpret_cast<const char*>(&manifold);
  for (std::size_t at = 0; at < points * sizeof(btManifoldPoint); at += kLine) {
    platform::prefetch(bytes + at);
  }
  platform::prefetch(bytes + MANIFOLD_CACHE_SIZE * sizeof(btManifoldPoint));
  platform::prefetch(&manifold.m_companionIdA);
}

}  // namespace stiction::solver
