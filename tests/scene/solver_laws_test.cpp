// The four laws of a time step, on seeded variations of every built-in scene.

#include <random>
#include <set>
#include <utility>

#include "scene/observe.hpp"
#include "scene/solver_test.hpp"

namespace stiction::testing {
namespace {

#ifdef NDEBUG
constexpr int kRungs = 5;
#else
constexpr int kRungs = 1;  // Sanitized steps are slow.
#endif
constexpr int kSteps = 90;

struct Variation {
  SceneOptions options;
  btScalar scale = 1;
  btScalar step = kStep;
};

/// A joint's frames do not scale, so a jointed scene gets the gravity that makes it move alike.
/// Returns the length that a metre has become.
btScalar enlarge(Scene& scene, btScalar scale) {
  btDiscreteDynamicsWorld& world = scene.world();
  if (world.getNumConstraints() > 0 || scene.articulated_world() != nullptr) {
    world.setGravity(world.getGravity() / std::max<btScalar>(scale, 1));
    return 1;
  }
  std::set<btCollisionShape*> scaled;
  for (int index = 0; index < world.getNumCollisionObjects(); ++index) {
    btRigidBody& body = body_of(scene, index);
    btCollisionShape* shape = body.getCollisionShape();
    if (scaled.insert(shape).second) {
      const btScalar margin = shape->getMargin();
      shape->setLocalScaling(shape->getLocalScaling() * scale);
      shape->setMargin(margin * scale);
      auto* hull = dynamic_cast<btPolyhedralConvexShape*>(shape);
      if (hull != nullptr && hull->getConvexPolyhedron() != nullptr) {
        hull->initializePolyhedralFeatures();
      }
    }
    body.setMassProps(body.getMass(), body.getLocalInertia() * scale * scale);
    body.setCenterOfMassTransform(btTransform(body.getOrientation(), position(body) * scale));
    body.setLinearVelocity(body.getLinearVelocity() * std::sqrt(scale));
    body.setAngularVelocity(body.getAngularVelocity() / std::sqrt(scale));
    world.updateSingleAabb(&body);
  }
  return scale;
}

class SolverLaws : public SolverTest {
 protected:
  struct Outcome {
    double gain = 0;    ///< Of energy, as a height in the scene's own metres.
    double jump = 0;    ///< The same, within one step.
    double travel = 0;  ///< Of any body, in the same.
  };

  /// Also checks that each step has an answer, and keeps to its budget.
  Outcome simulate(std::string_view name, const Variation& variation) {
    Scene scene = make_scene(name, variation.options);
    const btScalar metre = enlarge(scene, variation.scale);
    const int count = scene.world().getNumCollisionObjects();
    if (btRigidBody* load = btRigidBody::upcast(&object(scene, -1))) {
      std::uniform_real_distribution<btScalar> nudge(-1e-3, 1e-3);
      const btVector3 velocity{nudge(random_), 0, nudge(random_)};
      load->setLinearVelocity(load->getLinearVelocity() + velocity * std::sqrt(metre));
    }
    std::vector<btVector3> starts(count);
    for (int index = 0; index < count; ++index) starts[index] = position(object(scene, index));
    const BulletDropIn& solver = use_ours(scene);
    const double first = energy_as_height(scene);
    double last = first;
    Outcome outcome;
    for (int step = 0; step < kSteps; ++step) {
      scene.step(variation.step);
      const StepReport& report = solver.last_step();
      EXPECT_THAT(report.status, ::testing::AnyOf(Status::solved, Status::iteration_limit));
      int constraints = 0;
      for (const BulletIsland& island : solver.last_islands()) {
        constraints += island.report.constraints;
      }
      EXPECT_LE(report.work, 2e-3 + 1.5e-4 * constraints) << "in step " << step;
      const double energy = energy_as_height(scene);
      outcome.gain = larger(outcome.gain, (energy - first) / metre);
      outcome.jump = larger(outcome.jump, (energy - std::exchange(last, energy)) / metre);
    }
    for (int index = 0; index < count; ++index) {
      const double travel = position(object(scene, index)).distance(starts[index]);
      outcome.travel = larger(outcome.travel, travel / metre);
    }
    return outcome;
  }

  /// The scales run from 1 cm to 100 m. A step is from 1/240 s to 1/60 s at a scale of 1 m, and
  /// follows the time that such a body takes to fall.
  Variation vary(int rung, int size, double mass_ratio) {
    constexpr std::array<btScalar, 5> kScales{1, 0.01, 100, 0.1, 10};
    const btScalar scale = kScales[rung % kScales.size()];
    std::uniform_real_distribution<btScalar> share(0.25, 1);
    return {.options = {.size = size, .mass_ratio = mass_ratio},
            .scale = scale,
            .step = kStep * share(random_) * std::min<btScalar>(std::sqrt(scale), 1)};
  }

