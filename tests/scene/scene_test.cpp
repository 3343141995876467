#include "stiction/scene/scene.hpp"

#include <BulletDynamics/Featherstone/btMultiBodyConstraintSolver.h>
#include <gtest/gtest.h>

namespace stiction::testing {
namespace {

/// Counts the steps in which a world turns to it.
template <class Solver>
struct Counting : Solver {
  void allSolved(const btContactSolverInfo& /*info*/, btIDebugDraw* /*drawer*/) override {
    ++steps;
  }

  int steps = 0;
};

TEST(Scene, LetsABodyFall) {
  Scene scene;
  const btRigidBody& ball =
      scene.add_body(scene.make<btSphereShape>(1), 1, btTransform::getIdentity());
  for (int step = 0; step < 60; ++step) scene.step();
  EXPECT_NEAR(ball.getLinearVelocity().y(), -9.81, 1e-4);
}

template <class Solver>
int steps_solved_of_two(Scene::Kind kind) {
  Scene scene(kind);
  Counting<Solver> solver;
  scene.set_solver(&solver);
  scene.step();
  scene.set_solver(nullptr);
  scene.step();
  return solver.steps;
}

TEST(Scene, UsesTheGivenSolverUntilItIsTakenBack) {
  EXPECT_EQ(steps_solved_of_two<btSequentialImpulseConstraintSolver>(Scene::Kind::rigid), 1);
  EXPECT_EQ(steps_solved_of_two<btMultiBodyConstraintSolver>(Scene::Kind::articulated), 1);
}

TEST(Scene, RefusesASolverOfTheOtherKind) {
  btSequentialImpulseConstraintSolver plain;
  btMultiBodyConstraintSolver multibody;
  EXPECT_THROW(Scene(Scene::Kind::articulated).set_solver(&plain), InputError);
  EXPECT_THROW(Scene(Scene::Kind::rigid).set_solver(&multibody), InputError);
}

}  // namespace
}  // namespace stiction::testing
