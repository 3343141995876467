// Articulations: wide blocks of velocities, which contacts and rows reach through links.

#include <gmock/gmock.h>

#include "support/hard_case.hpp"

namespace stiction::testing {
namespace {

template <class T>
BodyCase<T> articulated(const Tangle& shape) {
  BodyCase<T> problem = tangle<T>(shape);
  articulate(problem, {0, 3});
  articulate(problem, {5, 2});
  return problem;
}

class BodyLinks : public VariantTest {};

TEST_P(BodyLinks, FreeBodiesMoveAlikeAsArticulations) {
  // The second has more constraint groups at one articulation than there are colours.
  for (const Tangle& shape :
       {Tangle{.rows = true}, Tangle{.bodies = 80, .pairs = 70, .hub = true}}) {
    const auto expected = reference_velocities(tangle<double>(shape));
    in_both_precisions([&]<class T>(T) {
      BodyCase<T> problem = articulated<T>(shape);
      EXPECT_EQ(problem.solve(solver<T>({.tolerance = kReachable<T>})).status, Status::solved);
      EXPECT_LE(solution_error(problem.problem(), problem.impulses), kReachable<T>);
      EXPECT_LT(distance(expected, problem.velocities), 50 * kReachable<T>);
    });
  }
}

// A joint of inertia 2 closes two jaws, at 1 and 3 m/s for each rad/s.
BodyCase<double> jaws() {
  return {.bodies = {{.velocity = {{-1}}}, {.velocity = {{3}}}},
          .contacts = {{.a = 0, .b = 1, .normal = {1, 0, 0}}},
          .articulations = {{.links = {0, 2}, .freedoms = {0, 1}}},
          .columns = {{{{-1}}, {{-0.5}}}, {{{3}}, {{1.5}}}},
          .joint_changes = {0}};
}

TEST_P(BodyLinks, JawsThatMeetStopTheirJointInOneSweep) {
  BodyCase<double> problem = jaws();
  problem.solve(solver<double>({.tolerance = 0, .max_iterations = 1}));
  EXPECT_DOUBLE_EQ(problem.impulses[0], 2.0 / 4);
  EXPECT_DOUBLE_EQ(problem.joint_changes[0], -1);
  EXPECT_NEAR(problem.velocities[1].linear[0], 0, 1e-15);
}

TEST_P(BodyLinks, AJawAndABallShareTheirMomentum) {
  BodyCase<double> problem = jaws();
  problem.bodies.push_back(ball<double>({1, 0, 0}, {}));
  problem.contacts[0].a = 2;
  EXPECT_EQ(problem.solve(solver<double>({.tolerance = 1e-12})).status, Status::solved);
  // The jaw has the mass 2/3².
  constexpr double kCommon = 3 * (2.0 / 9) / (2.0 / 9 + 1);
  EXPECT_NEAR(problem.velocities[2].linear[0], kCommon, 1e-12);
  EXPECT_NEAR(1 + problem.joint_changes[0], kCommon / 3, 1e-12);
}

TEST_P(BodyLinks, BadOnesAreNamed) {
  using Case = BodyCase<double>;
  const auto expect = [](const char* message, void (*spoil)(Case&)) {
    Case problem = articulated<double>({});
    spoil(problem);
    EXPECT_THAT([&] { problem.solve(solver<double>()); },
                ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(message)));
  };
  expect("articulations[1]", [](Case& c) { c.articulations[1].links.first = 2; });
  expect("articulations[1]", [](Case& c) { c.articulations[1].links.count = 1 << 30; });
  expect("articulations[1]", [](Case& c) { c.articulations[1].freedoms.first = 17; });
  expect("articulations[0]", [](Case& c) { c.articulations[0].first_column = -1; });
  expect("articulations[1]", [](Case& c) { c.columns.pop_back(); });
  expect("0 joint_changes", [](Case& c) { c.joint_changes.clear(); });
  expect("bodies[5] is a link, so", [](Case& c) { c.bodies[5].inverse_mass[0] = 1; });
  expect("bodies[6] is a link, whose", [](Case& c) { c.columns.back().jacobian.linear[0] = NAN; });
  expect("bodies[0] is a link, whose", [](Case& c) { c.columns[0].response.linear[0] = -99; });
}

INSTANTIATE_TEST_SUITE_P(, BodyLinks, every_body_variant(), variant_label);

class BodyLinksInBatch : public VariantTest {};

TEST_P(BodyLinksInBatch, EachWorldHasItsOwn) {
  BodyCase<double> batch;
  for (unsigned seed = 0; seed < 5; ++seed) {
    batch.add_world(seed == 2 ? tangle<double>({.seed = seed})
                              : articulated<double>({.seed = seed}));
  }
  batch.articulations[batch.worlds[1].articulations.first].freedoms.count = 31;
  const std::vector<Result> results = batch.enqueue(solver<double>({.tolerance = 1e-11}), device());
  EXPECT_EQ(results[1].status, Status::invalid_input);
  for (const unsigned seed : {0, 2, 3, 4}) {
    EXPECT_EQ(results[seed].status, Status::solved);
    EXPECT_LT(distance(reference_velocities(tangle<double>({.seed = seed})), batch.velocities,
                       batch.worlds[seed].bodies.first),
              1e-9);
  }
  BodyCase<double> last = articulated<double>({.seed = 4});
  last.solve(solver<double>({.tolerance = 1e-11}));
  EXPECT_NEAR(batch.joint_changes.back(), last.joint_changes.back(), 1e-9);
}

INSTANTIATE_TEST_SUITE_P(, BodyLinksInBatch, every_batch_variant(), variant_label);

}  // namespace
}  // namespace stiction::testing
