#pragma once

// What a time step adds to a solve in joint space. It knows no engine, and remembers nothing.
//
// Hard constraints may be redundant, and their targets may disagree by noise. So each has a slight
// compliance c about its last impulse x₀, which makes the step one proximal step (Rockafellar
// 1976):
//
//   u = J v - target + c (x - x₀)
//
// The motion that this allows adds up to h c times the whole change of the impulse, so nothing
// creeps. Overlaps ask nothing of the velocities. A second solve with the same loads and friction
// finds the motion that removes them, and that motion changes only the positions.

#include <cstdint>
#include <vector>

#include "joint_space/solver.hpp"

namespace stiction::joint_step {

/// Where a constraint stands at the start of the step.
struct Position {
  /// The position whose rate its first row gives. For a contact or a limit, that is the gap.
  double error = 0;
  /// The scale of that position: the width of the smaller body, or 1 for an angle.
  double size = 1;
  /// Consecutive rows of one joint share a give, since one may be zero but for the joint's drift.
  bool continues_joint = false;
};

class JointStep {
 public:
  explicit JointStep(const Device& device) : solver(device) {}

  /// The caller fills its problem, and factors it.
  joint_space::Solver solver;
  /// One for each constraint.
  std::vector<Position> positions;
  /// Those of the last step, and then those of this one.
  std::vector<double> impulses;
  /// Whether large islands get fewer iterations than the settings allow, which bounds their work.
  bool bounds_work = true;

  /// The velocities at the end of the step.
  std::vector<double> velocity;
  /// The velocities at which the positions move: those, and the removal of overlaps.
  std::vector<double> motion;
  /// Whether an overlap was too deep to be removed in one step.
  bool is_recovering = false;
  /// The islands as the solve of the velocities left them.
  std::vector<joint_space::Solver::Island> islands;

  /// It spoils the problem's targets and compliances.
  Result run(double seconds, const Settings& settings);

 private:
  using Island = joint_space::Solver::Island;

  /// 1 or -1 for a constraint that can push only that way, and 0 for any other.
  [[nodiscard]] int side_of(int constraint) const;
  [[nodiscard]] bool is_equality(int constraint) const;
  /// The part of its position that is a fault, or that counts as none.
  [[nodiscard]] double closed_error(int constraint) const;

  void find_give();
  void add_give(const Island& island, double share, const std::vector<double>& centre);
  void guard_energy(const Settings& settings);
  void project(int constraint);
  void keep_sliding(int constraint);
  [[nodiscard]] bool aim_correction(const Island& island, double seconds);
  void correct(double seconds, Settings settings);

  /// W's diagonal for each constraint, or the largest of its joint.
  std::vector<double> scales_;
  std::vector<double> corrected_;
};

}  // namespace stiction::joint_step
