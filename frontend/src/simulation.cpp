#include "frontend/simulation.hpp"

#include <BulletDynamics/Featherstone/btMultiBody.h>
#include <BulletDynamics/Featherstone/btMultiBodyDynamicsWorld.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "frontend/raise_to.hpp"
#include "frontend/simulation_contacts.hpp"
#include "frontend/stopwatch.hpp"
#include "stiction/scene/bullet_solver.hpp"

namespace stiction::frontend {
namespace {

/// A scene that is broken at all is often broken in every body.
constexpr std::size_t kMaxNotices = 30;

/// Bullet's solvers, timed as ours times itself: without the search for islands.
class TimedStockSolver : public btSequentialImpulseConstraintSolver {
 public:
  explicit TimedStockSolver(double& seconds) : seconds_(&seconds) {}

  btScalar solveGroup(btCollisionObject** bodies, int body_count, btPersistentManifold** manifolds,
                      int manifold_count, btTypedConstraint** joints, int joint_count,
                      const btContactSolverInfo& info, btIDebugDraw* drawer,
                      btDispatcher* dispatcher) override {
    const Stopwatch stopwatch;
    const btScalar result = btSequentialImpulseConstraintSolver::solveGroup(
        bodies, body_count, manifolds, manifold_count, joints, joint_count, info, drawer,
        dispatcher);
    *seconds_ += stopwatch.seconds();
    return result;
  }

 private:
  double* seconds_;
};

class TimedStockMultiBodySolver : public btMultiBodyConstraintSolver {
 public:
  explicit TimedStockMultiBodySolver(double& seconds) : seconds_(&seconds) {}

  void solveMultiBodyGroup(btCollisionObject** bodies, int body_count,
                           btPersistentManifold** manifolds, int manifold_count,
                           btTypedConstraint** joints, int joint_count,
                           btMultiBodyConstraint** link_constraints, int link_constraint_count,
                           const btContactSolverInfo& info, btIDebugDraw* drawer,
                           btDispatcher* dispatcher) override {
    const Stopwatch stopwatch;
    btMultiBodyConstraintSolver::solveMultiBodyGroup(
        bodies, body_count, manifolds, manifold_count, joints, joint_count, link_constraints,
        link_constraint_count, info, drawer, dispatcher);
    *seconds_ += stopwatch.seconds();
  }

