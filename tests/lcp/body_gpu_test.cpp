// Problems of bodies that live on the device.

#include <gmock/gmock.h>

#include "support/body_case.hpp"
#include "support/gpu.hpp"
#include "support/hard_case.hpp"

namespace stiction::testing {
namespace {

/// A case's copy in device memory.
template <class T>
struct ResidentBodies {
  ResidentBodies(const Device& device, const BodyCase<T>& from)
      : bodies(device, from.bodies),
        contacts(device, from.contacts),
        rows(device, from.rows),
        worlds(device, from.worlds),
        articulations(device, from.articulations),
        columns(device, from.columns),
        joint_changes(device, from.joint_changes),
        impulses(device, std::vector<T>(from.problem().impulse_count())),
        velocities(device, std::vector<Twist<T>>(from.bodies.size())),
        results(device, std::max<std::size_t>(from.worlds.size(), 1)) {}

  [[nodiscard]] BodyProblem<T> problem() const {
    return {bodies, contacts, rows, worlds, articulations, columns};
  }

  void enqueue(ContactSolver<T>& solver) {
    solver.enqueue(problem(), impulses, velocities, results, joint_changes);
  }

  void forget() { impulses.assign(std::vector<T>(impulses.size())); }

  Vector<RigidBody<T>> bodies;
  Vector<Contact<T>> contacts;
  Vector<BoundedRow<T>> rows;
  Vector<World> worlds;
  Vector<Articulation> articulations;
  Vector<LinkColumn<T>> columns;
  Vector<T> joint_changes;
  Vector<T> impulses;
  Vector<Twist<T>> velocities;
  Vector<Result> results;
};

class BodiesOnGpu : public GpuTest {};

TEST_F(BodiesOnGpu, EveryMethodTakesArraysInDeviceMemory) {
  BodyCase<float> stack;
  stack.add_world(tower<float>({.boxes = 2}));
  stack.add_world(tower<float>({.boxes = 3}));
  stack.worlds = {stack.worlds[1]};
  for (const Method method : {Method::automatic, Method::gradient, Method::admm, Method::newton,
                              Method::interior_point}) {
    ContactSolver<float> solver(device(), {.tolerance = 1e-3, .method = method});
    ResidentBodies resident(device(), stack);
    const Result result = solver.solve(resident.problem(), resident.impulses, resident.velocities);
    EXPECT_EQ(result.status, Status::solved);
    EXPECT_NE(result.method, Method::pgs);
    EXPECT_EQ(result.through_host, method != Method::gradient);
    EXPECT_EQ(result.backend, result.method == Method::gradient ? Backend::cuda : Backend::cpu);
    BodyCase<float> on_host = stack;
    on_host.solve(solver);
    EXPECT_EQ(resident.impulses.to_host(), on_host.impulses);

    on_host.contacts.back().mu = -1;
    ResidentBodies bad(device(), on_host);
    EXPECT_EQ(solver.solve(bad.problem(), bad.impulses, bad.velocities).status,
              Status::invalid_input);
  }
}

// NOLINTNEXTLINE(misc-multiple-inheritance): GoogleTest gives a fixture its parameter so.
class QueuedBodiesOnGpu : public GpuTest, public ::testing::WithParamInterface<Method> {};
INSTANTIATE_TEST_SUITE_P(, QueuedBodiesOnGpu, ::testing::Values(Method::pgs, Method::gradient),
                         method_label);

TEST_P(QueuedBodiesOnGpu, OneGraphServesOtherCounts) {
  constexpr Tangle kShape{.bodies = 1000, .pairs = 1500};
  BodyCase<float> all;
  all.add_world(tangle<float>(kShape));
  ResidentBodies resident(device(), all);
  ContactSolver<float> solver(device(), {.tolerance = 1e-6, .method = GetParam()});
  resident.enqueue(solver);
  capture([&] { resident.enqueue(solver); });

  const int capacity = all.worlds[0].contacts.count;
  for (const int count : {700, 0, capacity, capacity + 1, 33}) {
    SCOPED_TRACE(count);
    all.worlds[0].contacts.count = count;
    resident.worlds.assign(all.worlds);
    resident.forget();
    replay();
    const Status status = resident.results.to_host()[0].status;
    ASSERT_EQ(status, count > capacity ? Status::invalid_input : Status::solved);
    if (count > capacity) continue;
    BodyCase<double> part = tangle<double>(kShape);
    part.contacts.resize(count);
    EXPECT_LT(distance(reference_velocities(part), resident.velocities.to_host()), 2e-4);
  }
}

TEST_P(QueuedBodiesOnGpu, ABatchCanBeCaptured) {
  BodyCase<float> batch;
  for (unsigned seed = 0; seed < 9; ++seed) batch.add_world(tangle<float>({.seed = seed}));
  ResidentBodies resident(device(), batch);
  ContactSolver<float> solver(device(), {.tolerance = 1e-5, .method = GetParam()});
  resident.enqueue(solver);
  const std::vector<float> expected = resident.impulses.to_host();
  capture([&] { resident.enqueue(solver); });
  resident.forget();
  replay();
  EXPECT_EQ(resident.impulses.to_host(), expected);
  for (const Result& result : resident.results.to_host()) EXPECT_EQ(result.status, Status::solved);
}

class HardWorldsInAGraph : public QueuedBodiesOnGpu {};
INSTANTIATE_TEST_SUITE_P(, HardWorldsInAGraph,
                         ::testing::Values(Method::automatic, Method::newton,
                                           Method::interior_point),
                         method_label);

TEST_P(HardWorldsInAGraph, AllReachTheTolerance) {
  BodyCase<double> batch;
  for (unsigned seed = 0; seed < 600; ++seed) {
    batch.add_world(hard_case(kFamilies.at(seed % 4), 1 + static_cast<int>(seed % 3),
                              std::pow(10, seed % 7), seed));
  }
  ResidentBodies resident(device(), batch);
  ContactSolver<double> solver(device(), {.tolerance = 1e-6, .method = GetParam()});
  resident.enqueue(solver);
  const std::vector<double> expected = resident.impulses.to_host();
  capture([&] { resident.enqueue(solver); });
  resident.forget();
  replay();
  EXPECT_EQ(resident.impulses.to_host(), expected);
  const std::vector<Result> results = resident.results.to_host();
  BodyProblem<double> one = batch.problem();
  for (std::size_t world = 0; world < results.size(); ++world) {
    one.worlds = {&batch.worlds[world], 1};
    EXPECT_EQ(results[world].status, Status::solved) << world;
    EXPECT_LE(solution_error(one, expected), 1e-6) << world;
  }
}

TEST_F(BodiesOnGpu, BadValuesAreAStatus) {
  BodyCase<float> bad = tangle<float>({.bodies = 500, .pairs = 900});
  bad.contacts[1234].b = std::numeric_limits<int>::max();
  ResidentBodies resident(device(), bad);
  ContactSolver<float> solver(device());
  EXPECT_EQ(solver.solve(resident.problem(), resident.impulses, resident.velocities).status,
            Status::invalid_input);
  EXPECT_EQ(resident.impulses.to_host(), std::vector<float>(resident.impulses.size()));
}

TEST_F(BodiesOnGpu, ALargeIslandIsFactorisedAsOnTheCpu) {
  BodyCase<double> on_cpu = ball_heap(17, 10, 1);
  for (Contact<double>& contact : on_cpu.contacts) {
    contact.compliance = contact.tangent_compliance = 0.01;
  }
  BodyCase<double> on_gpu = on_cpu;
  BodyCase<double> again = on_cpu;
  const Settings settings{.method = Method::interior_point};
  ContactSolver<double> solver(device(), settings);
  EXPECT_EQ(on_cpu.solve(ContactSolver<double>(Device::cpu(), settings)).status, Status::solved);
  EXPECT_EQ(on_gpu.solve(solver).status, Status::solved);
  EXPECT_LE(solution_error(on_gpu.problem(), on_gpu.impulses), 1e-6);
  EXPECT_LT(distance(on_cpu.velocities, on_gpu.velocities), 1e-3);
  again.solve(solver);
  EXPECT_EQ(again.impulses, on_gpu.impulses);
}

TEST_F(BodiesOnGpu, ThePersistentKernelSweepsAsTheLaunchesDo) {
  BodyCase<double> launches = tangle<double>({.bodies = 40'000, .pairs = 90'000, .rows = true});
  BodyCase<double> persistent = launches;
  Settings three{.tolerance = 0, .max_iterations = 3};
  const Result result = persistent.solve(ContactSolver<double>(device(), three));
  three.variant = Variant::per_colour;
  launches.solve(ContactSolver<double>(device(), three));
  EXPECT_LT(distance(launches.velocities, persistent.velocities), 1e-13);
  EXPECT_NEAR(result.error, solution_error(persistent.problem(), persistent.impulses), 1e-13);
}

/// Ten courses of cubes in running bond, as one island that is large enough for momentum. Each
/// face has friction against spinning.
template <class T>
BodyCase<T> bonded_wall() {
  constexpr int kWidth = 50;
  BodyCase<T> made;
  const auto touch = [&made](int a, int b, T left, T right, T height) {
    const int anchor = static_cast<int>(made.contacts.size());
    made.rows.push_back({a, b, {{}, {0, 0, 1}}, {{}, {0, 0, -1}}, 0, 0, T(-0.05), T(0.05), anchor});
    for (const T x : {left, right}) {
      for (const T y : {T(-0.5), T(0.5)}) {
        made.contacts.push_back({a, b, {x, y, height}, {0, 0, 1}, T(0.5)});
      }
    }
  };
  Noise noise(1);
  for (int brick = 0; brick < 10 * kWidth; ++brick) {
    const int course = brick / kWidth;
    const int side = course % 2 == 1 ? 1 : -1;
    const T x = brick % kWidth + T(0.25) * side;
    const Vector3<T> velocity{static_cast<T>(0.01 * noise()), static_cast<T>(0.01 * noise()),
                              T(-kFall)};
    made.bodies.push_back(
        {{1, 1, 1}, {6, 6, 6}, {x, 0, course + T(0.5)}, {velocity, {0, 0, velocity[0]}}});
    if (course == 0) {
      touch(brick, kGround, x - T(0.5), x + T(0.5), 0);
      continue;
    }
    touch(brick, brick - kWidth, x - T(0.5) * side, x, course);
    if (const int next = brick % kWidth + side; next >= 0 && next < kWidth) {
      touch(brick, brick - kWidth + side, x, x + T(0.5) * side, course);
    }
  }
  return made;
}

class MomentumOnGpu : public GpuTest {
 protected:
  /// The limit leaves `automatic` room for momentum, and for no other method.
  template <class T>
  Result solve(BodyCase<T>& problem, Method method, double relaxation = 1) {
    problem.impulses.clear();
    return problem.solve(ContactSolver<T>(
        device(), {.max_iterations = 170, .relaxation = relaxation, .method = method}));
  }

