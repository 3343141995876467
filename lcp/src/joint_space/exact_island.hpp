#pragma once

#include "cpu/island_solver.hpp"
#include "deadline.hpp"
#include "joint_space/dense_island.hpp"

namespace stiction::joint_space {

/// A dense island as a system of methods/exact/island_solve.hpp, whose Newton and interior-point
/// methods need no good start, and notice a problem that has no answer.
class ExactIsland {
 public:
  /// Improves `x`, if it can. The island is left scaled. `spent` counts the iterations so far.
  kernels::math::IslandResult run(DenseIsland& island, const Settings& settings,
                                  const Deadline& deadline, std::int64_t spent, bool in_float,
                                  Triple* x);

 private:
  kernels::Arena arena_{Device::cpu(1)};
};

}  // namespace stiction::joint_space
