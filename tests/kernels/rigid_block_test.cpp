#include "cpu/rigid_block.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/instruction_sets.hpp"

namespace stiction::testing {
namespace {

TEST(RigidBlock, AgreesWithPlainSumsOnEveryInstructionSet) {
  constexpr int kContacts = 3;
  double angle = 0;
  const auto next = [&] { return std::sin(std::pow(++angle, 2)); };
  std::vector<kernels::math::Block> gains(kContacts);
  for (kernels::math::Block& g : gains) {
    g = {{{next(), 0, 0}, {next(), next(), next()}, {next(), next(), next()}}};
  }
  std::vector<double> rows(std::size_t{36} * kContacts);
  std::ranges::generate(rows, next);
  // The numbers beside the block must stay as they are.
  std::vector<double> before(40);
  std::ranges::generate(before, next);
  std::vector<double> expected = before;
  for (int term = 0; term < kContacts * 9; ++term) {
    const double* left = rows.data() + term / 9 * 36 + term / 3 % 3 * 6;
    const double* right = rows.data() + term / 9 * 36 + 18 + term % 3 * 6;
    for (int k = 0; k < 36; ++k) {
      expected[1 + k] += left[k / 6] * gains[term / 9][term / 3 % 3][term % 3] * right[k % 6];
    }
  }
  on_every_instruction_set([&] {
    std::vector<double> found = before;
    kernels::cpu::add_rigid_block(gains, rows.data(), rows.data() + 18, 36, found.data() + 1);
    for (std::size_t k = 0; k < found.size(); ++k) EXPECT_NEAR(found[k], expected[k], 1e-14) << k;
  });
}

}  // namespace
}  // namespace stiction::testing
