#pragma once

// The laws of joint_space/step_laws.hpp for one problem. It knows no engine, and remembers nothing.

#include <vector>

#include "joint_space/solver.hpp"
#include "joint_space/step_laws.hpp"

namespace stiction::joint_step {

namespace joint = kernels::joint;
using joint::Position;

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
