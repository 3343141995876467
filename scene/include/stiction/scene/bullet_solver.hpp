#pragma once

// Constraint solvers for Bullet's worlds. docs/bullet.md lists where they differ from Bullet's own.

#include <BulletDynamics/ConstraintSolver/btConstraintSolver.h>
#include <BulletDynamics/Featherstone/btMultiBodyConstraintSolver.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/result.hpp"
#include "stiction/lcp/problem.hpp"
#include "stiction/step/stepper.hpp"

namespace stiction {

namespace solver {
class Step;
}

struct BulletSettings {
  /// The error that each island should reach. 0 runs exactly the world's `m_numIterations` sweeps.
  double tolerance = 1e-4;
  /// The most sweeps of an island on its way to the tolerance. 0 leaves that to the budget.
  int max_iterations = 0;
  /// `automatic` factorises islands that the sweeps leave unsolved, on the CPU. `pgs` never does,
  /// and no other is allowed.
  Method method = Method::automatic;
  /// The schedule of the sweeps. A named one also settles whether they run on the CPU or the GPU.
  Variant variant = Variant::automatic;
  /// The factor on the work that a step may do.
  double budget = 1;
};

/// Something that a step had to leave out.
struct StepFault {
  const btCollisionObject* object = nullptr;  ///< The body concerned, if there is one.
  std::string message;
};

struct StepReport {
  /// That of the worst island, or `invalid_input` if there is a fault.
  Status status = Status::solved;
  Backend backend = Backend::cpu;  ///< `cuda` if any island ran there.
  double error = 0;                ///< The largest of any island.
  std::int64_t iterations = 0;     ///< The most of any island.
  double seconds = 0;              ///< With gathering, transfers and write-back.
  int islands = 0;
  std::vector<StepFault> faults{};
  /// If not empty, the GPU failed for this reason, and the CPU solved the step.
  std::string device_failure{};
  int handed_on = 0;  ///< The islands whose answer came from a factorisation.
  int factorisations = 0;
  double work = 0;  ///< As in a StepResult.
};

struct BulletIsland {
  const btCollisionObject* object = nullptr;  ///< One of its bodies or links, if it has any.
  IslandReport report{};
};

/// What the two solvers share. No exception leaves a step: trouble goes into its report.
class BulletDropIn {
 public:
  BulletDropIn(const BulletDropIn&) = delete;
  BulletDropIn& operator=(const BulletDropIn&) = delete;

  [[nodiscard]] const StepReport& last_step() const;

  /// Valid until the next step.
  [[nodiscard]] std::span<const BulletIsland> last_islands() const;

  /// The last step's islands as one world in host memory, valid until the next step. It holds the
  /// moving bodies that a constraint touches; the motion of kinematic ones is in the targets.
  [[nodiscard]] BodyProblem<btScalar> last_problem();

  /// The colour that `simd` gives each contact of last_problem(), and then each row. Those of one
  /// colour are updated at once. It is -1 for those at a hub, or past the last colour.
  [[nodiscard]] std::vector<int> last_colours();

 protected:
  /// Throws InputError for bad settings.
  BulletDropIn(const Device& device, const BulletSettings& settings, bool articulated);
  ~BulletDropIn();

  [[nodiscard]] solver::Step& step() { return *step_; }

 private:
  std::unique_ptr<solver::Step> step_;
};

// NOLINTBEGIN(misc-multiple-inheritance): Bullet's two kinds of world need different bases.

/// For `btDiscreteDynamicsWorld::setConstraintSolver`.
class BulletSolver : public btConstraintSolver, public BulletDropIn {
 public:
  explicit BulletSolver(const Device& device = Device::best(), const BulletSettings& settings = {})
      : BulletDropIn(device, settings, /*articulated=*/false) {}

  void prepareSolve(int body_count, int manifold_count) override;
  btScalar solveGroup(btCollisionObject** bodies, int body_count, btPersistentManifold** manifolds,
                      int manifold_count, btTypedConstraint** joints, int joint_count,
                      const btContactSolverInfo& info, btIDebugDraw* drawer,
                      btDispatcher* dispatcher) override;
  void allSolved(const btContactSolverInfo& info, btIDebugDraw* drawer) override;
  void reset() override;
  /// Callers cast to Bullet's own class of a type, and this type has none.
  [[nodiscard]] btConstraintSolverType getSolverType() const override { return BT_BLOCK_SOLVER; }
};

/// For `btMultiBodyDynamicsWorld::setMultiBodyConstraintSolver`, or that world's constructor.
class BulletMultiBodySolver : public btMultiBodyConstraintSolver, public BulletDropIn {
 public:
  explicit BulletMultiBodySolver(const Device& device = Device::best(),
                                 const BulletSettings& settings = {})
      : BulletDropIn(device, settings, /*articulated=*/true) {}

  void prepareSolve(int body_count, int manifold_count) override;
  btScalar solveGroup(btCollisionObject** bodies, int body_count, btPersistentManifold** manifolds,
                      int manifold_count, btTypedConstraint** joints, int joint_count,
                      const btContactSolverInfo& info, btIDebugDraw* drawer,
                      btDispatcher* dispatcher) override;
  void solveMultiBodyGroup(btCollisionObject** bodies, int body_count,
                           btPersistentManifold** manifolds, int manifold_count,
                           btTypedConstraint** joints, int joint_count,
                           btMultiBodyConstraint** link_constraints, int link_constraint_count,
                           const btContactSolverInfo& info, btIDebugDraw* drawer,
                           btDispatcher* dispatcher) override;
  void allSolved(const btContactSolverInfo& info, btIDebugDraw* drawer) override;
  void reset() override;
  [[nodiscard]] btConstraintSolverType getSolverType() const override {
    return BT_MULTIBODY_SOLVER;
  }
};

// NOLINTEND(misc-multiple-inheritance)

}  // namespace stiction