 private:
  double* seconds_;
};

void measure_links(const btMultiBody& body, SceneState& state) {
  std::vector<btVector3> angular(body.getNumLinks() + 1);
  std::vector<btVector3> linear(angular.size());
  body.compTreeLinkVelocities(angular.data(), linear.data());
  for (const btVector3& velocity : linear) raise_to(state.max_speed, velocity.length());
  state.joints += body.getNumLinks();
}

}  // namespace

Simulation::Simulation(ImportedScene loaded, const Device& device, const SimulateOptions& options)
    : scene_(std::move(loaded.scene)),
      notices_(std::move(loaded.notices)),
      step_seconds_(options.step_seconds),
      own_iterations_(scene_.world().getSolverInfo().m_numIterations) {
  use_solver(device, options);
  note_starts();
}

void Simulation::use_solver(const Device& device, const SimulateOptions& options) {
  std::unique_ptr<btConstraintSolver> solver = make_solver(device, options);
  scene_.set_solver(solver.get());
  solver_ = std::move(solver);
  ours_ = dynamic_cast<BulletDropIn*>(solver_.get());

  int& iterations = scene_.world().getSolverInfo().m_numIterations;
  iterations = options.iterations.value_or(own_iterations_);
  if (options.solver == "bullet" || options.tolerance == 0.0) {
    iterations = options.max_iterations.value_or(iterations);
  }
}

std::unique_ptr<btConstraintSolver> Simulation::make_solver(const Device& device,
                                                            const SimulateOptions& options) {
  const bool articulated = scene_.articulated_world() != nullptr;
  if (options.solver == "bullet") {
    if (articulated) return std::make_unique<TimedStockMultiBodySolver>(totals_.solver_seconds);
    return std::make_unique<TimedStockSolver>(totals_.solver_seconds);
  }
  BulletSettings settings{.variant = options.variant};
  settings.tolerance = options.iterations ? 0 : options.tolerance.value_or(settings.tolerance);
  settings.max_iterations = options.max_iterations.value_or(settings.max_iterations);
  settings.method = method_named(options.method).value_or(settings.method);
  if (articulated) return std::make_unique<BulletMultiBodySolver>(device, settings);
  return std::make_unique<BulletSolver>(device, settings);
}

void Simulation::note_starts() {
  const btCollisionObjectArray& objects = scene_.world().getCollisionObjectArray();
  for (auto i = static_cast<int>(starts_.size()); i < objects.size(); ++i) {
    starts_.push_back(objects[i]->getWorldTransform().getOrigin());
  }
}

void Simulation::step() {
  note_starts();
  const Stopwatch stopwatch;
  scene_.step(static_cast<btScalar>(step_seconds_));
  totals_.seconds += stopwatch.seconds();
  ++totals_.steps;
  if (ours_ != nullptr) read_report();

  const btCollisionObjectArray& objects = scene_.world().getCollisionObjectArray();
  for (int i = 0; i < objects.size() && !diverged_; ++i) {
    diverged_ = !std::isfinite(objects[i]->getWorldTransform()({1, 1, 1}).length2());
    if (diverged_) note(fmt::format("body {} is no longer finite after step {}", i, totals_.steps));
  }
}

void Simulation::read_report() {
  const StepReport& report = ours_->last_step();
  totals_.solver_seconds += report.seconds;
  totals_.solved_steps += report.status == Status::solved ? 1 : 0;
  raise_to(totals_.max_error, report.error);
  if (report.backend == Backend::cuda) totals_.backend = Backend::cuda;
  for (const StepFault& fault : report.faults) {
    totals_.faulty = true;
    note(fault.message);
  }
  if (!report.device_failure.empty()) {
    totals_.device_failed = true;
    note("the CPU took over from the GPU: " + report.device_failure);
  }
}

void Simulation::note(const std::string& notice) {
  if (notices_.size() > kMaxNotices || std::ranges::count(notices_, notice) > 0) return;
  notices_.push_back(notices_.size() < kMaxNotices ? notice : "and more");
}

SceneState Simulation::state() {
  note_starts();
  btDiscreteDynamicsWorld& world = scene_.world();
  SceneState state{.bodies = world.getNumCollisionObjects(), .joints = world.getNumConstraints()};
  for_each_point(world, [&](const btPersistentManifold& /*pair*/, const btManifoldPoint& point) {
    ++state.contacts;
    raise_to(state.max_penetration, -point.getDistance());
  });
  for (int i = 0; i < world.getNumCollisionObjects(); ++i) {
    const btCollisionObject* const object = world.getCollisionObjectArray()[i];
    raise_to(state.max_travel, object->getWorldTransform().getOrigin().distance(starts_[i]));
    if (const btRigidBody* const body = btRigidBody::upcast(object)) {
      raise_to(state.max_speed, body->getLinearVelocity().length());
    }
  }
  if (const btMultiBodyDynamicsWorld* const articulated = scene_.articulated_world()) {
    for (int i = 0; i < articulated->getNumMultibodies(); ++i) {
      measure_links(*articulated->getMultiBody(i), state);
    }
  }
  return state;
}

StepProblem Simulation::problem() {
  if (ours_ != nullptr && totals_.steps > 0) return StepProblem(ours_->last_problem());
  return StepProblem::capture(scene_, static_cast<btScalar>(step_seconds_));
}

std::string Simulation::csv_rows() {
  const btCollisionObjectArray& objects = scene_.world().getCollisionObjectArray();
  std::vector<btVector3> forces(objects.size(), btVector3(0, 0, 0));
  for_each_point(scene_.world(),
                 [&](const btPersistentManifold& pair, const btManifoldPoint& point) {
                   const btVector3 force = impulse_at(point) / static_cast<btScalar>(step_seconds_);
                   forces[pair.getBody0()->getWorldArrayIndex()] += force;
                   forces[pair.getBody1()->getWorldArrayIndex()] -= force;
                 });

  const std::string when =
      fmt::format("{},{:.12g}", totals_.steps, static_cast<double>(totals_.steps) * step_seconds_);
  std::string rows;
  for (int i = 0; i < objects.size(); ++i) {
    const btVector3& place = objects[i]->getWorldTransform().getOrigin();
    const btQuaternion turn = objects[i]->getWorldTransform().getRotation();
    fmt::format_to(std::back_inserter(rows), "{},{},{},{},{},{},{},{},{},{},{},{}\n", when, i,
                   place.x(), place.y(), place.z(), turn.x(), turn.y(), turn.z(), turn.w(),
                   forces[i].x(), forces[i].y(), forces[i].z());
  }
  return rows;
}

}  // namespace stiction::frontend
