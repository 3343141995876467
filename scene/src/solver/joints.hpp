#pragma once

#include <BulletDynamics/ConstraintSolver/btTypedConstraint.h>

#include <span>
#include <vector>

#include "solver/arrays.hpp"
#include "solver/history.hpp"

namespace stiction::solver {

/// Turns Bullet's joints into bounded rows, and remembers their impulses for the next step.
class Joints {
 public:
  /// Appends an edge for each joint.
  void gather(std::span<btTypedConstraint* const> joints, const btContactSolverInfo& info,
              BodyTable& table, std::vector<Edge>& edges, Faults& faults);

  /// `warm_start_factor` is the share of the remembered impulses to start from.
  void build(int joint, const ConstraintSlice& slice, Real warm_start_factor) const;

  /// Gives the joint its feedback, and breaks it if an impulse reached its threshold.
  void write_back(int joint, std::span<const Real> impulses, Real time_step, bool exact);

  /// Drops the warm starts.
  void forget();

 private:
  struct Entry {
    btTypedConstraint* joint = nullptr;
    Slice rows{};
    /// What the joint was told of its last row. A new joint at the same address will not know it.
    Real applied = 0;
  };

  struct Frame {
    std::vector<Entry> entries;
    std::vector<BoundedRow<Real>> rows;
    std::vector<Real> drifts;  ///< As in Arrays.
    std::vector<History> impulses;
  };

  bool read_rows(btTypedConstraint& joint, const Edge& edge, const BodyTable& table,
                 const btContactSolverInfo& info);
  const Entry* recall(int index, const btTypedConstraint* joint);
  void warm_start(const Entry& entry, const Entry& earlier);

  Frame now_;
  Frame last_;
  std::vector<Entry> last_by_address_;
  std::vector<btSolverConstraint> scratch_;
};

}  // namespace stiction::solver
