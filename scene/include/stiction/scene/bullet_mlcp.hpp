#pragma once

#include <BulletDynamics/MLCPSolvers/btMLCPSolverInterface.h>

#include <vector>

#include "stiction/lcp/contact_solver.hpp"
#include "stiction/scene/bullet_solver.hpp"

namespace stiction {

/// The dense Gauss-Seidel solver, for the constructor of Bullet's `btMLCPSolver`.
class BulletMlcpSolver : public btMLCPSolverInterface {
 public:
  /// Throws InputError for bad settings.
  explicit BulletMlcpSolver(const Device& device = Device::best(),
                            const BulletSettings& settings = {});

  /// Solves A x = b within the bounds, for a symmetric A. For bad input or a divergent solve it
  /// leaves `x` alone and returns false, and Bullet falls back on its own solver. It never throws.
  bool solveMLCP(const btMatrixXu& matrix, const btVectorXu& b, btVectorXu& x,
                 const btVectorXu& lower, const btVectorXu& upper,
                 const btAlignedObjectArray<int>& scaled_by, int iterations,
                 bool use_sparsity = true) override;

  /// With split impulses, Bullet makes two calls for each group, and the second is for the overlap.
  [[nodiscard]] const StepReport& last_call() const { return report_; }

 private:
  Result solve(const BoxedLcp<btScalar>& problem, const btVectorXu& warm_start, int iterations);

  BulletSettings settings_;
  ContactSolver<btScalar> solver_;
  ContactSolver<btScalar> fallback_;
  std::vector<btScalar> q_;
  std::vector<btScalar> lower_;
  std::vector<btScalar> upper_;
  std::vector<btScalar> x_;
  StepReport report_;
};

}  // namespace stiction
