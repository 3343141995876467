// A large contact solve can be stopped within its passes, and still tells the truth.

#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>

#include "cpu/dense/product.hpp"
#include "deadline.hpp"
#include "policy/placement.hpp"
#include "support/sparse_case.hpp"
#include "support/tower_case.hpp"
#include "support/variants.hpp"

namespace stiction::testing {
namespace {

using ::testing::Each;

class ContactPolls : public ::testing::TestWithParam<Method> {
 protected:
  /// The time runs out at this poll, and so does the overtime.
  ContactSolver<double>& overdue_at(int poll) {
    source = {};
    polls = 0;
    const auto on_poll = [this, poll]() {
      if (source.stop_requested() || ++polls < poll) return;
      source.request_stop();
      solver.settings().time_limit = 0;
      std::this_thread::sleep_for(std::chrono::duration<double>(Overtime::kSeconds));
    };
    solver.settings() = {.tolerance = 1e-14,
                         .time_limit = poll == 1 ? 0 : HUGE_VAL,
                         .stop = source.get_token(),
                         .method = GetParam(),
                         .on_poll = on_poll};
    return solver;
  }

  /// One island, whose passes are just long enough to be broken off.
  BodyCase<double> stack = tower<double>({.boxes = 2100, .nudge = 0.01});
  ContactSolver<double> solver{Device::cpu(1)};
  std::stop_source source;
  int polls = 0;
};

INSTANTIATE_TEST_SUITE_P(, ContactPolls,
                         ::testing::Values(Method::automatic, Method::gradient,
                                           Method::interior_point),
                         method_label);

TEST_P(ContactPolls, AnOverdueSetUpGivesNoImpulsesAndNoError) {
  stack.impulses.assign(stack.problem().impulse_count(), -1);
  const Result result = stack.solve(overdue_at(1));
  EXPECT_EQ(result.status, Status::interrupted);
  EXPECT_EQ(result.error, HUGE_VAL);
  EXPECT_THAT(stack.impulses, Each(0));
  EXPECT_EQ(stack.velocities.back(), stack.bodies.back().velocity);

  solver.settings() = {.max_iterations = 2, .method = GetParam()};
  BodyCase<double> fresh = stack;
  EXPECT_EQ(stack.solve(solver).error,
            fresh.solve(ContactSolver<double>(Device::cpu(1), solver.settings())).error);
  EXPECT_EQ(stack.impulses, fresh.impulses);

  const Answer<double> sparse = answer_of(std::move(overdue_at(1)), assemble(stack.problem()));
  EXPECT_EQ(sparse.result.error, HUGE_VAL);
  EXPECT_THAT(sparse.impulses, Each(0));
}

TEST(FirstRun, IsShortAmongWideLinksWhichChangeNoChoiceOfMethod) {
  policy::Shape shape{.form = policy::Shape::Form::bodies, .rows = 3000, .constraints = 1000};
  const policy::Placement rigid = policy::place(Device::cpu(1), Variant::automatic, shape);
  shape.link_columns = 4'000'000;
  const policy::Placement linked = policy::place(Device::cpu(1), Variant::automatic, shape);
  EXPECT_GT(linked.link_seconds, 100 * rigid.sweep_seconds);
  EXPECT_EQ(linked.sweep_cost, rigid.sweep_cost);
  EXPECT_EQ(linked.gradient_step_cost, rigid.gradient_step_cost);
}

TEST_P(ContactPolls, ALaterStopGivesTheErrorOfItsImpulses) {
  for (const int poll : {12, 20, 200}) {
    BodyCase<double> stopped = stack;
    const Result result = stopped.solve(overdue_at(poll));
    EXPECT_EQ(result.status, Status::interrupted) << poll;
    EXPECT_NEAR(result.error, solution_error(stopped.problem(), stopped.impulses), 1e-9) << poll;
    // The calibration of gradient steps, and the first factorisation, ask far more often.
    EXPECT_TRUE(GetParam() == Method::automatic || poll > 20 || result.iterations == 0) << poll;
  }
}

// The last polls are those of the last check, which follows a factorisation or the iterations.
TEST_P(ContactPolls, ACheckThatIsBrokenOffLeavesTheAnswerOfTheOneBefore) {
  int all = 0;
  solver.settings() = {.max_iterations = 20, .method = GetParam(), .on_poll = [&] { ++all; }};
  const Result whole = BodyCase<double>(stack).solve(solver);
  int broken = 0;
  for (const int early : {1, 2, 4, 6, 9}) {
    BodyCase<double> stopped = stack;
    // Sweeps poll only a few times, by the clock. At the first poll there is no answer yet.
    overdue_at(std::max(all - early, 2)).settings().max_iterations = 20;
    const Result result = stopped.solve(solver);
    broken += result.status == Status::interrupted && result.error > whole.error ? 1 : 0;

    BodyCase<double> checked = stopped;
    const Result again =
        checked.solve(ContactSolver<double>(Device::cpu(1), {.max_iterations = 0}));
    EXPECT_NEAR(result.error, again.error, 1e-9) << early;
    EXPECT_LT(distance(stopped.velocities, checked.velocities), 1e-9) << early;
  }
  EXPECT_GT(broken, 0);
}

TEST(DensePolls, AStopInAnyPassOfALargeMatrixGivesTheErrorOfItsImpulses) {
  constexpr std::size_t kRows = kernels::cpu::kRowsPerLook + 100;
  std::vector<float> matrix(kRows * kRows, 1);
  for (std::size_t row = 0; row < kRows; ++row) matrix[row * kRows + row] = 2;
  std::vector<float> q(kRows);
  for (std::size_t row = 0; row < kRows; ++row) q[row] = -2 + std::sin(static_cast<float>(row));
  for (const Layout layout : {Layout::row_major, Layout::column_major}) {
    const Lcp<float> problem{{matrix.data(), kRows, kRows, layout}, q};
    std::stop_source source;
    int polls = 0;
    const auto on_poll = [&] {
      if (++polls == 20) source.request_stop();
      if (polls == 21) {
        std::this_thread::sleep_for(std::chrono::duration<double>(Overtime::kSeconds));
      }
    };
    std::vector<float> x(kRows);
    const Result result =
        ContactSolver<float>(Device::cpu(1), {.stop = source.get_token(), .on_poll = on_poll})
            .solve(problem, x);
    EXPECT_EQ(result.status, Status::interrupted);
    EXPECT_LT(polls, 25);
    EXPECT_NEAR(result.error, solution_error(problem, x), 1e-9);
  }
}

}  // namespace
}  // namespace stiction::testing
