// The drop-in at its default settings, against values from mechanics.

#include <algorithm>
#include <numbers>
#include <vector>

#include "scene/solver_test.hpp"

namespace stiction::testing {
namespace {

#ifdef STICTION_SANITIZED
constexpr double kStandingSeconds = 0.5;  // A sweep is a hundred times slower there.
#else
constexpr double kStandingSeconds = 60;
#endif
constexpr double kDegree = std::numbers::pi / 180;
constexpr int kHeadings = 16;

btVector3 heading(int index) {
  const btScalar angle = SIMD_2_PI * static_cast<btScalar>(index) / kHeadings;
  return {std::cos(angle), 0, std::sin(angle)};
}

class SolverPhysics : public SolverTest {
 protected:
  /// The furthest that any body strays from where it began.
  static double sway(const char* name, const SceneOptions& options = {}) {
    Scene scene = make_scene(name, options);
    const BulletDropIn& solver = use_ours(scene);
    std::vector<btVector3> starts(scene.world().getNumCollisionObjects());
    for (int index = 0; index < std::ssize(starts); ++index) {
      starts[index] = position(object(scene, index));
    }
    double furthest = 0;
    for (long step = std::lround(kStandingSeconds / kStep); step > 0; --step) {
      scene.step();
      for (int index = 0; index < std::ssize(starts); ++index) {
        furthest = larger(furthest, position(object(scene, index)).distance(starts[index]));
      }
    }
    EXPECT_EQ(solver.last_step().backend, GetParam());
    return furthest;
  }

  /// The mean speed of a scene's load from 1 to 5 s.
  static double creep(const char* name) {
    Scene scene = make_scene(name);
    use_ours(scene);
    run(scene, 1);
    const btVector3 start = position(object(scene, -1));
    run(scene, 4);
    return position(object(scene, -1)).distance(start) / 4;
  }

