// Structures whose limits are known in closed form.

#include <random>

#include "stability/yard.hpp"

namespace stiction::testing {
namespace {

using ::testing::ElementsAre;
using Kind = BodyMotion::Kind;

TEST(Masonry, ABlockSlidesAtTheAngleOfFriction) {
  for (const btScalar friction : {btScalar{0}, btScalar{0.1}, btScalar{0.5}, btScalar{1.5}}) {
    Yard yard{friction};
    yard.ground();
    yard.box({1, 0.2, 1}, at({0, 0.1, 0}, {0, 1, 0}, 10));
    EXPECT_NEAR(yard.margin(), atan_degrees(friction), kMarginError);
    EXPECT_NEAR(yard.margin(btVector3(3, 7, 1)), atan_degrees(friction), kMarginError);
  }
}

TEST(Masonry, ABlockTipsOverItsNearestEdgeWhateverItsHeading) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 5; ++trial) {
    const btTransform pose = at({3, 1, -2}, {0, 1, 0}, static_cast<btScalar>(random() % 360));
    Yard yard{2};
    yard.ground();
    yard.box({0.8, 2, 0.5}, pose);
    const TiltMargin margin = yard.judge().margin.value_or(TiltMargin{});
    EXPECT_NEAR(margin.degrees, atan_degrees(0.5 / 2), kMarginError);
    EXPECT_NEAR(std::abs(margin.towards.dot(pose.getBasis().getColumn(2))), 1, 1e-3);
    ASSERT_THAT(bodies_in(margin.motions), ElementsAre(1));
    EXPECT_EQ(margin.motions[0].kind, Kind::turns);
    EXPECT_GT(margin.motions[0].linear.dot(margin.towards), 0);
    EXPECT_NEAR(yard.margin(pose.getBasis().getColumn(0)), atan_degrees(0.8 / 2), kMarginError);
  }
}

TEST(Masonry, ASlopeUsesUpPartOfTheMargin) {
  const auto on_slope = [](btScalar degrees) {
    const btTransform slope = at({0, 0, 0}, {1, 0, 2}, degrees);
    Yard yard;
    yard.box({10, 1, 10}, slope * at({0, -0.5, 0}), 0);
    yard.box({1, 0.2, 1}, slope * at({0, 0.1, 0}));
    return yard;
  };
  EXPECT_NEAR(on_slope(20).margin(), atan_degrees(0.5) - 20, kMarginError);
  EXPECT_NEAR(on_slope(26.5).margin(), atan_degrees(0.5) - 26.5, kMarginError);
  // Across the slope, tan² of the friction angle is shared out between the two tilts.
  const double slope = 26 * std::numbers::pi / 180;
  const double across = std::cos(slope) * std::sqrt(0.25 - std::pow(std::tan(slope), 2));
  EXPECT_NEAR(on_slope(26).margin(btVector3(1, 0, 2)), atan_degrees(across), 10 * kMarginError);
  const Stability steep = on_slope(26.6).judge();
  EXPECT_EQ(steep.verdict, Verdict::falls);
  ASSERT_THAT(bodies_in(steep.motions), ElementsAre(1));
  EXPECT_EQ(steep.motions[0].kind, Kind::slides);
}

// The k-th block from the top may jut out by 1/2k of its length.
TEST(Masonry, AHarmonicOverhangStandsUpToItsLimit) {
  const auto overhang = [](btScalar share) {
    constexpr int kBlocks = 10;
    Yard yard;
    yard.box({1, 1, 1}, at({0, -0.5, 0}), 0);
    btVector3 centre(0, -0.05, 0);
    for (int k = kBlocks; k > 0; --k) {
      centre += btVector3(share / static_cast<btScalar>(2 * k), 0.1, 0);
      yard.box({1, 0.1, 0.5}, at(centre));
    }
    return yard;
  };
  EXPECT_EQ(overhang(0.999).verdict(), Verdict::stands);
  EXPECT_EQ(overhang(1.001).verdict(), Verdict::falls);
}

