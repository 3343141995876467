#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "kernels/allocation_count.hpp"
#include "kernels/backend_test.hpp"
#include "stiction/lcp/contact_matcher.hpp"
#include "stiction/lcp/contact_solver.hpp"

#if STICTION_HAS_CUDA
#include "support/gpu.hpp"
#endif

namespace stiction::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;

using Contacts = std::vector<Contact<double>>;

Contact<double> touch_at(double x, int a = 1, int b = 0) { return {a, b, {x, 0, 0}, {0, 0, 1}, 1}; }

/// Stacks of cubes, with a contact at each lower corner.
struct Stacks {
  Stacks(int count, int height) {
    for (int body = 0; body < count * height; ++body) {
      const auto [stack, level] = std::div(body, height);
      const auto x = static_cast<float>(2 * stack);
      const auto z = static_cast<float>(level);
      bodies.push_back({{1, 1, 1}, {6, 6, 6}, {x, 0, z + 0.5F}, {{0, 0, -0.16F}}});
      for (int corner = 0; corner < 4; ++corner) {
        const Vector3<float> point{x + (corner < 2 ? -0.5F : 0.5F), corner % 2 == 0 ? -0.5F : 0.5F,
                                   z};
        contacts.push_back({body, level == 0 ? kGround : body - 1, point, {0, 0, 1}, 0.5F});
      }
    }
  }

  /// Contact k of the result is contact order[k], a little off.
  [[nodiscard]] std::vector<Contact<float>> shuffled(std::vector<int>& order) const {
    std::mt19937 random(1);
    std::uniform_real_distribution<float> jitter(-1e-3F, 1e-3F);
    order.resize(contacts.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    std::vector<Contact<float>> next;
    for (const int index : order) {
      next.push_back(contacts[index]);
      for (float& coordinate : next.back().point) coordinate += jitter(random);
    }
    return next;
  }

  std::vector<RigidBody<float>> bodies;
  std::vector<Contact<float>> contacts;
};

class MatchContacts : public BackendTest {
 protected:
  static std::vector<int> matches(const Contacts& previous, const Contacts& current) {
    const std::vector<double> before(3 * previous.size(), 1);
    std::vector<double> after(3 * current.size(), -7);
    std::vector<int> found(current.size(), -7);
    ContactMatcher<double>(device(), {.max_distance = 1})
        .match(previous, before, current, after, found);
    for (std::size_t k = 0; k < found.size(); ++k) {
      EXPECT_EQ(after[3 * k] == 0, found[k] == kUnassigned) << k;
    }
    return found;
  }

