// The block-sparse form, and its assembly from bodies.

#include <gmock/gmock.h>

#include <functional>

#include "support/body_case.hpp"
#include "support/refusal.hpp"
#include "support/sparse_case.hpp"

namespace stiction::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// The velocities that some impulses give the bodies.
std::vector<Twist<double>> velocities_after(BodyCase<double> bodies, std::vector<double> impulses) {
  bodies.impulses = std::move(impulses);
  bodies.solve(ContactSolver<double>(Device::cpu(), {.tolerance = 0, .max_iterations = 0}));
  return bodies.velocities;
}

class Sparse : public VariantTest {
 protected:
  static void expect_reference_answer(const Pattern& pattern) {
    const std::vector<double> expected = reference_impulses(random_sparse<double>(pattern));
    in_both_precisions([&]<class T>(T) {
      const auto problem = random_sparse<T>(pattern);
      const auto [result, impulses] = answer_of(solver<T>({.tolerance = kReachable<T>}), problem);
      EXPECT_EQ(result.status, Status::solved);
      EXPECT_EQ(result.variant, GetParam());
      EXPECT_NEAR(result.error, solution_error(problem.view(), impulses), 1e-14);
      EXPECT_LT(distance(expected, impulses), 100 * kReachable<T>);
    });
  }
};

TEST_P(Sparse, SolvesASmallUnsymmetricPattern) { expect_reference_answer({}); }

TEST_P(Sparse, SolvesALargeUnsymmetricPattern) { expect_reference_answer({.contacts = 8000}); }

TEST_P(Sparse, SolvesWithHundredsOfColours) {
  expect_reference_answer({.contacts = 500, .clique = 300});
}

TEST_P(Sparse, SolvesWithARowThatReadsEveryContact) {
  expect_reference_answer({.contacts = 1500, .scattered = 1, .long_row = true});
}

TEST_P(Sparse, ReachesTheVelocitiesOfTheBodyAndDenseForms) {
  const BodyCase<double> bodies = tangle<double>({});
  const auto sparse = assemble(bodies.problem());
  const auto expected = reference_velocities(bodies);
  const auto impulses = answer_of(solver<double>({.tolerance = 1e-12}), sparse).impulses;
  EXPECT_LT(distance(expected, velocities_after(bodies, impulses)), 1e-10);
  const auto dense = reference_impulses(to_dense(sparse.view()));
  EXPECT_LT(distance(expected, velocities_after(bodies, dense)), 1e-10);
}

TEST_P(Sparse, TakesAMissingDiagonalAsZeroAndIgnoresSpareBlocks) {
  SparseFrictionArrays<double> problem{.row_starts = {0, 0, 1},
                                       .columns = {1, -7},
                                       .values = {2, 0, 0, 0, 2, 0, 0, 0, 2},
                                       .q = {1, 0, 0, -4, 8, 0},
                                       .mu = {1, 0.5}};
  problem.values.resize(18, kNaN);
  std::vector<double> x{5, 1, 1, 0, 0, 0};
  EXPECT_EQ(solver<double>().solve(problem.view(), x).status, Status::solved);
  EXPECT_LT(distance(x, std::vector<double>{0, 0, 0, 2, -1, 0}), 1e-14);
}

TEST_P(Sparse, SolvesNoContacts) {
  EXPECT_EQ(solver<float>().solve(SparseFrictionProblem<float>{}, {}).status, Status::solved);
  const Result swept = solver<float>({.tolerance = 0, .max_iterations = 2})
                           .solve(SparseFrictionProblem<float>{}, {});
  EXPECT_EQ(swept.status, Status::unchecked);
  EXPECT_EQ(swept.iterations, 2);
}