 private:
  std::mt19937 random_{7};
};
INSTANTIATE_TEST_SUITE_P(On, SolverLaws, every_backend(), backend_label);

TEST_P(SolverLaws, EverySceneHasAnswersWithinItsBudgetAndGainsNoEnergy) {
  const std::set<std::string_view> motorised{"pinch", "gripper", "vehicle"};
  for (const BuiltInScene& scene : built_in_scenes()) {
    for (int rung = 0; rung < kRungs; ++rung) {
      const int size = std::clamp(2 + rung, scene.min_size, scene.max_size);
      const Variation variation = vary(rung, size, std::pow(10, rung % 3));
      SCOPED_TRACE(::testing::Message() << scene.name << " on rung " << rung);
      const double gain = simulate(scene.name, variation).gain;
      EXPECT_TRUE(motorised.contains(scene.name) || gain < 1e-3) << gain;
    }
  }
}

// At a scale of 1 cm, Bullet's contacts with the walls are stale, and wedge the grains.
TEST_P(SolverLaws, NoStepThrowsWedgedGrains) {
  for (int run = 0; run < 4 * kRungs; ++run) {
    const Variation variation = vary(/*rung=*/1, 3 + run % 2, std::pow(10, run % 3));
    EXPECT_LT(simulate("grains", variation).jump, 0.01) << run;
  }
}

TEST_P(SolverLaws, StructuresStandWithNoCliffInTheirSize) {
  struct Family {
    std::string_view name;
    int first_size;
    int growth;
    double mass_ratio;
  };
  for (const auto& [name, first_size, growth, mass_ratio] :
       {Family{"tower", 31, 1, 1}, Family{"tower", 5, 24, 1}, Family{"tower", 3, 2, 1e3},
        Family{"wall", 4, 2, 1}, Family{"arch", 11, 10, 1}, Family{"card-house", 2, 2, 1},
        Family{"heavy-on-light", 2, 1, 1e6}, Family{"pile", 2, 1, 1e3}}) {
    for (int rung = 0; rung < kRungs; ++rung) {
      const int size = first_size + rung * growth;
      SCOPED_TRACE(::testing::Message() << name << ' ' << size << " at " << mass_ratio);
      EXPECT_LT(simulate(name, vary(rung, size, mass_ratio)).travel, 0.01);
    }
  }
}

// Bullet finds a box's points only once it overlaps, so the wider gaps end in deep overlaps.
TEST_P(SolverLaws, TowersThatAreBuiltWithGapsStand) {
  for (const auto& [cubes, gap] : {std::pair(60, 0.001F), {40, 0.01F}, {36, 0.03F}}) {
    Scene scene;
    add_ground(scene);
    for (int k = 0; k < cubes; ++k) {
      const auto level = static_cast<btScalar>(k);
      add_box(scene, {0, (1 + gap) * (level + 1) - 0.5F, 0}, 1, {1, 1, 1});
    }
    use_ours(scene);
    run(scene, 5);
    const btVector3 top(0, static_cast<btScalar>(cubes) - 0.5F, 0);
    EXPECT_LT(position(object(scene, -1)).distance(top), gap < 0.02F ? 1e-3 : 0.1) << gap;
  }
}

TEST_P(SolverLaws, APebbleThatSinksIntoAWallDoesNotBendIt) {
  Scene scene = make_scene("wall", {.size = 10});
  const btCollisionObject& top = object(scene, -1);
  const btVector3 start = position(top);
  btRigidBody& pebble = add(scene, scene.make<btSphereShape>(0.3), 0.02, {0.1, 3, -0.75});
  pebble.setGravity({0, 0, 0});
  pebble.setLinearVelocity({0, 0, 5});
  use_ours(scene);
  run(scene, 1);
  EXPECT_LT(position(top).distance(start), 2e-4);
}

TEST_P(SolverLaws, ACubeAboveASlotOfItsWidthFindsNoPointsAtTheEdges) {
  for (const btVector3& across : {btVector3(1, 0, 0), btVector3(0, 0, 1)}) {
    Scene scene;
    for (const btScalar side : {-1.0F, 1.0F}) add_box(scene, across * side, 0, {1, 1, 1});
    const btRigidBody& cube = add_box(scene, {0, 1.01, 0}, 1, {1, 1, 1});
    use_ours(scene);
    scene.step();
    EXPECT_EQ(contact_count(scene), 0);
    EXPECT_LT(cube.getLinearVelocity().y(), -0.16);
  }
}

TEST_P(SolverLaws, FixedSweepsDoNotLetAPileSpread) {
  for (const int size : {4, 6, 8}) {
    Scene scene = make_scene("pile", {.size = size});
    const btVector3 corner = position(object(scene, -1));
    use_ours(scene, kFixedSweeps);
    run(scene, 2);
    EXPECT_LT(position(object(scene, -1)).distance(corner), 1e-3 * size) << size;
  }
}

}  // namespace
}  // namespace stiction::testing
