#include "support/body_case.hpp"
#include "support/capped.hpp"

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;

class CappedMethod : public CappedTest {};

TEST_F(CappedMethod, RefusesAFactorisationPastTheMemoryBeforeAllocatingIt) {
  // A random graph has no small separators, so its factors would be all but full.
  BodyCase<float> maze = tangle<float>({.bodies = 3000, .pairs = 1});
  Noise noise(1);
  for (int pair = 0; pair < 9000; ++pair) {
    const int a = noise.below(2999);
    maze.contacts.push_back({a, (a + 1 + noise.below(2998)) % 2999, {}, {0, 0, 1}, 1});
  }
  const auto solve = [&] {
    return maze.solve(ContactSolver<float>(Device::cpu(1), {.method = Method::newton}));
  };
  EXPECT_THAT(capped_refusal(solve), HasSubstr("the factorisation of an island needs"));
}

}  // namespace
}  // namespace stiction::testing
