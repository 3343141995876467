// Bullet's threaded world, whose groups these tests hand over from threads of their own, since a
// Bullet that was built without BT_THREADSAFE has none.

#include <BulletDynamics/Dynamics/btDiscreteDynamicsWorldMt.h>
#include <btBulletDynamicsCommon.h>
#include <gtest/gtest.h>

#include <atomic>
#include <deque>
#include <thread>

#include "stiction/scene/bullet_solver.hpp"

namespace stiction::testing {
namespace {

using Islands = btSimulationIslandManagerMt;

/// Stacks on one kinematic table, each in a group of its own.
class ThreadedWorld {
 public:
  /// With `pooled`, each thread has a solver of its own, as in a btConstraintSolverPoolMt.
  ThreadedWorld(int threads, bool pooled) : threads_(threads) {
    for (int index = 0; index < (pooled ? threads : 1); ++index) {
      solvers_.emplace_back(Device::cpu(2));
    }
    if (!pooled) world_.setConstraintSolver(&solvers_.front());
    auto& islands = dynamic_cast<Islands&>(*world_.getSimulationIslandManager());
    islands.setMinimumSolverBatchSize(1);
    islands.setIslandDispatchFunction(dispatch);

    add(table_, 0, {0, -0.5, 0}).setCollisionFlags(btCollisionObject::CF_KINEMATIC_OBJECT);
    for (int stack = 0; stack < kStacks; ++stack) {
      for (int level = 0; level <= stack % 4; ++level) {
        add(cube_, 1,
            btVector3(static_cast<btScalar>(3 * stack + 0.02 * level),
                      static_cast<btScalar>(0.5 + level), 0));
      }
    }
  }
  ThreadedWorld(const ThreadedWorld&) = delete;
  ThreadedWorld& operator=(const ThreadedWorld&) = delete;
  ~ThreadedWorld() = default;

  /// The coordinates of all bodies after so many steps, each of which must be solved.
  std::vector<btScalar> run(int steps) {
    stepping = this;
    for (; steps > 0; --steps) {
      world_.stepSimulation(btScalar{1} / 60, 0, 0);
      for (const BulletSolver& solver : solvers_) {
        EXPECT_EQ(solver.last_step().status, Status::solved);
      }
    }
    std::vector<btScalar> coordinates;
    for (const btRigidBody& body : bodies_) {
      const btVector3& centre = body.getCenterOfMassPosition();
      coordinates.insert(coordinates.end(), {centre.x(), centre.y(), centre.z()});
    }
    return coordinates;
  }

  [[nodiscard]] const btRigidBody& top() const { return bodies_.back(); }

 private:
  static constexpr int kStacks = 12;
  // NOLINTNEXTLINE(*-non-const-global-variables): Bullet's hook takes no context.
  static inline ThreadedWorld* stepping = nullptr;

  static void dispatch(btAlignedObjectArray<Islands::Island*>* islands,
                       const Islands::SolverParams& step) {
    std::atomic<int> next = 0;
    std::vector<std::jthread> threads;
    threads.reserve(stepping->threads_);
    for (int index = 0; index < stepping->threads_; ++index) {
      threads.emplace_back([&, index] {
        BulletSolver& solver = stepping->solvers_[index % stepping->solvers_.size()];
        for (int taken = next++; taken < islands->size(); taken = next++) {
          Islands::solveIsland(&solver, *(*islands)[taken], step);
          std::this_thread::yield();
        }
      });
    }
  }

  btRigidBody& add(btCollisionShape& shape, btScalar mass, const btVector3& centre) {
    btRigidBody::btRigidBodyConstructionInfo info(mass, nullptr, &shape);
    shape.calculateLocalInertia(mass, info.m_localInertia);
    info.m_startWorldTransform.setOrigin(centre);
    world_.addRigidBody(&bodies_.emplace_back(info));
    return bodies_.back();
  }

  int threads_;
  btBoxShape table_{btVector3(50, 0.5, 5)};
  btBoxShape cube_{btVector3(0.5, 0.5, 0.5)};
  std::deque<btRigidBody> bodies_;
  std::deque<BulletSolver> solvers_;
  btDefaultCollisionConfiguration configuration_;
  btCollisionDispatcher dispatcher_{&configuration_};
  btDbvtBroadphase broadphase_;
  btConstraintSolverPoolMt unused_pool_{1};
  btDiscreteDynamicsWorldMt world_{&dispatcher_, &broadphase_, &unused_pool_, nullptr,
                                   &configuration_};
};

TEST(Concurrency, AThreadedWorldGetsTheSameBitsFromAnyNumberOfThreads) {
  for (const bool pooled : {false, true}) {
    SCOPED_TRACE(pooled ? "a solver for each thread" : "one solver");
    ThreadedWorld alone(1, pooled);
    const std::vector<btScalar> expected = alone.run(12);
    EXPECT_NEAR(alone.top().getCenterOfMassPosition().y(), 3.5, 1e-3);
    for (const int threads : {2, 5}) EXPECT_EQ(ThreadedWorld(threads, pooled).run(12), expected);
  }
}

TEST(Concurrency, AThreadedWorldMayFallAsleep) {
  ThreadedWorld world(2, /*pooled=*/false);
  world.run(150);
  EXPECT_FALSE(world.top().isActive());
}

}  // namespace
}  // namespace stiction::testing
