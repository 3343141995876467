#include "stiction/scene/step_problem.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <limits>
#include <numeric>

#include "scene/observe.hpp"
#include "stiction/lcp/certificate.hpp"
#include "stiction/lcp/contact_solver.hpp"
#include "stiction/scene/built_in.hpp"

namespace stiction::testing {
namespace {

constexpr double kImpulseOfOneKilogram = 9.81 / 60;

template <class Problem>
std::vector<double> solved(const Problem& problem) {
  std::vector<double> impulses(problem.q.size());
  ContactSolver<double> solver(Device::cpu(1), {.tolerance = 1e-8});
  EXPECT_EQ(solver.solve(problem, impulses).status, Status::solved);
  return impulses;
}

double sum_of_normals(const std::vector<double>& impulses) {
  double sum = 0;
  for (std::size_t i = 0; i < impulses.size(); i += 3) sum += impulses[i];
  return sum;
}

/// Of the contact impulses that solve the whole step, in the problem of the contacts alone.
double error_of_whole_solution(const StepProblem& step) {
  const BodyProblem<double> whole = step.view();
  std::vector<double> impulses(whole.impulse_count());
  std::vector<Twist<double>> velocities(whole.bodies.size());
  std::vector<double> joint_changes(10 * whole.articulations.size());  // A gripper's freedoms.
  ContactSolver<double>(Device::cpu(1), {.tolerance = 1e-8, .max_iterations = 5000})
      .solve(whole, impulses, velocities, joint_changes);
  const auto contacts = step.contacts();
  impulses.resize(contacts.q.size());
  return solution_error(contacts.view(), impulses);
}

TEST(StepProblem, BearsTheSameWeightInEveryForm) {
  Scene scene = make_scene("tower", {.size = 3});
  const btConstraintSolver* const solver = scene.world().getConstraintSolver();
  const StepProblem step = StepProblem::capture(scene);
  EXPECT_EQ(scene.world().getConstraintSolver(), solver);

  const auto sparse = step.contacts();
  const auto dense = to_dense(sparse.view());
  const auto sparse_lcp = step.frictionless().contacts();
  const auto dense_lcp = assemble_frictionless(step.view());
  const std::vector<double> normals = solved(dense_lcp.view());
  const double expected = (1 + 2 + 3) * kImpulseOfOneKilogram;
  EXPECT_NEAR(sum_of_normals(solved(sparse.view())), expected, 1e-5);
  EXPECT_NEAR(sum_of_normals(solved(dense.view())), expected, 1e-5);
  EXPECT_NEAR(sum_of_normals(solved(sparse_lcp.view())), expected, 1e-5);
  EXPECT_NEAR(std::accumulate(normals.begin(), normals.end(), 0.0), expected, 1e-5);
  EXPECT_THAT(sparse.mu, ::testing::Each(::testing::DoubleNear(0.5, 1e-6)));
  EXPECT_THAT(sparse_lcp.mu, ::testing::Each(0));
}

TEST(StepProblem, KeepsTheLoadOfAJointOnTheContacts) {
  Scene scene = make_scene("tower", {.size = 1});
  btRigidBody& cube = body_of(scene, 1);
  const btTransform aside(btQuaternion::getIdentity(), {0.25, 2, 0.125});
  btRigidBody& load = scene.add_body(scene.make<btSphereShape>(0.25), 4, aside);
  scene.world().addConstraint(&scene.make<btFixedConstraint>(
      cube, load, cube.getWorldTransform().inverseTimes(aside), btTransform::getIdentity()));

  const StepProblem step = StepProblem::capture(scene);
  EXPECT_EQ(step.view().rows.size(), 6);
  const auto contacts = step.contacts();
  EXPECT_NEAR(sum_of_normals(solved(contacts.view())), 5 * kImpulseOfOneKilogram, 1e-5);
  EXPECT_LT(error_of_whole_solution(step), 1e-6);
}

TEST(StepProblem, CouplesTheContactsOfAMultibody) {
  Scene scene = make_scene("gripper", {.size = 2, .tilt_degrees = 10});
  advance(scene, 20);
  const StepProblem step = StepProblem::capture(scene);
  ASSERT_EQ(step.view().articulations.size(), 2);
  EXPECT_LT(error_of_whole_solution(step), 1e-5);
}

TEST(StepProblem, RefusesAStepThatLeftABodyOut) {
  Scene scene = make_scene("tower", {.size = 2});
  const btConstraintSolver* const solver = scene.world().getConstraintSolver();
  body_of(scene, 1).applyCentralForce({std::numeric_limits<btScalar>::quiet_NaN(), 0, 0});
  EXPECT_THROW(StepProblem::capture(scene), InputError);
  EXPECT_EQ(scene.world().getConstraintSolver(), solver);
}

}  // namespace
}  // namespace stiction::testing