/// Stones of even density on a mid radius of 1, which are hulls without faces, as users make them.
Yard arch_of(btScalar thickness) {
  constexpr int kStones = 36;
  const btScalar half = SIMD_HALF_PI / kStones;
  const btScalar a = 1 - thickness / 2;
  const btScalar b = 1 + thickness / 2;
  const btScalar centroid = btCos(half) * 2 * (a * a + a * b + b * b) / (3 * (a + b));
  Yard yard{1};
  yard.ground();
  auto& stone = yard.scene.make<btConvexHullShape>();
  stone.setMargin(0.001);
  for (int corner = 0; corner < 8; ++corner) {
    const btScalar radius = (corner & 1) != 0 ? a : b;
    stone.addPoint({radius * btSin((corner & 2) != 0 ? half : -half),
                    radius * btCos(half) - centroid,
                    (corner & 4) != 0 ? btScalar{0.2} : btScalar{-0.2}});
  }
  for (int i = 0; i < kStones; ++i) {
    const btScalar angle = btDegrees(half * static_cast<btScalar>(2 * i + 1)) - 90;
    yard.add(stone, at({0, 0, 0}, {0, 0, 1}, angle) * at({0, centroid, 0}));
  }
  return yard;
}

TEST(Masonry, ASemicircularArchNeedsItsLeastThickness) {
  EXPECT_EQ(arch_of(0.108).verdict(), Verdict::stands);
  EXPECT_EQ(arch_of(0.107).verdict(), Verdict::falls);
}

TEST(Masonry, ALadderNeedsFrictionAtItsFoot) {
  // Against a smooth wall, a thin ladder at α from the vertical needs μ = tan α / 2.
  const auto ladder = [](btScalar friction) {
    Yard yard{friction};
    yard.ground();
    yard.box({1, 10, 10}, at({-0.5, 5, 0}), 0).setFriction(0);
    const btScalar half_span = SIMDSQRT12 * btScalar{2.001};
    yard.box({0.002, 4, 0.5}, at({half_span, half_span, 0}, {0, 0, 1}, 45));
    return yard.verdict();
  };
  EXPECT_EQ(ladder(0.503), Verdict::stands);
  EXPECT_EQ(ladder(0.497), Verdict::falls);
}

TEST(Masonry, OnlyWhatOverhangsMoves) {
  Yard yard;
  yard.ground();
  yard.box({1, 1, 1}, at({0, 0.5, 0}), 10);
  yard.box({1, 1, 1}, at({0, 1.5, 0}), 10);
  yard.box({1, 1, 1}, at({0.7, 2.5, 0}));
  yard.box({1, 1, 1}, at({5, 3, 0}));
  const Stability stability = yard.judge();
  EXPECT_EQ(stability.verdict, Verdict::falls);
  EXPECT_FALSE(stability.margin);
  ASSERT_THAT(bodies_in(stability.motions), ElementsAre(3, 4));
  // About the edge, α = m g d / (I + m r²).
  EXPECT_EQ(stability.motions[0].kind, Kind::turns);
  EXPECT_NEAR(stability.motions[0].angular.z(), -9.81 * 0.2 / (1.0 / 6 + 0.29), 1e-2);
  EXPECT_EQ(stability.motions[1].kind, Kind::drops);
  EXPECT_NEAR(stability.motions[1].linear.y(), -9.81, 1e-4);
}

TEST(Masonry, TheForcesAreEvenAndCarryTheWeight) {
  Yard yard;
  yard.ground();
  yard.box({1, 1, 1}, at({0, 0.5, 0}), 3);
  yard.box({1, 1, 1}, at({0, 1.5, 0}), 1);
  const Stability stability = yard.judge();
  ASSERT_EQ(stability.contact_forces.size(), 8);
  for (const ContactForce& contact : stability.contact_forces) {
    EXPECT_EQ(contact.body_b, contact.body_a - 1);
    const btVector3 share(0, contact.body_b == 0 ? 9.81 : 9.81 / 4, 0);
    EXPECT_LT(contact.force.distance(share), 1e-2);
  }
}

