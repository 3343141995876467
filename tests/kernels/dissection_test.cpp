// The ordering by METIS, and that it leaves the rest of the program alone.

#include <gtest/gtest.h>

#include <cstdlib>
#include <future>
#include <numeric>

#include "cpu/factor/ordering.hpp"
#include "cpu/factor/supernodes.hpp"
#include "kernels/block_matrix.hpp"

namespace stiction::kernels::cpu::factor {
namespace {

std::vector<int> dissected(const BlockMatrix& matrix, const Interruption& interruption = never) {
  Poller poller(interruption);
  return nested_dissection_order(matrix.graph(), poller).value_or(std::vector<int>());
}

class Dissection : public ::testing::Test {
 protected:
  void SetUp() override {
    if (dissected(grid(2, 1, 1, 1)).empty()) GTEST_SKIP() << "this build has no METIS";
  }
};

TEST_F(Dissection, ListsEveryNodeOnce) {
  std::vector<BlockMatrix> matrices{star(500, 6), {std::vector(300, 1), {}}};
  for (int seed = 0; seed < 40; ++seed) matrices.push_back(random_pattern(seed));
  for (const BlockMatrix& matrix : matrices) {
    std::vector<int> nodes(matrix.widths.size());
    std::iota(nodes.begin(), nodes.end(), 0);
    std::vector<int> order = dissected(matrix);
    std::ranges::sort(order);
    EXPECT_EQ(order, nodes);
  }
}

TEST_F(Dissection, SavesAThirdOfTheWorkOnALargeSolid) {
  for (const BlockMatrix& solid : {grid(20, 20, 20, 6), grid(19, 22, 25, 6)}) {
    Poller poller(never);
    const Supernodes by_degree = supernodes_in_order(
        solid.graph(), minimum_degree_order(solid.graph(), poller), factoring_cost, poller);
    EXPECT_LT(find_supernodes(solid.graph(), poller).cost, by_degree.cost * 2 / 3);
  }
}

TEST_F(Dissection, IsTheSameOnThreadsThatRunAtOnce) {
  const BlockMatrix matrix = grid(12, 11, 10, 6);
  const std::vector<int> alone = dissected(matrix);
  std::array<std::future<std::vector<int>>, 4> orders;
  for (auto& order : orders) {
    order = std::async(std::launch::async, [&] { return dissected(matrix); });
  }
  for (auto& order : orders) EXPECT_EQ(order.get(), alone);
}

// NOLINTBEGIN(cert-*,concurrency-mt-unsafe,*-random-generator-seed,misc-predictable-rand)
TEST_F(Dissection, LeavesTheProgramsRandomNumbersAsTheyWere) {
  std::srand(7);
  const std::array expected{std::rand(), std::rand()};
  std::srand(7);
  const int first = std::rand();
  dissected(grid(8, 8, 8, 6));
  EXPECT_EQ((std::array{first, std::rand()}), expected);
}
// NOLINTEND(cert-*,concurrency-mt-unsafe,*-random-generator-seed,misc-predictable-rand)

TEST_F(Dissection, StopsAtAnyPoll) {
  const BlockMatrix solid = grid(13, 13, 13, 6);
  const Countdown counter;
  SparseFactors factors;
  ASSERT_EQ(factors.analyse(solid.graph(), counter), Outcome::done);
  for (int poll = 1; poll <= counter.polls(); poll += 1 + counter.polls() / 20) {
    EXPECT_EQ(SparseFactors().analyse(solid.graph(), Countdown(poll)), Outcome::interrupted);
  }
}

}  // namespace
}  // namespace stiction::kernels::cpu::factor
