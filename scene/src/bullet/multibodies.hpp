#pragma once

#include <BulletDynamics/Featherstone/btMultiBodyConstraint.h>

#include <span>
#include <vector>

#include "bullet/edge.hpp"
#include "bullet/policy.hpp"

class btMultiBodyLinkCollider;
class btPersistentManifold;

namespace stiction::solver {

/// Turns Bullet's multibodies into articulations, and their limits, motors and other constraints
/// into bounded rows.
///
/// A row acts on joint velocities, which no link's twist need show. So a multibody gains a made-up
/// link for every six of its rows, whose six velocities are those of the rows.
class Multibodies {
 public:
  /// Enlists each link that a manifold touches, and those that the constraints need.
  void gather(std::span<btPersistentManifold* const> manifolds,
              std::span<btMultiBodyConstraint* const> constraints, const btContactSolverInfo& info,
              BodyTable& table, Faults& faults);

  /// One for each row, in order.
  void append_edges(std::vector<Edge>& edges) const;

  void build(int row, const ConstraintSlice& slice, const Policy& policy, int stamp) const;
  void write_row(int row, Real impulse, Real time_step) const;
  void write_velocities(int articulation, std::span<const Real> changes,
                        std::span<const Real> corrections, Real time_step);

  [[nodiscard]] int row_count() const { return static_cast<int>(rows_.size()); }

 private:
  /// Something that needs a multibody's joint velocities: a link, or one side of a row.
  struct Use {
    btMultiBody* body = nullptr;
    int order = 0;  ///< Of the multibody's first use.
    btMultiBodyLinkCollider* link = nullptr;
    int row = -1;
    int side = 0;
  };

  struct Row {
    const btMultiBodySolverConstraint* given = nullptr;
    StepRow<Real> law{.baumgarte = true};  ///< With members for bodies.
    Real warm_start = 0;
  };

  void ask_for_rows(std::span<btMultiBodyConstraint* const> constraints,
                    const btContactSolverInfo& info, const BodyTable& table);
  void read_row(const btMultiBodySolverConstraint& given, const btContactSolverInfo& info,
                const BodyTable& table);
  void use(const Use& wanted);
  void enlist(std::span<const Use> uses, BodyTable& table, Faults& faults);
  void enlist_link(btMultiBodyLinkCollider& link, Member member, BodyTable& table);
  void enlist_rows(std::span<const Use> uses, const Member& member, BodyTable& table);

  btMultiBodyJacobianData data_;
  btMultiBodyConstraintArray given_rows_;
  std::vector<btSolverBody> solver_bodies_;
  std::vector<Use> uses_;
  std::vector<Row> rows_;
  /// Those that can move, in the order of the articulations.
  std::vector<btMultiBody*> mechanisms_;
  std::vector<Real> jacobian_;
  std::vector<Real> response_;
};

/// Tells the links of a manifold what its impulses did, which Bullet needs for joint feedback.
void report_link_forces(const btPersistentManifold& manifold, const ConstraintSlice& slice,
                        Real time_step);

}  // namespace stiction::solver