TEST(Masonry, ALightBodyCountsBesideAHeavyOne) {
  for (const btScalar ratio : {btScalar{1e-6}, btScalar{1e3}, btScalar{1e6}}) {
    Yard yard{2};
    yard.ground();
    yard.box({1, 1, 1}, at({0, 0.5, 0}));
    yard.box({1, 1, 1}, at({0, 1.5, 0}), ratio);
    const double height = (0.5 + 1.5 * ratio) / (1 + ratio);
    EXPECT_NEAR(yard.margin(), atan_degrees(0.5 / height), kMarginError) << ratio;
    yard.box({0.2, 0.2, 0.2}, at({0.51, 2.1, 0}), std::min(ratio, btScalar{1}) / 100);
    EXPECT_THAT(bodies_in(yard.judge().motions), ElementsAre(3)) << ratio;
  }
}

TEST(Masonry, TheMarginHasNoUnits) {
  for (const btScalar size : {btScalar{1e-3}, btScalar{1e3}}) {
    Yard yard;
    yard.scene.world().setGravity({0, 0, -981 * size});
    yard.add(yard.scene.make<btStaticPlaneShape>(btVector3(0, 0, 1), size), at({0, 0, 0}), 0);
    yard.box(size * btVector3(1, 2, 4), at({0, 0, 3 * size}), size * size * size);
    EXPECT_NEAR(yard.margin(), atan_degrees(0.25), kMarginError);
  }
}

TEST(Masonry, ARandomStackFallsJustPastItsMarginAndNowhereSooner) {
  std::mt19937 random(2);
  const auto between = [&](btScalar low, btScalar high) {
    return low + (high - low) * static_cast<btScalar>(random() % 1000) / 1000;
  };
  for (int trial = 0; trial < 4; ++trial) {
    Yard yard{between(0.3, 1)};
    yard.ground();
    for (const btScalar y : {btScalar{0.25}, btScalar{0.75}, btScalar{1.25}}) {
      yard.box({between(0.7, 1.5), 0.5, between(0.7, 1.5)},
               at({between(-0.1, 0.1), y, between(-0.1, 0.1)}, {0, 1, 0}, between(0, 90)),
               between(1, 10));
    }
    const TiltMargin margin = yard.judge().margin.value_or(TiltMargin{});
    const auto tilted = [&](const btVector3& towards, double degrees) {
      const btScalar angle = btRadians(static_cast<btScalar>(degrees));
      yard.scene.world().setGravity(btSin(angle) * towards - btVector3(0, btCos(angle), 0));
      return yard.verdict();
    };
    EXPECT_EQ(tilted(margin.towards, margin.degrees + 0.05), Verdict::falls) << trial;
    EXPECT_EQ(tilted(margin.towards, margin.degrees - 0.05), Verdict::stands) << trial;
    for (int k = 0; k < 8; ++k) {
      const btVector3 towards = margin.towards.rotate({0, 1, 0}, between(0, SIMD_2_PI));
      EXPECT_EQ(tilted(towards, 0.97 * margin.degrees), Verdict::stands) << trial;
    }
  }
}

TEST(Masonry, BothMethodsAgree) {
  const Yard yard{.scene = make_scene("tower", {.size = 3})};
  // With so many contacts, thin pyramids do most of the search.
  const Yard wall{.scene = make_scene("wall", {.size = 6})};
  for (const Method method : {Method::pdhg, Method::interior_point}) {
    EXPECT_NEAR(yard.judge({.method = method}).margin.value_or(TiltMargin{}).degrees,
                atan_degrees(1.0 / 3), kMarginError);
    EXPECT_NEAR(
        wall.judge({.find_forces = false, .method = method}).margin.value_or(TiltMargin{}).degrees,
        atan_degrees(1.0 / 6), 0.1);
  }
}

}  // namespace
}  // namespace stiction::testing
