#include "stiction/scene/bullet_solver.hpp"

#include <algorithm>

#include "bullet/step.hpp"
#include "stiction/kernels/internal/body_colours.hpp"

namespace stiction {
namespace {

template <class Element>
std::span<Element* const> list(Element** first, int count) {
  return {first, static_cast<std::size_t>(std::max(count, 0))};
}

}  // namespace

BulletDropIn::BulletDropIn(const Device& device, const BulletSettings& settings, bool articulated)
    : step_(std::make_unique<solver::Step>(device, settings, articulated)) {}

BulletDropIn::~BulletDropIn() = default;

const StepReport& BulletDropIn::last_step() const { return step_->report(); }

std::span<const BulletIsland> BulletDropIn::last_islands() const { return step_->islands(); }

BodyProblem<btScalar> BulletDropIn::last_problem() { return step_->problem(); }

std::vector<int> BulletDropIn::last_colours() {
  const BodyProblem<btScalar> problem = last_problem();
  return kernels::colours_of<btScalar>(
      {.bodies = problem.bodies.data(),
       .contacts = problem.contacts.data(),
       .rows = problem.rows.data(),
       .articulations = problem.articulations.data(),
       .columns = problem.columns.data(),
       .body_count = static_cast<int>(problem.bodies.size()),
       .contact_count = static_cast<int>(problem.contacts.size()),
       .row_count = static_cast<int>(problem.rows.size()),
       .articulation_count = static_cast<int>(problem.articulations.size()),
       .column_count = static_cast<int>(problem.columns.size())});
}

void BulletSolver::prepareSolve(int /*body_count*/, int manifold_count) {
  step().begin(manifold_count);
}

btScalar BulletSolver::solveGroup(btCollisionObject** bodies, int body_count,
                                  btPersistentManifold** manifolds, int manifold_count,
                                  btTypedConstraint** joints, int joint_count,
                                  const btContactSolverInfo& info, btIDebugDraw* /*drawer*/,
                                  btDispatcher* /*dispatcher*/) {
  step().add({list(bodies, body_count), list(manifolds, manifold_count), list(joints, joint_count)},
             info);
  return 0;
}

void BulletSolver::allSolved(const btContactSolverInfo& info, btIDebugDraw* /*drawer*/) {
  step().finish(info);
}

void BulletSolver::reset() { step().forget(); }

void BulletMultiBodySolver::prepareSolve(int /*body_count*/, int manifold_count) {
  step().begin(manifold_count);
}

btScalar BulletMultiBodySolver::solveGroup(btCollisionObject** bodies, int body_count,
                                           btPersistentManifold** manifolds, int manifold_count,
                                           btTypedConstraint** joints, int joint_count,
                                           const btContactSolverInfo& info, btIDebugDraw* drawer,
                                           btDispatcher* dispatcher) {
  solveMultiBodyGroup(bodies, body_count, manifolds, manifold_count, joints, joint_count, nullptr,
                      0, info, drawer, dispatcher);
  return 0;
}

void BulletMultiBodySolver::solveMultiBodyGroup(
    btCollisionObject** bodies, int body_count, btPersistentManifold** manifolds,
    int manifold_count, btTypedConstraint** joints, int joint_count,
    btMultiBodyConstraint** link_constraints, int link_constraint_count,
    const btContactSolverInfo& info, btIDebugDraw* /*drawer*/, btDispatcher* /*dispatcher*/) {
  step().add({list(bodies, body_count), list(manifolds, manifold_count), list(joints, joint_count),
              list(link_constraints, link_constraint_count)},
             info);
}

void BulletMultiBodySolver::allSolved(const btContactSolverInfo& info, btIDebugDraw* /*drawer*/) {
  step().finish(info);
}

void BulletMultiBodySolver::reset() { step().forget(); }

}  // namespace stiction
