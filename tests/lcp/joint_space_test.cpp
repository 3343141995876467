// Problems in joint space, against the dense friction problem with the same W and q.

#include <gmock/gmock.h>

#include <Eigen/Dense>
#include <chrono>
#include <random>
#include <stop_token>
#include <thread>
#include <vector>

#include "stiction/lcp/certificate.hpp"
#include "stiction/lcp/contact_solver.hpp"

namespace stiction::testing {
namespace {

/// Contacts on one mechanism, of which some approach.
template <class T>
struct JointCase {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  using Column = Eigen::Matrix<T, Eigen::Dynamic, 1>;

  JointCase(int freedoms, int contacts) : mu(contacts, T(0.6)), impulses(3 * contacts) {
    std::mt19937 random(freedoms);
    const auto draw = [&] { return static_cast<T>(std::normal_distribution<>()(random)); };
    const Matrix root = Matrix::NullaryExpr(freedoms, freedoms, draw);
    mass = root.lazyProduct(root.transpose()) + freedoms * Matrix::Identity(freedoms, freedoms);
    jacobian = Matrix::NullaryExpr(3 * contacts, freedoms, draw);
    velocity = Column::NullaryExpr(freedoms, draw);
    after = Column::Zero(freedoms);
  }

  [[nodiscard]] JointSpaceProblem<T> problem() const {
    return {.mass = mass, .jacobian = jacobian, .velocity = velocity, .mu = mu};
  }

  [[nodiscard]] double dense_error(ErrorMeasure measure = ErrorMeasure::scaled) const {
    const Eigen::MatrixXd j = jacobian.template cast<double>();
    const Eigen::MatrixXd m = mass.template cast<double>();
    const Eigen::MatrixXd w = j * m.llt().solve(j.transpose());
    const Eigen::VectorXd q = j * velocity.template cast<double>();
    const std::vector<double> wide_mu(mu.begin(), mu.end());
    const std::vector<double> x(impulses.begin(), impulses.end());
    return solution_error(FrictionProblem<double>{w, q, wide_mu}, x, measure);
  }

