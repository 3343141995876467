#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <functional>

#include "kernels/backend_test.hpp"
#include "scene/observe.hpp"
#include "stiction/scene/built_in.hpp"
#include "stiction/scene/bullet_solver.hpp"
#include "stiction/scene/energy.hpp"

namespace stiction::testing {

inline constexpr btScalar kGravity = 9.81;
inline constexpr btScalar kStep = Scene::kDefaultStep;
inline constexpr btScalar kFriction = 0.5;
inline constexpr BulletSettings kFixedSweeps{.tolerance = 0};

/// Unlike std::max, this keeps a NaN from either side.
inline double larger(double a, double b) { return a < b || std::isnan(b) ? b : a; }

inline btTransform at(const btVector3& position) {
  return btTransform(btQuaternion::getIdentity(), position);
}

inline btRigidBody& add(Scene& scene, btCollisionShape& shape, btScalar mass,
                        const btVector3& position) {
  btRigidBody& body = scene.add_body(shape, mass, at(position));
  body.setFriction(std::sqrt(kFriction));
  return body;
}

inline btRigidBody& add_box(Scene& scene, const btVector3& position, btScalar mass = 1,
                            const btVector3& extent = {1, 0.5, 1}) {
  return add(scene, scene.make<btBoxShape>(extent / 2), mass, position);
}

inline btRigidBody& add_ball(Scene& scene, const btVector3& position, btScalar radius = 0.5) {
  return add(scene, scene.make<btSphereShape>(radius), 1, position);
}

/// With its top at y = 0.
inline btRigidBody& add_ground(Scene& scene) { return add_box(scene, {0, -1, 0}, 0, {40, 2, 40}); }

/// Bullet finds a ball's distance from a plane exactly, and from a box only roughly.
inline btRigidBody& add_plane(Scene& scene) {
  return add(scene, scene.make<btStaticPlaneShape>(btVector3(0, 1, 0), 0), 0, {0, 0, 0});
}

inline void run(Scene& scene, double seconds) {
  for (long step = std::lround(seconds / kStep); step > 0; --step) scene.step();
}

inline double energy_as_height(Scene& scene) { return energy_of(scene.world()).height(); }

class SolverTest : public BackendTest {
 protected:
  /// Gives the scene a new solver of the kind that it needs.
  static BulletDropIn& use_ours(Scene& scene, const BulletSettings& settings = {}) {
    if (scene.articulated_world() != nullptr) return use<BulletMultiBodySolver>(scene, settings);
    return use<BulletSolver>(scene, settings);
  }

  /// Every body must move alike for a second under our solver, and under Bullet's at convergence.
  /// Only with fixed sweeps does ours leave the speed in bodies that Bullet removes overlap with.
  static void expect_motion_of_stock(const std::function<void(Scene&)>& build,
                                     Scene::Kind kind = Scene::Kind::rigid,
                                     const BulletSettings& settings = {}) {
    constexpr double kSlack = 1e-3;
    Scene stock(kind);
    Scene ours(kind);
    build(stock);
    build(ours);
    stock.world().getSolverInfo().m_numIterations = 500;
    if (settings.tolerance == 0) ours.world().getSolverInfo().m_numIterations = 500;
    const BulletDropIn& solver = use_ours(ours, settings);
    double distance = 0;
    double turn = 0;
    for (int step = 0; step < 60; ++step) {
      stock.step();
      ours.step();
      ASSERT_THAT(solver.last_step().faults, ::testing::IsEmpty());
      for (int index = 0; index < ours.world().getNumCollisionObjects(); ++index) {
        const btTransform& a = object(stock, index).getWorldTransform();
        const btTransform& b = object(ours, index).getWorldTransform();
        distance = larger(distance, a.getOrigin().distance(b.getOrigin()));
        for (int row = 0; row < 3; ++row) {
          turn = larger(turn, a.getBasis()[row].distance(b.getBasis()[row]));
        }
      }
    }
    EXPECT_LT(distance, kSlack);
    EXPECT_LT(turn, 2 * kSlack);
  }

 private:
  template <class Solver>
  static Solver& use(Scene& scene, const BulletSettings& settings) {
    auto& solver = scene.make<Solver>(device(), settings);
    scene.set_solver(&solver);
    return solver;
  }
};

template <class Joint, class... Arguments>
Joint& join(Scene& scene, Arguments&&... arguments) {
  auto& joint = scene.make<Joint>(std::forward<Arguments>(arguments)...);
  scene.world().addConstraint(&joint, true);
  return joint;
}

/// The ground comes second, or Bullet's own solver would lose some of the slab's points.
inline btRigidBody& add_sliding_slab(Scene& scene, const btVector3& velocity = {3, 0, 0}) {
  btRigidBody& slab = add_box(scene, {0, 0.2499, 0});
  add_ground(scene);
  slab.setLinearVelocity(velocity);
  return slab;
}

}  // namespace stiction::testing
