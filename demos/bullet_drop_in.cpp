// An ordinary Bullet program with one more line. Its tower of 20 cubes stands, where under Bullet's
// own solver it falls in about five seconds.

#include <btBulletDynamicsCommon.h>

#include <cstdio>
#include <deque>

#include "stiction/scene/bullet_solver.hpp"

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

  stiction::BulletSolver solver;
  btDefaultCollisionConfiguration configuration;
  btCollisionDispatcher dispatcher(&configuration);
  btDbvtBroadphase broadphase;
  btDiscreteDynamicsWorld world(&dispatcher, &broadphase, nullptr, &configuration);
  world.setConstraintSolver(&solver);  // That line.
  for (btRigidBody& body : bodies) world.addRigidBody(&body);

  for (int step = 0; step < 600; ++step) world.stepSimulation(btScalar{1} / 60);

  const stiction::StepReport& report = solver.last_step();
  const double height = bodies.back().getCenterOfMassPosition().y();
  std::printf("After 10 s the top cube is at %.3f m. The last step left an error of %.1e.\n",
              height, report.error);
  return height > 19.4 && report.faults.empty() ? 0 : 1;
}
