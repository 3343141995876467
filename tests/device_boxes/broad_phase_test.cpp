#include <algorithm>
#include <limits>
#include <utility>

#include "device_boxes/fixture.hpp"

namespace device_boxes::testing {
namespace {

class BroadPhase : public BackendTest {
 protected:
  /// Sizes span a factor of 100, some bodies are fast, and some have no mass.
  static std::vector<Body> cloud(int count, Vec3 centre) {
    Random random;
    std::vector<Body> bodies;
    const float reach = 0.25F * std::cbrt(static_cast<float>(count));
    for (int i = 0; i < count; ++i) {
      const float size = i % 50 == 7 ? 2 : random.between(0.02F, 0.3F);
      Body& body = bodies.emplace_back(random.body(size, centre + random.within(reach)));
      body.velocity = random.within(i % 10 == 3 ? 100 : 3);
      body.angular_velocity = random.within(10);
      if (i % 7 == 0) body.mass = 0;
    }
    return bodies;
  }

  static void expect_pairs_of_brute_force(const std::vector<Body>& bodies) {
    const WorldSettings settings;
    std::vector<Proxy> proxies;
    std::vector<std::pair<int, int>> expected;
    for (int a = 0; a < std::ssize(bodies); ++a) {
      const Proxy own = proxy_of(bodies[a], settings.gravity, settings.step_seconds);
      if (own.has_mass && own.bounds.lower.y <= 0) expected.emplace_back(a, stiction::kGround);
      for (int b = 0; b < a; ++b) {
        const bool can_move = own.has_mass || proxies[b].has_mass;
        if (can_move && overlap(own.bounds, proxies[b].bounds)) expected.emplace_back(a, b);
      }
      proxies.push_back(own);
    }

    const Detected detected = detect(device(), bodies);
    ASSERT_GT(expected.size(), bodies.size() / 2);
    ASSERT_EQ(detected.pairs.size(), expected.size());
    std::vector<std::pair<int, int>> found;
    found.reserve(expected.size());
    for (const Pair& pair : detected.pairs) found.emplace_back(pair.a, pair.b);
    std::ranges::sort(found);
    EXPECT_EQ(found, expected);
  }
};

TEST_P(BroadPhase, SmallCloudHasThePairsOfBruteForce) {
  expect_pairs_of_brute_force(cloud(40, {}));
}

TEST_P(BroadPhase, FindsThePairsOfBruteForceAnywhere) {
  // The last is beyond the outermost cells of the finer levels.
  for (const Vec3 centre : {Vec3{}, Vec3{-200, 5, 130}, Vec3{1e5, 0, -1e5}}) {
    expect_pairs_of_brute_force(cloud(1500, centre));
  }
}

TEST_P(BroadPhase, SmallBodiesMeetOneThatFitsNoCell) {
  std::vector<Body> bodies = cloud(40, {700, 3, 0});
  bodies[20] = make_box({1000, 3, 1000}, 0, {});
  expect_pairs_of_brute_force(bodies);
}

TEST_P(BroadPhase, SmallCloudSurvivesBodiesThatAreNotFinite) {
  std::vector<Body> bodies = cloud(20, {});
  bodies[3].position.x = std::numeric_limits<float>::quiet_NaN();
  bodies[4].position.y = std::numeric_limits<float>::infinity();
  bodies[5].velocity.z = -std::numeric_limits<float>::infinity();
  bodies[6].orientation.w = std::numeric_limits<float>::quiet_NaN();
  EXPECT_FALSE(detect(device(), bodies).contacts.empty());
}

INSTANTIATE_TEST_SUITE_P(, BroadPhase, every_backend(), backend_label);

}  // namespace
}  // namespace device_boxes::testing
