#pragma once

#include <vector>

#include "joint_space/dense_island.hpp"

namespace stiction::joint_space {

/// Semi-smooth Newton on the function of Alart and Curnier (1991), for a start that is close, as
/// that of a time step is. It has none of the scaling and safeguards of methods/exact/newton.hpp,
/// which would cost more than the step or two that it usually takes.
class WarmNewton {
 public:
  /// Residuals, as velocities.
  struct Goal {
    /// The divisor of the error.
    double need = 1;
    double residual = 0;
    /// A start within this is left as it is.
    double of_start = 0;
    int most_steps = 0;
  };

  struct Outcome {
    int steps = 0;
    bool passed = false;
  };

  /// Leaves the best iterate in `best`, which holds the start.
  Outcome run(DenseIsland& island, const Goal& goal, Triple* best);

 private:
  void find_velocities(DenseIsland& island);
  /// Beyond rounding. It is infinite for an iterate that is not finite.
  [[nodiscard]] double largest_residual(const DenseIsland& island) const;
  [[nodiscard]] bool has_sliding_contact(const DenseIsland& island) const;
  /// Moves along dx, and returns the new residual.
  double search_line(DenseIsland& island, double before);
  void linearise_contact(const ConstraintLaw& law, int index, double sigma);
  void linearise_row(const DenseIsland& island, int index, double sigma);

  std::vector<Triple> x_;
  std::vector<Triple> u_;
  std::vector<Triple> f_;
  std::vector<Triple> dx_;
  std::vector<Triple> du_;
  std::vector<Linearisation> lines_;
};

}  // namespace stiction::joint_space