  Matrix mass;
  Matrix jacobian;
  Column velocity;
  Column after;
  std::vector<T> mu;
  std::vector<T> impulses;
};

TEST(JointSpace, EveryMethodAgreesWithTheDenseCheckAtSizesAroundThePadding) {
  for (const Method method : {Method::automatic, Method::pgs, Method::gradient, Method::newton,
                              Method::interior_point, Method::admm}) {
    ContactSolver<double> solver(Device::cpu(1), {.tolerance = 1e-9, .method = method});
    for (const int freedoms : {17, 7, 8, 9, 100}) {
      SCOPED_TRACE(::testing::Message() << to_string(method) << ' ' << freedoms);
      JointCase<double> given(freedoms, freedoms / 4 + 1);
      ASSERT_EQ(solver.solve(given.problem(), given.impulses, given.after).status, Status::solved);
      EXPECT_LE(given.dense_error(), 1e-9);
      const Eigen::Map<const Eigen::VectorXd> x(given.impulses.data(), given.jacobian.rows());
      EXPECT_LT(
          (given.mass * (given.after - given.velocity) - given.jacobian.transpose() * x).norm(),
          1e-10);
    }
  }
}

TEST(JointSpace, SolvesInFloatAndByThePlainMeasure) {
  JointCase<float> single(12, 5);
  ContactSolver<float> in_float(Device::cpu(1), {.tolerance = 1e-5});
  EXPECT_EQ(in_float.solve(single.problem(), single.impulses, {}).status, Status::solved);
  EXPECT_LE(single.dense_error(), 1e-5);

  JointCase<double> wide(12, 5);
  ContactSolver<double> plain(Device::cpu(1), {.error_measure = ErrorMeasure::plain});
  const Result result = plain.solve(wide.problem(), wide.impulses, {});
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_NEAR(result.error, wide.dense_error(ErrorMeasure::plain), 1e-12);
}

TEST(JointSpace, LimitsEndASolveWithItsTrueError) {
  std::stop_source stop;
  stop.request_stop();
  const std::vector<std::pair<Settings, Status>> cases{
      {{.max_iterations = 1}, Status::iteration_limit},
      {{.stop = stop.get_token()}, Status::interrupted},
      {{.tolerance = 0, .max_iterations = 3}, Status::unchecked}};
  for (const auto& [settings, status] : cases) {
    JointCase<double> given(20, 8);
    const Result result =
        ContactSolver<double>(Device::cpu(1), settings).solve(given.problem(), given.impulses, {});
    EXPECT_EQ(result.status, status);
    EXPECT_LE(result.iterations, settings.max_iterations);
    EXPECT_NEAR(result.error, given.dense_error(), 1e-12);
  }
}

TEST(JointSpace, PanelsOfALargeMassMatrixSkipZerosAndNameABadPivot) {
  ContactSolver<double> solver(Device::cpu(1), {.tolerance = 1e-9});
  for (const int freedoms : {97, 128, 171}) {
    JointCase<double> given(freedoms, 9);
    // Two limbs meet only at the first freedom.
    given.mass.block(1, 70, 69, freedoms - 70).setZero();
    given.mass.block(70, 1, freedoms - 70, 69).setZero();
    given.mass.diagonal() *= 3;
    ASSERT_EQ(solver.solve(given.problem(), given.impulses, {}).status, Status::solved);
    EXPECT_LE(given.dense_error(), 1e-9);
    given.mass(96, 96) = -1;
    EXPECT_THAT([&] { solver.solve(given.problem(), given.impulses, {}); },
                ::testing::ThrowsMessage<InputError>(::testing::HasSubstr("at row 96")));
  }
}

TEST(JointSpace, ALongChainOfBodiesWithDiagonalInertiaStaysSparse) {
  constexpr int kBodies = 8000;
  std::mt19937 random(1);
  const auto draw = [&] { return std::normal_distribution<>()(random); };
  const std::vector<int> sizes(kBodies, 6);
  std::vector<double> mass(36 * kBodies);
  std::vector<double> velocity(6 * kBodies);
  for (int j = 0; j < 6 * kBodies; ++j) mass[36 * (j / 6) + 7 * (j % 6)] = 1;
  std::ranges::generate(velocity, draw);
  std::vector<int> starts{0};
  std::vector<int> columns;
  for (int row = 0; row < 3 * (kBodies - 1); ++row) {
    for (int j = 0; j < 12; ++j) columns.push_back(6 * (row / 3) + j);
    starts.push_back(static_cast<int>(columns.size()));
  }
  std::vector<double> values(columns.size());
  std::ranges::generate(values, draw);
  const std::vector<double> mu(kBodies - 1, 0.3);
  std::vector<double> impulses(3 * mu.size());
  const JointSpaceProblem<double> problem{
      .block_sizes = sizes,
      .mass_blocks = mass,
      .sparse_jacobian = {impulses.size(), velocity.size(), starts, columns, values},
      .velocity = velocity,
      .mu = mu};
  EXPECT_EQ(ContactSolver<double>(Device::cpu(1)).solve(problem, impulses, {}).status,
            Status::solved);
}

TEST(JointSpace, AnOverdueSetUpGivesNoImpulsesAndNoError) {
  JointCase<double> given(200, 20);
  given.impulses.assign(60, 7);
  // This outlasts the overtime that a set-up gets.
  const auto wait = [] { std::this_thread::sleep_for(std::chrono::milliseconds(250)); };
  ContactSolver<double> solver(Device::cpu(1), {.time_limit = 0, .on_poll = wait});
  const Result result = solver.solve(given.problem(), given.impulses, given.after);
  EXPECT_EQ(result.status, Status::time_limit);
  EXPECT_EQ(result.error, HUGE_VAL);
  EXPECT_THAT(given.impulses, ::testing::Each(0));
  EXPECT_EQ(given.after, given.velocity);
  EXPECT_THROW(solver.solve(given.problem(), {given.impulses.data(), 59}, {}), InputError);

  solver.settings() = {};
  EXPECT_EQ(solver.solve(given.problem(), given.impulses, {}).status, Status::solved);
}

TEST(JointSpace, AStopAtAnyPollTellsTheTruthAndSpoilsNoLaterSolve) {
  for (const auto& [freedoms, method] :
       {std::pair{90, Method::automatic}, {90, Method::interior_point}, {130, Method::pgs}}) {
    const JointCase<double> start(freedoms, 40);
    JointCase<double> whole = start;
    int polls = 0;
    const Settings settings{.max_iterations = 20, .method = method, .on_poll = [&] { ++polls; }};
    ContactSolver<double> solver(Device::cpu(1), settings);
    solver.solve(whole.problem(), whole.impulses, {});
    for (int last = polls, poll = 1; poll < last; poll += 1 + poll / 8) {
      SCOPED_TRACE(::testing::Message() << to_string(method) << ' ' << poll);
      std::stop_source source;
      int left = poll;
      solver.settings().stop = source.get_token();
      solver.settings().on_poll = [&] {
        if (--left == 0) source.request_stop();
      };
      JointCase<double> given = start;
      const Result result = solver.solve(given.problem(), given.impulses, {});
      EXPECT_TRUE(result.status == Status::interrupted || 2 * poll > last);
      // A busy machine may use up the overtime.
      if (std::isfinite(result.error)) {
        EXPECT_NEAR(result.error, given.dense_error(), 1e-10);
      }

      solver.settings() = settings;
      given = start;
      solver.solve(given.problem(), given.impulses, {});
      EXPECT_EQ(given.impulses, whole.impulses);
    }
  }
}

TEST(JointSpace, TakesBlocksAndCompressedColumnsWhoseEntriesAddUp) {
  // Masses of 1 and 3 meet on a line, and a second row is zero but for rounding.
  const std::vector<int> sizes{1, 1};
  const std::vector<double> masses{1, 3};
  const std::vector<int> starts{0, 3, 4};
  const std::vector<int> rows{0, 1, 0, 0};
  const std::vector<double> values{-0.5, 1e-17, -0.5, 1};
  const std::vector<double> velocity{4, 0};
  const std::vector<double> lower{0, -HUGE_VAL};
  const std::vector<double> upper{HUGE_VAL, HUGE_VAL};
  std::vector<double> impulses{0, 5};
  std::vector<double> after(2);
  const Result result =
      ContactSolver<double>(Device::cpu(1))
          .solve({.block_sizes = sizes,
                  .mass_blocks = masses,
                  .sparse_jacobian = {2, 2, starts, rows, values, Layout::column_major},
                  .velocity = velocity,
                  .lower = lower,
                  .upper = upper},
                 impulses, after);
  EXPECT_EQ(result.status, Status::solved);
  EXPECT_THAT(impulses, ::testing::ElementsAre(::testing::DoubleNear(3, 1e-5), 0));
  EXPECT_THAT(after, ::testing::Each(::testing::DoubleNear(1, 1e-5)));
}

TEST(JointSpace, BadInputIsNamedAndLeavesTheImpulses) {
  JointCase<double> given(6, 2);
  given.impulses.assign(6, 7);
  ContactSolver<double> solver(Device::cpu(1));
  const auto refuses = [&](const JointSpaceProblem<double>& problem, const char* words) {
    EXPECT_THAT([&] { solver.solve(problem, given.impulses, given.after); },
                ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(words)));
    EXPECT_THAT(given.impulses, ::testing::Each(7));
  };
  const std::vector<int> starts{0, 1, 1, 1, 1, 1, 1};
  const std::vector<int> six{6};
  const std::vector<double> one{1};
  JointSpaceProblem<double> problem = given.problem();
  problem.sparse_jacobian = {6, 6, starts, six, one};
  refuses(problem, "jacobian or sparse_jacobian, but not both");
  problem.jacobian = {};
  refuses(problem, "sparse_jacobian.indices[0] is 6");
  problem = given.problem();
  problem.mass = {};
  refuses(problem, "mass is 0 by 0, but the problem needs 6 by 6");
  problem.block_sizes = six;
  problem.mass_blocks = one;
  refuses(problem, "mass_blocks has 1 entries");
  problem = given.problem();
  problem.velocity = {given.velocity.data(), 6, Memory::device};
  refuses(problem, "velocity is in device memory");
  given.mass(2, 2) = -1;
  refuses(given.problem(), "not positive definite, at row 2");
  given.mass(2, 2) = 1e150;
  refuses(given.problem(), "on its diagonal, which is too far from 1");
  given.jacobian *= 1e-167;
  refuses(given.problem(), "the largest entry of J is");
  given.velocity[1] = 1e150;
  refuses(given.problem(), "velocity[1] is 1e+150, which is too far from 1");
}

}  // namespace
}  // namespace stiction::testing
