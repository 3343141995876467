#pragma once

#include <vector>

#include "mujoco/lookahead.hpp"
#include "mujoco/memory.hpp"
#include "stiction/mujoco/stepper.hpp"

namespace stiction::mujoco {

/// The stages of mj_step, with our solve in place of mj_fwdConstraint. It holds one thread's
/// workspace, and nothing in it changes the next step's answer.
class Pipeline {
 public:
  explicit Pipeline(const Options& options);

  Report step(const mjModel& m, mjData& d, Memory& memory);

 private:
  void find_positions(const mjModel& m, mjData& d, const MovedMocap& mocap);
  [[nodiscard]] Report solve(const mjModel& m, mjData& d, Memory& memory);
  void advance(const mjModel& m, mjData& d);

  bool soft_;
  Settings settings_;
  Lookahead lookahead_;
  RowMap rows_;
  Recall recall_;
  joint_step::JointStep step_{Device::cpu(1)};
  std::vector<double> scratch_;
};

}  // namespace stiction::mujoco