  static void expect_carried(const Contact<double>& from, const Vector3<double>& impulse,
                             const Contact<double>& to, const Vector3<double>& expected) {
    Vector3<double> found = impulse;
    ContactMatcher<double>(device()).match({&from, 1}, found, {&to, 1}, found);
    EXPECT_THAT(found, Pointwise(DoubleNear(1e-8), expected));
  }
};

INSTANTIATE_TEST_SUITE_P(On, MatchContacts, every_backend(), backend_label);

TEST_P(MatchContacts, SmallSetsAreAssignedAndNotTakenGreedily) {
  EXPECT_THAT(matches({touch_at(0), touch_at(0.5)}, {touch_at(0.4), touch_at(0.9)}),
              ElementsAre(0, 1));
  EXPECT_THAT(matches({touch_at(0)}, {touch_at(0.3), touch_at(0.1), touch_at(0.2)}),
              ElementsAre(kUnassigned, 0, kUnassigned));
  EXPECT_THAT(matches({touch_at(0.3), touch_at(0.1), touch_at(0.2)}, {touch_at(0)}),
              ElementsAre(1));
  EXPECT_THAT(matches(Contacts(3, touch_at(0)), Contacts(3, touch_at(0))), ElementsAre(0, 1, 2));
}

TEST_P(MatchContacts, SmallSetsLeaveFarTurnedForeignAndBadOnesUnmatched) {
  Contact<double> turned = touch_at(0);
  turned.normal = {1, 0, 1};
  for (const Contact<double>& other : {touch_at(1.01), turned, touch_at(0, 2, 0), touch_at(0, 0, 1),
                                       touch_at(0, 1, kGround), touch_at(NAN)}) {
    EXPECT_THAT(matches({touch_at(0)}, {other}), ElementsAre(kUnassigned));
  }
  EXPECT_THAT(matches({}, {touch_at(0)}), ElementsAre(kUnassigned));
  EXPECT_THAT(matches({touch_at(0, 1, 1)}, {touch_at(0, 1, 1)}), ElementsAre(kUnassigned));
  EXPECT_TRUE(matches({touch_at(0)}, {}).empty());
}

TEST_P(MatchContacts, SmallImpulsesKeepTheirDirectionInTheWorld) {
  const Contact<double> plain = touch_at(0);
  expect_carried(plain, {2, 0.3, -0.4}, plain, {2, 0.3, -0.4});

  // The other body gets -z, -x and -y, and its tangents are x and -y.
  Contact<double> swapped = touch_at(0, 0, 1);
  swapped.normal = {0, 0, -3};
  expect_carried(plain, {2, 0.3, -0.4}, swapped, {2, -0.3, -0.4});

  // Across n_z = 0, the default tangents jump from -z and y to z and -y.
  Contact<double> above = plain;
  Contact<double> below = plain;
  above.normal = {1, 0, 1e-10};
  below.normal = {1, 0, -1e-10};
  expect_carried(above, {2, 0.3, -0.4}, below, {2, -0.3, 0.4});

  Contact<double> skewed = plain;
  skewed.tangents = {{{2, 0, 0}, {1, 1, 0}}};
  expect_carried(plain, {2, 0.3, -0.4}, skewed, {2, 0.35, -0.4});
  expect_carried(skewed, {2, 0.35, -0.4}, plain, {2, 0.3, -0.4});
  skewed.tangents = {{{0, 2, 0}, {}}};
  expect_carried(plain, {2, 0.3, -0.4}, skewed, {2, -0.2, 0});
}

TEST_P(MatchContacts, SmallImpulsesEndInTheConeAndFinite) {
  Contact<double> slippery = touch_at(0);
  slippery.mu = 0.125;
  expect_carried(touch_at(0), {2, 0.3, -0.4}, slippery, {2, 0.15, -0.2});
  expect_carried(slippery, {-1, 0, 0}, slippery, {0, 0, 0});
  expect_carried(slippery, {1, NAN, 0}, slippery, {0, 0, 0});
  expect_carried(slippery, {INFINITY, 0, 0}, slippery, {0, 0, 0});
}

TEST_P(MatchContacts, UndoesAShuffleAndSparesSweeps) {
  const Stacks scene(30, 8);
  std::vector<int> order;
  const Vector<Contact<float>> previous(device(), scene.contacts);
  const Vector<Contact<float>> current(device(), scene.shuffled(order));
  const std::vector<float> zeros(3 * order.size());
  Vector<float> before(device(), zeros);
  Vector<float> after(device(), zeros);
  Vector<int> found(device(), order.size());
  std::vector<Twist<float>> velocities(scene.bodies.size());
  ContactSolver<float> solver(device(), {.tolerance = 1e-3, .method = Method::pgs});
  solver.solve({scene.bodies, previous}, before, velocities);
  const Result cold = solver.solve({scene.bodies, current}, after, velocities);

  ContactMatcher<float> matcher(device());
  matcher.match(previous, before, current, after);
  const std::int64_t allocations = allocation_count();
  matcher.match(previous, before, current, after, found);
  EXPECT_EQ(allocation_count(), allocations);
  EXPECT_EQ(found.to_host(), order);

  const Result warm = solver.solve({scene.bodies, current}, after, velocities);
  EXPECT_EQ(warm.status, Status::solved);
  EXPECT_LE(3 * warm.iterations, cold.iterations);
}

TEST(MatchContactsOnCpu, RefusesBadSizesAndLimits) {
  const Contacts two(2, touch_at(0));
  std::vector<double> six(6);
  std::vector<double> five(5);
  std::vector<int> one(1);
  ContactMatcher<double> matcher(Device::cpu());
  EXPECT_THROW(matcher.match(two, five, two, six), InputError);
  EXPECT_THROW(matcher.match(two, six, two, five), InputError);
  EXPECT_THROW(matcher.match(two, six, two, six, one), InputError);
  EXPECT_THROW(ContactMatcher<double>(Device::cpu(), {.max_distance = 0}), InputError);
  EXPECT_THROW(ContactMatcher<double>(Device::cpu(), {.max_angle = NAN}), InputError);
}

#if STICTION_HAS_CUDA
class MatchGraph : public GpuTest {};

TEST_F(MatchGraph, ReplaysOnOtherSmallFrames) {
  const Stacks scene(10, 4);
  const Vector<Contact<float>> previous(device(), scene.contacts);
  Vector<Contact<float>> current(device(), scene.contacts);
  Vector<float> impulses(device(), std::vector<float>(3 * scene.contacts.size(), 1));
  Vector<int> found(device(), scene.contacts.size());
  ContactMatcher<float> matcher(device());
  const auto match = [&] { matcher.match(previous, impulses, current, impulses, found); };
  match();
  capture(match);
  std::vector<int> order;
  current.assign(scene.shuffled(order));
  replay();
  EXPECT_EQ(found.to_host(), order);
}
#endif

}  // namespace
}  // namespace stiction::testing
