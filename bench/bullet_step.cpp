#include "bench/bullet_step.hpp"

#include "bench/timing.hpp"
#include "stiction/scene/bullet_solver.hpp"

namespace stiction::bench {

template <class Visit>
void RecordedStep::for_each_point(const Visit& visit) {
  for (const Group& group : groups_) {
    for (btPersistentManifold* manifold : group.manifolds) {
      for (int k = 0; k < manifold->getNumContacts(); ++k) visit(manifold->getContactPoint(k));
    }
  }
}

double RecordedStep::replay(btConstraintSolver& solver, int iterations) {
  btContactSolverInfo info = info_;
  info.m_numIterations = iterations;
  // Bullet's solver has one row of friction, and would leave this as it is.
  if (solver.getSolverType() == BT_SEQUENTIAL_IMPULSE_SOLVER) {
    for_each_point([](btManifoldPoint& point) { point.m_appliedImpulseLateral2 = 0; });
  }
  return seconds_of([&] { call(solver, info); });
}

void RecordedStep::call(btConstraintSolver& solver, const btContactSolverInfo& info) {
  solver.prepareSolve(0, 0);
  for (Group& group : groups_) {
    solver.solveGroup(group.bodies.data(), static_cast<int>(group.bodies.size()),
                      group.manifolds.data(), static_cast<int>(group.manifolds.size()), nullptr, 0,
                      info, nullptr, nullptr);
  }
  solver.allSolved(info, nullptr);
}

void RecordedStep::save() {
  bodies_.clear();
  points_.clear();
  for (const Group& group : groups_) {
    for (btCollisionObject* object : group.bodies) {
      btRigidBody* body = btRigidBody::upcast(object);
      bodies_.push_back(
          {body, body->getWorldTransform(), body->getLinearVelocity(), body->getAngularVelocity()});
    }
  }
  for_each_point([this](const btManifoldPoint& point) { points_.push_back(point); });
}

void RecordedStep::restore_bodies() {
  for (const SavedBody& saved : bodies_) {
    saved.body->setWorldTransform(saved.pose);
    saved.body->setLinearVelocity(saved.linear);
    saved.body->setAngularVelocity(saved.angular);
  }
}

void RecordedStep::restore() {
  restore_bodies();
  auto saved = points_.begin();
  for_each_point([&saved](btManifoldPoint& point) { point = *saved++; });
}

// A solve of no sweeps reports the error of its warm start.
double RecordedStep::error() {
  restore_bodies();
  turn_friction_axes();
  btContactSolverInfo info = info_;
  info.m_numIterations = 0;
  info.m_warmstartingFactor = 1;
  BulletSolver judge(Device::cpu(), {.tolerance = 0});
  call(judge, info);
  return judge.last_step().error;
}

void RecordedStep::turn_friction_axes() {
  for_each_point([](btManifoldPoint& point) {
    const btVector3 friction = point.m_lateralFrictionDir1 * point.m_appliedImpulseLateral1 +
                               point.m_lateralFrictionDir2 * point.m_appliedImpulseLateral2;
    btPlaneSpace1(point.m_normalWorldOnB, point.m_lateralFrictionDir1, point.m_lateralFrictionDir2);
    point.m_appliedImpulseLateral1 = friction.dot(point.m_lateralFrictionDir1);
    point.m_appliedImpulseLateral2 = friction.dot(point.m_lateralFrictionDir2);
  });
}

void RecordedStep::prepareSolve(int /*body_count*/, int /*manifold_count*/) { groups_.clear(); }

btScalar RecordedStep::solveGroup(btCollisionObject** bodies, int body_count,
                                  btPersistentManifold** manifolds, int manifold_count,
                                  btTypedConstraint** /*joints*/, int /*joint_count*/,
                                  const btContactSolverInfo& /*info*/, btIDebugDraw* /*drawer*/,
                                  btDispatcher* /*dispatcher*/) {
  groups_.push_back({{bodies, bodies + body_count}, {manifolds, manifolds + manifold_count}});
  return 0;
}

void RecordedStep::allSolved(const btContactSolverInfo& info, btIDebugDraw* /*drawer*/) {
  info_ = info;
  on_solve();
}

}  // namespace stiction::bench
