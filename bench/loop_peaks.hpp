#pragma once

namespace stiction::bench {

/// The mean and the worst frame leave out these steps, which hold the cold start.
inline constexpr int kColdSteps = 10;

/// The largest values of a run so far.
struct LoopPeaks {
  double frame_seconds = 0;
  double travel = 0;
  double joint_opening = 0;
  double energy_gain = 0;
};

}  // namespace stiction::bench
