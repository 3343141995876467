#pragma once

#include <btBulletDynamicsCommon.h>

#include <functional>
#include <vector>

namespace stiction::bench {

/// Stands in for a world's solver, and lets any number of solvers try each step from one state.
class RecordedStep : public btConstraintSolver {
 public:
  /// Called in place of each solve. The world goes on from the state that it leaves.
  std::function<void()> on_solve;

  /// Makes the calls that the world made, with this many iterations. Returns their seconds.
  double replay(btConstraintSolver& solver, int iterations);

  void save();
  void restore();

  /// The error of the impulses that the last replay left in the points, as an answer to the saved
  /// step.
  double error();

  /// Gives the friction impulses of Bullet's solver in the axes that ours expects. Bullet's own
  /// never reads them.
  void turn_friction_axes();

  void prepareSolve(int body_count, int manifold_count) override;
  btScalar solveGroup(btCollisionObject** bodies, int body_count, btPersistentManifold** manifolds,
                      int manifold_count, btTypedConstraint** joints, int joint_count,
                      const btContactSolverInfo& info, btIDebugDraw* drawer,
                      btDispatcher* dispatcher) override;
  void allSolved(const btContactSolverInfo& info, btIDebugDraw* drawer) override;
  void reset() override {}
  [[nodiscard]] btConstraintSolverType getSolverType() const override { return BT_BLOCK_SOLVER; }

 private:
  /// Joints are not recorded.
  struct Group {
    std::vector<btCollisionObject*> bodies;
    std::vector<btPersistentManifold*> manifolds;
  };

  struct SavedBody {
    btRigidBody* body;
    btTransform pose;
    btVector3 linear;
    btVector3 angular;
  };

  template <class Visit>
  void for_each_point(const Visit& visit);
  void restore_bodies();
  void call(btConstraintSolver& solver, const btContactSolverInfo& info);

  btContactSolverInfo info_;
  std::vector<Group> groups_;
  std::vector<SavedBody> bodies_;
  std::vector<btManifoldPoint> points_;
};

}  // namespace stiction::bench