TEST_P(Sparse, QueuesTheSweepsThatSolveMakes) {
  const auto problem = random_sparse<float>({});
  const Settings three{.tolerance = 0, .max_iterations = 3};
  const auto [solved, expected] = answer_of(solver<float>(three), problem);
  std::vector<float> x(problem.q.size());
  std::vector<Result> results(1);
  auto queued = solver<float>(three);
  queued.enqueue(problem.view(), x, results);
  device().synchronize();
  EXPECT_EQ(x, expected);
  EXPECT_EQ(results[0].error, solved.error);
  EXPECT_EQ(results[0].iterations, 3);
}

TEST_P(Sparse, NamesWhatIsBadAndLeavesTheImpulses) {
  using Arrays = SparseFrictionArrays<double>;
  const std::vector<std::pair<const char*, std::function<void(Arrays&)>>> spoilers{
      {"row_starts[0] is 1", [](Arrays& p) { p.row_starts[0] = 1; }},
      {"row_starts[2] is -9", [](Arrays& p) { p.row_starts[2] = -9; }},
      {"row_starts[3] is 10", [](Arrays& p) { p.row_starts[3] = 10; }},
      {"row_starts has 3 entries", [](Arrays& p) { p.row_starts.pop_back(); }},
      {"columns[3] is -1, but the columns of row 1", [](Arrays& p) { p.columns[3] = -1; }},
      {"columns[4] is 0", [](Arrays& p) { p.columns[4] = 0; }},
      {"columns[8] is 2000000000", [](Arrays& p) { p.columns[8] = 2'000'000'000; }},
      {"values[47], in block (1, 2), is nan", [](Arrays& p) { p.values[47] = kNaN; }},
      {"values has 80 entries", [](Arrays& p) { p.values.pop_back(); }},
      {"q[7] is nan", [](Arrays& p) { p.q[7] = kNaN; }},
      {"mu[1] is -1", [](Arrays& p) { p.mu[1] = -1; }}};
  const Arrays good = random_sparse<double>({.contacts = 3, .clique = 3});
  auto one = solver<double>();
  std::vector<double> x(9, 1);
  for (const auto& [message, spoil] : spoilers) {
    Arrays bad = good;
    spoil(bad);
    EXPECT_THAT(refusal_of([&] { one.solve(bad.view(), x); }), HasSubstr(message));
    EXPECT_EQ(x, std::vector<double>(9, 1));
  }
  EXPECT_EQ(one.solve(good.view(), x).status, Status::solved);
  x[4] = kNaN;
  EXPECT_THAT(refusal_of([&] { one.solve(good.view(), x); }), HasSubstr("impulses[4] is nan"));
}

INSTANTIATE_TEST_SUITE_P(, Sparse, every_body_variant(), variant_label);

TEST(SparseReference, SweepsAndJudgesAsTheDenseReferenceDoes) {
  const auto sparse = random_sparse<double>({});
  const auto dense = to_dense(sparse.view());
  for (const ErrorMeasure measure : {ErrorMeasure::scaled, ErrorMeasure::plain}) {
    const Settings three{.tolerance = 0,
                         .max_iterations = 3,
                         .relaxation = 1.3,
                         .error_measure = measure,
                         .variant = Variant::reference};
    const auto ours = answer_of(ContactSolver<double>(Device::cpu(), three), sparse);
    const auto theirs = answer_of(ContactSolver<double>(Device::cpu(), three), dense);
    EXPECT_LT(distance(ours.impulses, theirs.impulses), 1e-14);
    EXPECT_NEAR(ours.result.error, theirs.result.error, 1e-14);
  }
}

TEST(SparseThreads, ChangeNoBit) {
  // One block beside the diagonal leaves most pairs of strips tied in one direction only.
  for (const Pattern& pattern :
       {Pattern{.contacts = 50'000, .scattered = 1}, Pattern{.contacts = 700, .clique = 280}}) {
    const auto problem = random_sparse<float>(pattern);
    const auto with = [&](int threads) {
      return answer_of(ContactSolver<float>(Device::cpu(threads), {.tolerance = 1e-2}), problem);
    };
    const auto [result, expected] = with(1);
    for (const int threads : {2, 5}) {
      const Answer<float> answer = with(threads);
      EXPECT_EQ(answer.impulses, expected);
      EXPECT_EQ(answer.result.error, result.error);
    }
  }
}

TEST(Assembly, KeepsTheErrorOfAnyImpulsesWithinAWorldsSlices) {
  BodyCase<double> alone = tangle<double>({.seed = 3});
  alone.contacts.push_back({11, kGround, {}, {0, 0, 1}, 1, {5, 0, 0}});  // moves nothing
  BodyCase<double> offset = tangle<double>({.rows = true});
  offset.add_world(alone);
  const auto sparse = assemble(offset.problem());
  std::vector<double> x = Noise(1).vector<double>(sparse.q.size());
  std::fill_n(x.rbegin(), 3, 0);
  EXPECT_NEAR(solution_error(sparse.view(), x), solution_error(alone.problem(), x), 1e-13);
}

TEST(Assembly, CouplesTheLinksOfAnArticulation) {
  BodyCase<double> problem = tangle<double>({.pairs = 40});
  problem.articulations = {{{1, 4}, {0, 5}, 0}, {{6, 2}, {5, 2}, 20}};
  problem.joint_changes.resize(7);
  for (const int link : {1, 2, 3, 4, 6, 7}) {
    problem.bodies[link].inverse_mass = {};
    problem.bodies[link].inverse_inertia = {};
  }
  Noise noise(1);
  for (int column = 0; column < 24; ++column) {
    const double a = noise();
    const Vector3<double> b{noise(), noise(), noise()};
    problem.columns.push_back({{{a, 0, 2}, b}, {{a / 2, 0, 1}, {b[0] / 2, b[1] / 2, b[2] / 2}}});
  }
  const auto sparse = assemble(problem.problem());
  const std::vector<double> x = noise.vector<double>(sparse.q.size());
  EXPECT_NEAR(solution_error(sparse.view(), x), solution_error(problem.problem(), x), 1e-12);
}

TEST(Assembly, CouplesNoContactsThroughAStaticBody) {
  const BodyCase<float> shelf{.bodies = {{}, ball<float>({}, {}), ball<float>({}, {})},
                              .contacts = {{1, 0, {}, {0, 0, 1}}, {2, 0, {}, {0, 0, 1}}}};
  EXPECT_THAT(assemble(shelf.problem()).columns, ElementsAre(0, 1));
}

TEST(Assembly, MakesABoxedLcpOfJointsAndFrictionlessContacts) {
  BodyCase<double> bodies = tangle<double>({.rows = true});
  for (Contact<double>& contact : bodies.contacts) contact.mu = 0;
  std::vector<double> impulses;
  for (const double z : reference_impulses(assemble_frictionless(bodies.problem()))) {
    impulses.push_back(z);
    if (impulses.size() < 3 * bodies.contacts.size()) impulses.insert(impulses.end(), 2, 0);
  }
  EXPECT_LT(distance(reference_velocities(bodies), velocities_after(bodies, impulses)), 1e-10);
}

TEST(Assembly, RefusesWhatHasNoSparseForm) {
  const auto refusal = [](const BodyCase<float>& bodies) {
    return refusal_of([&] { return assemble(bodies.problem()); });
  };
  EXPECT_THAT(refusal(tangle<float>({.rows = true})),
              HasSubstr("assemble_frictionless takes both"));
  BodyCase<float> tray{.bodies = {ball<float>({}, {})}};
  tray.contacts.assign(33'000, {0, kGround, {}, {0, 0, 1}});
  EXPECT_THAT(refusal(tray), HasSubstr("blocks, past the limit"));
  tray.contacts[5].b = 1;
  EXPECT_THAT(refusal(tray), HasSubstr("contacts[5] joins bodies 0 and 1"));
}

}  // namespace
}  // namespace stiction::testing
