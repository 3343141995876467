#pragma once

#include <BulletDynamics/ConstraintSolver/btTypedConstraint.h>

#include <span>
#include <vector>

#include "bullet/edge.hpp"

namespace stiction::solver {

/// Turns Bullet's joints into rows, and knows each again in the next step.
class Joints {
 public:
  /// Appends an edge for each joint.
  void gather(std::span<btTypedConstraint* const> joints, const btContactSolverInfo& info,
              int stamp, BodyTable& table, std::vector<Edge>& edges, Faults& faults);

  void build(int joint, const ConstraintSlice& slice) const;

  /// Gives the joint its feedback, and breaks it if an impulse reached its threshold.
  void write_back(int joint, std::span<const Real> impulses, Real time_step);

  /// Every joint is new after this.
  void forget();

 private:
  /// Where a body is to be in the next step. One that has left the world and come back, or that has
  /// been put elsewhere, has nothing to do with its last forces.
  struct Whereabouts {
    int proxy = 0;
    Vector3<Real> position{};
    Real slack = 0;

    static Whereabouts after(const btRigidBody& body, Real time_step);
    [[nodiscard]] bool holds_for(const btRigidBody& body) const;
  };

  struct Entry {
    btTypedConstraint* joint = nullptr;
    int stamp = 0;
    Slice rows{};
    /// What the joint was told of its last row. A new joint at the same address will not know it.
    Real applied = 0;
    std::array<Whereabouts, 2> bodies{};
  };

  bool read_rows(btTypedConstraint& joint, const Edge& edge, const BodyTable& table,
                 const btContactSolverInfo& info);
  const Entry* recall(int index, const btTypedConstraint* joint);

  std::vector<Entry> now_;
  std::vector<Entry> last_;
  std::vector<StepRow<Real>> rows_;
  std::vector<Entry> last_by_address_;
  std::vector<btSolverConstraint> scratch_;
};

}  // namespace stiction::solver
