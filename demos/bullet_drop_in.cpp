// An ordinary Bullet program with stiction as its solver. Its tower of 20 cubes stands, where under
// Bullet's own solver it falls in about five seconds.
//
// Prints:
//   after 10 s the top cube is at 19.5 m

#include <btBulletDynamicsCommon.h>

#include <cstdio>
#include <deque>

#include <stiction/scene/bullet_solver.hpp>

int main() {
  btStaticPlaneShape plane({0, 1, 0}, 0);
  btBoxShape cube({0.5, 0.5, 0.5});
  btVector3 inertia;
  cube.calculateLocalInertia(1, inertia);
  std::deque<btRigidBody> bodies;
  bodies.emplace_back(0, nullptr, &plane);
  for (int level = 0; level < 20; ++level) {
    bodies.emplace_back(1, nullptr, &cube, inertia)
        .translate({0, static_cast<btScalar>(level + 0.5), 0});
    bodies.back().setActivationState(DISABLE_DEACTIVATION);
  }

  btDefaultCollisionConfiguration configuration;
  btCollisionDispatcher dispatcher(&configuration);
  btDbvtBroadphase broadphase;
  btDiscreteDynamicsWorld world(&dispatcher, &broadphase, nullptr, &configuration);

  stiction::BulletSolver solver;
  world.setConstraintSolver(&solver);

  for (btRigidBody& body : bodies) world.addRigidBody(&body);

  for (int step = 0; step < 600; ++step) world.stepSimulation(btScalar{1} / 60);
  std::printf("after 10 s the top cube is at %.1f m\n",
              bodies.back().getCenterOfMassPosition().y());
  return solver.last_step().faults.empty() ? 0 : 1;
}