  void expect_plain_sweeps(BodyCase<double> problem, double relaxation = 1) {
    solve(problem, Method::pgs, relaxation);
    const std::vector<double> expected = problem.impulses;
    solve(problem, Method::automatic, relaxation);
    EXPECT_EQ(problem.impulses, expected);
  }
};

TEST_F(MomentumOnGpu, SpeedsUpSlowSweepsAndRepeatsItsBits) {
  in_both_precisions([this]<class T>(T) {
    BodyCase<T> wall = bonded_wall<T>();
    // These islands close while the wall has momentum, or before.
    wall.add_beside(tangle<T>({.rows = true}));
    wall.add_beside(tower<T>({.boxes = 2, .top_mass = 1}));
    const Result plain = solve(wall, Method::pgs);
    const Result result = solve(wall, Method::automatic);
    EXPECT_EQ(result.method, Method::pgs);
    EXPECT_LT(result.error, plain.error / 5);
    EXPECT_NEAR(result.error, solution_error(wall.problem(), wall.impulses), 1e-12);
    const std::vector<T> first = wall.impulses;
    solve(wall, Method::automatic);
    EXPECT_EQ(wall.impulses, first);
  });
}

TEST_F(MomentumOnGpu, LeavesHubsLinksAndOverRelaxedSweepsAlone) {
  BodyCase<double> with_hub = bonded_wall<double>();
  with_hub.add_beside(tray<double>(100, 10, true));
  expect_plain_sweeps(with_hub);
  BodyCase<double> with_links = bonded_wall<double>();
  articulate(with_links, {0, 2});
  expect_plain_sweeps(with_links);
  expect_plain_sweeps(bonded_wall<double>(), 1.3);
}

}  // namespace
}  // namespace stiction::testing
