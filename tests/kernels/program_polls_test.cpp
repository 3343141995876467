// The stages of a program or a fit look at the deadline within each pass over its matrix.

#include <gtest/gtest.h>

#include <chrono>
#include <cmath>
#include <thread>
#include <utility>
#include <vector>

#include "fit/certificate.hpp"
#include "fit/separation.hpp"
#include "lp/scaling.hpp"
#include "program/certificate.hpp"
#include "program/input.hpp"

namespace stiction::programs {
namespace {

class ProgramPolls : public ::testing::Test {
 protected:
  static constexpr std::size_t kRows = 500;
  static constexpr std::size_t kColumns = 1200;
  /// A Poller asks about this often in one pass over the entries.
  static constexpr int kPollsPerPass = 9;

  void SetUp() override {
    for (std::size_t k = 0; k < kRows * kColumns; ++k) {
      indices.push_back(static_cast<int>(k % kColumns));
      values.push_back(std::sin(k + 1));
      if (k % kColumns == kColumns - 1) starts.push_back(static_cast<int>(k + 1));
    }
    const std::span bounds = std::span(ones).first(kRows);
    program = input.check<double>(
        {.linear = {ones, {kRows, kColumns, starts, indices, values}, bounds, bounds}}, deadline);
    polls = 0;
  }

  std::vector<int> starts{0}, indices;
  std::vector<double> values, ones = std::vector<double>(kColumns, 1);
  int polls = 0;
  Settings settings{.on_poll = [this] { ++polls; }};
  Stopwatch stopwatch;
  Deadline deadline{settings, stopwatch};
  ProgramInput input{Device::cpu(1)};
  GivenProgram program;
};

TEST_F(ProgramPolls, ReachIntoPresolveAndScaling) {
  lp::Presolve presolve;
  presolve.reduce(program, deadline);
  EXPECT_GE(std::exchange(polls, 0), kPollsPerPass);
  lp::Scaling().fit(program, presolve, deadline);
  EXPECT_GE(polls, 7 * kPollsPerPass);
}

TEST_F(ProgramPolls, ReachIntoCopiesAndTransposes) {
  kernels::cpu::Poller poller(deadline);
  const Matrix copy = copy_of(program.matrix, poller);
  EXPECT_GE(std::exchange(polls, 0), kPollsPerPass);
  EXPECT_EQ(copy.transposed(poller).transposed(poller).values, values);
  EXPECT_GE(polls, 4 * kPollsPerPass);

  settings.time_limit = 0;
  polls = 0;
  EXPECT_EQ(copy.transposed(poller).entries(), 0);
  EXPECT_EQ(copy_of(program, poller).matrix.entries(), 0);
  EXPECT_EQ(polls, 1);
}

TEST_F(ProgramPolls, ReachIntoTheCheckOfARay) {
  RayCheck check(program, Ray::infeasibility);
  check.reset(deadline);
  const std::span ray = std::span(ones).first(kRows);
  EXPECT_TRUE(std::isfinite(check.error(ray)));
  settings.time_limit = 0;
  EXPECT_EQ(check.error(ray), kInfinity);
}

TEST_F(ProgramPolls, ReachIntoTheCopyAndTheChecksOfAFit) {
  const NormFit<double> fit{{values.data(), kRows, kColumns, Layout::row_major},
                            std::span(ones).first(kRows)};
  Values x(kColumns);
  const fits::Samples samples =
      fits::checked_samples<double>(fit, x, Device::cpu(1), deadline).value_or(fits::Samples());
  EXPECT_GE(polls, kPollsPerPass);
  const Values slopes(kRows);
  EXPECT_EQ(fits::check_norm_fit(samples, 2, x, slopes).error, 1);

  settings.time_limit = 0;
  while (!samples.overtime.has_passed()) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_EQ(fits::check_norm_fit(samples, 2, x, slopes).error, kInfinity);
  EXPECT_EQ(fits::check_logistic_fit(samples, x).error, kInfinity);
}

TEST_F(ProgramPolls, ACheckThatIsBrokenOffShowsNoSeparation) {
  constexpr std::size_t kSamples = 200'000;
  fits::Samples samples{Values(kSamples, 1), Values(kSamples), Values(kSamples, 1),
                        Values(kSamples, 1), Values(1)};
  samples.overtime = Overtime(deadline);
  const fits::Separation separation(samples, deadline);
  EXPECT_TRUE(separation.is_shown_by({1}));

  samples.matrix.back() = -1;
  settings.time_limit = 0;
  while (!samples.overtime.has_passed()) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_FALSE(separation.is_shown_by({1}));
}

}  // namespace
}  // namespace stiction::programs