  /// The heights of a ball's first bounces, from that of its fall.
  static std::vector<double> bounces(btScalar restitution, btScalar height, int count) {
    Scene scene;
    use_ours(scene);
    add_plane(scene).setRestitution(1);
    btRigidBody& ball = add_ball(scene, {0, height + btScalar{0.5}, 0});
    ball.setRestitution(restitution);
    std::vector<double> heights;
    // The parabola through the steps of Bullet's integrator peaks here.
    const auto peak = [&ball] {
      const double u = ball.getLinearVelocity().y() - kGravity * kStep / 2;
      return position(ball).y() - 0.5 + u * u / (2 * kGravity);
    };
    heights.push_back(peak());
    for (int step = 0; std::ssize(heights) <= count && step < 2000; ++step) {
      const bool rose = ball.getLinearVelocity().y() > 0;
      scene.step();
      if (rose && ball.getLinearVelocity().y() <= 0) heights.push_back(peak());
    }
    EXPECT_EQ(std::ssize(heights), count + 1);
    return heights;
  }
};

INSTANTIATE_TEST_SUITE_P(On, SolverPhysics, every_backend(), backend_label);

TEST_P(SolverPhysics, TowerOfTwentyStands) { EXPECT_LT(sway("tower"), 0.01); }

TEST_P(SolverPhysics, CardHouseStands) { EXPECT_LT(sway("card-house"), 0.002); }

TEST_P(SolverPhysics, HundredKilogramsRestOnOne) { EXPECT_LT(sway("heavy-on-light"), 1e-3); }

TEST_P(SolverPhysics, AThousandKilogramsRestOnOne) {
  EXPECT_LT(sway("heavy-on-light", {.mass_ratio = 1000}), 1e-3);
}

TEST_P(SolverPhysics, PinchHolds) { EXPECT_LT(creep("pinch"), 10e-6); }

TEST_P(SolverPhysics, SlabStaysOneDegreeBelowTheAngleOfFriction) {
  EXPECT_LT(creep("incline"), 1e-6);
}

TEST_P(SolverPhysics, SlabSlidesOneDegreeAboveIt) {
  const double angle = std::atan(kFriction) + kDegree;
  Scene scene = make_scene("incline", {.tilt_degrees = angle / kDegree});
  use_ours(scene);
  const btRigidBody& slab = body_of(scene, -1);
  run(scene, 1);
  const double before = slab.getLinearVelocity().x();
  run(scene, 4);
  const double exact = kGravity * (std::sin(angle) - kFriction * std::cos(angle));
  EXPECT_NEAR((slab.getLinearVelocity().x() - before) / 4, exact, 0.005 * exact);
}

// Each step takes μgh off the speed, and then moves the slab.
TEST_P(SolverPhysics, StoppingDistanceIsTheSameInEveryHeading) {
  constexpr btScalar kSpeed = 5;
  const double exact = kSpeed * kSpeed / (2 * kFriction * kGravity) - kSpeed * kStep / 2;
  std::vector<double> distances;
  for (int index = 0; index < kHeadings; ++index) {
    Scene scene;
    use_ours(scene);
    add_ground(scene);
    btRigidBody& slab = add_box(scene, {0, 0.25, 0});
    run(scene, 0.1);
    slab.setLinearVelocity(heading(index) * kSpeed);
    run(scene, 1.2);
    distances.push_back(position(slab).dot(heading(index)));
    EXPECT_NEAR(distances.back(), exact, 0.005 * exact) << index;
  }
  const auto [least, most] = std::minmax_element(distances.begin(), distances.end());
  EXPECT_LT(*most - *least, 0.005 * exact);
}

TEST_P(SolverPhysics, FastSlabStaysLevelAndFallsOffTheEdge) {
  Scene scene;
  use_ours(scene);
  add_ground(scene).setFriction(0.1);
  btRigidBody& slab = add_box(scene, {10, 0.25, 0});
  run(scene, 0.2);
  slab.setLinearVelocity({10, 0, 0});
  for (int step = 0; step < 50; ++step) {
    scene.step();
    ASSERT_LT(slab.getAngularVelocity().length(), 1e-3) << step;
  }
  run(scene, 0.7);
  EXPECT_LT(slab.getLinearVelocity().y(), -0.4 * kGravity);
}

// A torque μ m g slows a rolling ball at 5 μ g / 7 r.
TEST_P(SolverPhysics, BallWithRollingFrictionGoesStraight) {
  constexpr btScalar kRolling = 0.02;
  constexpr btScalar kRadius = 0.5;
  for (int index = 0; index < kHeadings; ++index) {
    Scene scene;
    use_ours(scene);
    add_plane(scene).setFriction(1);
    btRigidBody& ball = add_ball(scene, {0, kRadius, 0}, kRadius);
    ball.setRollingFriction(kRolling);
    ball.setLinearVelocity(heading(index) * 2);
    ball.setAngularVelocity(btVector3(0, 1, 0).cross(ball.getLinearVelocity()) / kRadius);
    run(scene, 1);
    EXPECT_NEAR(position(ball).cross(heading(index)).y(), 0, 1e-4) << index;
    const double loss = 5 * kRolling * kGravity / (7 * kRadius);
    EXPECT_NEAR(ball.getLinearVelocity().length(), 2 - loss, 0.01 * loss) << index;
  }
}

TEST_P(SolverPhysics, RestingImpulsesSumToTheWeight) {
  Scene scene = make_scene("pyramid", {.size = 3});
  use_ours(scene);
  run(scene, 1);
  double sum = 0;
  for_each_point(scene, [&](const btPersistentManifold& manifold, const btManifoldPoint& point) {
    const bool on_ground =
        manifold.getBody0()->isStaticObject() || manifold.getBody1()->isStaticObject();
    if (on_ground) sum += point.getAppliedImpulse();
  });
  const double weight = 14 * kGravity * kStep;
  EXPECT_NEAR(sum, weight, 0.001 * weight);
}

TEST_P(SolverPhysics, SlidingBallRollsOnAtFiveSevenths) {
  Scene scene;
  use_ours(scene);
  add_plane(scene);
  btRigidBody& ball = add_ball(scene, {0, 0.5, 0});
  ball.setLinearVelocity(heading(1) * 7);
  run(scene, 1);
  EXPECT_NEAR(ball.getLinearVelocity().dot(heading(1)), 5, 0.005);
  EXPECT_NEAR(ball.getAngularVelocity().length(), 10, 0.01);
}

TEST_P(SolverPhysics, BounceHeightFollowsTheSquareOfRestitution) {
  for (const btScalar e : std::initializer_list<btScalar>{0.5, 0.8, 0.95}) {
    for (const btScalar height : std::initializer_list<btScalar>{1.0, 2.0, 2.07}) {
      const std::vector<double> heights = bounces(e, height, 2);
      for (std::size_t k = 1; k < heights.size(); ++k) {
        EXPECT_NEAR(heights[k] / heights[k - 1], e * e, 0.005) << e << " from " << height;
      }
    }
  }
}

TEST_P(SolverPhysics, ElasticBounceNeverGrows) {
  const std::vector<double> heights = bounces(1, 1.3, 12);
  for (const double height : heights) EXPECT_NEAR(height, heights[0], 1e-4);
}

// Half the response is twice the mass.
TEST_P(SolverPhysics, LinearFactorActsOnce) {
  Scene scene;
  use_ours(scene);
  scene.world().setGravity({0, 0, 0});
  btRigidBody& heavy = add_ball(scene, {-1, 0, 0});
  btRigidBody& light = add_ball(scene, {0, 0, 0});
  heavy.setLinearFactor({0.5, 0.5, 0.5});
  heavy.setLinearVelocity({1, 0, 0});
  run(scene, 0.5);
  EXPECT_NEAR(heavy.getLinearVelocity().x(), 2.0 / 3, 1e-4);
  EXPECT_NEAR(light.getLinearVelocity().x(), 2.0 / 3, 1e-4);
}

// Bullet would push the slab out by split impulses from 4 cm on.
TEST_P(SolverPhysics, SoftContactsObeyHookesLawAtAnyDepth) {
  constexpr btScalar kStiffness = 25;
  Scene scene;
  use_ours(scene);
  add_ground(scene);
  btRigidBody& slab = add_box(scene, {0, 0.25, 0});
  slab.setContactStiffnessAndDamping(kStiffness, 5);
  run(scene, 3);
  EXPECT_NEAR(0.25 - position(slab).y(), kGravity / (4 * kStiffness), 1e-4);
}

// A torque μ m g slows a ball's spin at 5 μ g / 2 r². Bullet needs rolling friction for that, and
// caps the normal impulse at 1.
TEST_P(SolverPhysics, SpinningFrictionActsAloneAndAtAnyMass) {
  Scene scene;
  use_ours(scene);
  add_plane(scene).setFriction(1);
  btRigidBody& ball = add(scene, scene.make<btSphereShape>(1), 1000, {0, 1, 0});
  ball.setSpinningFriction(0.1);
  ball.setAngularVelocity({0, 5, 0});
  run(scene, 1);
  EXPECT_NEAR(ball.getAngularVelocity().y(), 5 - 2.5 * 0.1 * kGravity, 0.005);
}

TEST_P(SolverPhysics, RollingFrictionHoldsABallUpToItsAngleInAnyHeading) {
  for (const btScalar share : std::initializer_list<btScalar>{0.95, 1.05}) {
    Scene scene;
    use_ours(scene);
    scene.world().setGravity((heading(2) * share * btScalar{0.1} - btVector3(0, 1, 0)) * kGravity);
    add_plane(scene).setFriction(1);
    btRigidBody& ball = add_ball(scene, {0, 0.5, 0});
    ball.setRollingFriction(0.05);
    run(scene, 1);
    const double exact = std::max(5.0 / 7 * kGravity * 0.1 * (share - 1), 0.0);
    EXPECT_NEAR(ball.getLinearVelocity().length(), exact, 5e-4);
  }
}

TEST_P(SolverPhysics, ChainHoldsAHundredTimesItsLinks) { EXPECT_LT(sway("chain"), 1e-3); }

}  // namespace
}  // namespace stiction::testing
