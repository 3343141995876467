// A row that is zero but for rounding counts as zero. Small units and light bodies do not.

#include "kernels/backend_test.hpp"
#include "support/sparse_case.hpp"
#include "support/tower_case.hpp"

namespace stiction::testing {
namespace {

template <class T>
constexpr T kNoise = std::numeric_limits<T>::epsilon() / 16;

/// A body that two rows stop, and a third row of a planar joint, whose terms are all rounding.
template <class T>
BodyCase<T> planar_joint(T kilogram, T target) {
  const T light = 1 / kilogram;
  return {.bodies = {{{light, light, light}, {light, light, light}, {}, {{1, -2, 0}, {0, 0, 3}}}},
          .rows = {{.a = 0, .jacobian_a = {.linear = {1, 0, 0}}},
                   {.a = 0, .jacobian_a = {.linear = {0, 1, 0}}},
                   {.a = 0, .jacobian_a = {.angular = {0, 0, kNoise<T>}}, .target = target}}};
}

template <class T>
void expect_free_to_turn(ContactSolver<T> solver) {
  for (const T kilogram : {T(1), T(1e-9), T(1e9)}) {
    for (const T target : {T(0), 50 * kNoise<T>, -kNoise<T>}) {
      SCOPED_TRACE(::testing::Message() << kilogram << " kg, target " << target);
      BodyCase<T> joint = planar_joint(kilogram, target);
      EXPECT_EQ(joint.solve(solver).status, Status::solved);
      EXPECT_EQ(joint.impulses[2], 0);
      EXPECT_LT(distance(std::vector<Twist<T>>{{{}, {0, 0, 3}}}, joint.velocities), 1e-4);
    }
  }
}

template <class T>
void expect_no_impulse_in_a_matrix(ContactSolver<T> solver) {
  constexpr T kFree = std::numeric_limits<T>::infinity();
  constexpr T kLargest = std::numeric_limits<float>::max();
  for (const auto& [unit, bound] :
       {std::pair<T, T>{1, kFree}, {1e-9, kFree}, {1e9, kFree}, {1, 1e18}, {1, kLargest}}) {
    SCOPED_TRACE(::testing::Message() << unit << " within " << bound);
    const T noise = kNoise<T> * unit;
    const DenseCase<T> problem{
        .matrix = {2 * unit, unit, noise, unit, 2 * unit, 0, noise, 0, noise * kNoise<T>},
        .q = {-3, -3, 50 * kNoise<T>},
        .lower = {-bound, -bound, -bound},
        .upper = {bound, bound, bound}};
    std::vector<T> x;
    EXPECT_EQ(problem.solve(solver, x).status, Status::solved);
    EXPECT_LT(distance(std::vector<T>{1 / unit, 1 / unit, 0}, x) * unit, 1e-4);

    DenseCase<T> at_rest = problem;
    at_rest.q = {0, 0, kNoise<T>};
    x.clear();
    EXPECT_EQ(at_rest.solve(solver, x).status, Status::solved);
    EXPECT_EQ(x, std::vector<T>(3));
  }
}

template <class T>
void expect_a_heavy_body_to_count(ContactSolver<T> solver) {
  for (const T unit : {T(1), T(1e-12)}) {
    const DenseCase<T> problem{.matrix = {unit, 0, 0, unit * T(1e-9)}, .q = {-unit, -unit}};
    std::vector<T> x;
    EXPECT_EQ(problem.solve(solver, x).status, Status::solved);
    EXPECT_NEAR(x[0], 1, 1e-4);
    EXPECT_NEAR(x[1], 1e9, 1e5);
  }
}

constexpr double kUsual = 1e-5;

class DenseZeroRow : public VariantTest {};
INSTANTIATE_TEST_SUITE_P(, DenseZeroRow, every_variant(), variant_label);

TEST_P(DenseZeroRow, TakesNoImpulse) {
  in_both_precisions(
      []<class T>(T) { expect_no_impulse_in_a_matrix(solver<T>({.tolerance = kUsual})); });
}

TEST_P(DenseZeroRow, IsNotThatOfAHeavyBody) {
  in_both_precisions(
      []<class T>(T) { expect_a_heavy_body_to_count(solver<T>({.tolerance = kUsual})); });
}

class BodyZeroRow : public VariantTest {};
INSTANTIATE_TEST_SUITE_P(, BodyZeroRow, every_body_variant(), variant_label);

TEST_P(BodyZeroRow, TakesNoImpulse) {
  in_both_precisions([]<class T>(T) {
    expect_free_to_turn(solver<T>({.tolerance = kUsual}));
    BodyCase<T> joint = planar_joint<T>(1, 50 * kNoise<T>);
    joint.solve(solver<T>({.tolerance = 0, .max_iterations = 10}));
    EXPECT_EQ(joint.impulses[2], 0);
  });
}

TEST_P(BodyZeroRow, IsNotThatOfAHeavyBody) {
  in_both_precisions([]<class T>(T) {
    for (const T kilogram : {T(1e-9), T(1e9)}) {
      BodyCase<T> world = planar_joint<T>(1, 0);
      world.add_beside(planar_joint<T>(kilogram, 0));
      EXPECT_EQ(world.solve(solver<T>({.tolerance = kUsual})).status, Status::solved);
      EXPECT_NEAR(world.impulses[1], 2, 1e-4);
      EXPECT_NEAR(world.impulses[4] / kilogram, 2, 1e-4);
    }
  });
}

TEST_P(BodyZeroRow, IsNotThatOfASmallOrALargeBody) {
  for (const float size : {1e-6F, 1e7F}) {
    const float turn = 6 / (size * size);
    BodyCase<float> weld{.bodies = {{{1, 1, 1}, {turn, turn, turn}, {}, {{1, 0, 0}, {0, 1, 0}}}},
                         .rows = {{.a = 0, .jacobian_a = {{1, 0, 0}}},
                                  {.a = 0, .jacobian_a = {{0, 1, 0}, {0, 0, size}}},
                                  {.a = 0, .jacobian_a = {.angular = {0, 1, 0}}}}};
    EXPECT_EQ(weld.solve(solver<float>({.tolerance = kUsual})).status, Status::solved);
    EXPECT_LT(distance(std::vector<Twist<float>>(1), weld.velocities), 1e-4) << size;
  }
}

TEST_P(BodyZeroRow, MayBeTheOnlyRowOfItsBody) {
  BodyCase<double> world = planar_joint<double>(1, 0);
  BodyCase<double> lone = planar_joint<double>(1, 100 * kNoise<double>);
  lone.rows = {lone.rows.back()};
  world.add_beside(lone);
  EXPECT_EQ(world.solve(solver<double>()).status, Status::solved);
  EXPECT_EQ(world.impulses.back(), 0);
}

class MethodZeroRow : public BackendTest {};
INSTANTIATE_TEST_SUITE_P(On, MethodZeroRow, every_backend(), backend_label);

TEST_P(MethodZeroRow, TakesNoImpulseUnlessItsBodyIsHeavy) {
  using enum Method;
  for (const Method method : {automatic, gradient, admm, newton}) {
    SCOPED_TRACE(to_string(method));
    in_both_precisions([&]<class T>(T) {
      const Settings settings{.tolerance = kUsual, .method = method};
      expect_free_to_turn(ContactSolver<T>(device(), settings));
      expect_no_impulse_in_a_matrix(ContactSolver<T>(device(), settings));
      expect_a_heavy_body_to_count(ContactSolver<T>(device(), settings));
    });
  }
}

}  // namespace
}  // namespace stiction::testing
