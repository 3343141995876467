// How the drop-in solvers run a step: modes, islands, faults, threads and the MLCP plug-in.

#include <BulletCollision/CollisionDispatch/btSimulationIslandManager.h>
#include <BulletDynamics/MLCPSolvers/btMLCPSolver.h>
#include <BulletDynamics/MLCPSolvers/btSolveProjectedGaussSeidel.h>

#include <cfenv>
#include <limits>
#include <map>
#include <stdexcept>

#include "scene/solver_test.hpp"
#include "stiction/lcp/certificate.hpp"
#include "stiction/scene/bullet_mlcp.hpp"

#if STICTION_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

namespace stiction::testing {
namespace {

using ::testing::HasSubstr;

constexpr btScalar kNan = std::numeric_limits<btScalar>::quiet_NaN();

class SolverSteps : public SolverTest {};
INSTANTIATE_TEST_SUITE_P(On, SolverSteps, every_backend(), backend_label);

TEST_P(SolverSteps, FreeBodiesTakeForcesAndGyroscopicTerms) {
  expect_motion_of_stock([](Scene& scene) {
    const std::array<int, 4> modes{0, BT_ENABLE_GYROSCOPIC_FORCE_EXPLICIT,
                                   BT_ENABLE_GYROSCOPIC_FORCE_IMPLICIT_WORLD,
                                   BT_ENABLE_GYROSCOPIC_FORCE_IMPLICIT_BODY};
    for (const int flags : modes) {
      btRigidBody& body =
          add_box(scene, {3 * static_cast<btScalar>(flags), 0, 0}, 1, {1, 0.2, 0.5});
      body.setFlags(flags);
      body.setAngularVelocity({1, 2, 5});
      body.applyForce({30, 0, 0}, {0, 0.3, 0});
    }
  });
}

TEST_P(SolverSteps, FixedModeRunsTheWorldsSweepsFromItsWarmStart) {
  Scene scene = make_scene("incline");
  const BulletDropIn& solver = use_ours(scene, kFixedSweeps);
  btContactSolverInfo& info = scene.world().getSolverInfo();
  info.m_numIterations = 77;
  run(scene, 0.1);
  EXPECT_EQ(solver.last_step().status, Status::unchecked);
  EXPECT_EQ(solver.last_step().iterations, 77);
  EXPECT_EQ(solver.last_step().backend, GetParam());

  // With no sweeps, only the warm start holds the slab, along the slope as well as across it.
  const btRigidBody& slab = body_of(scene, -1);
  const btVector3 fall = scene.world().getGravity() * kStep;
  info.m_numIterations = 0;
  scene.step();
  EXPECT_LT(slab.getLinearVelocity().distance(fall * 0.15), 1e-4);
  info.m_solverMode = 0;
  scene.step();
  EXPECT_LT(slab.getLinearVelocity().distance(fall * 1.15), 1e-4);
}

TEST_P(SolverSteps, EachIslandStopsByItself) {
  Scene scene;
  const BulletDropIn& solver = use_ours(scene, {.max_iterations = 40});
  add_ground(scene);
  const btRigidBody& easy = add_box(scene, {5, 0.25, 0});
  scene.step();
  EXPECT_EQ(solver.last_step().status, Status::solved);
  add_box(scene, {0, 0.25, 0});
  add_box(scene, {0, 0.75, 0}, 1000);
  scene.step();
  EXPECT_EQ(solver.last_step().status, Status::iteration_limit);
  EXPECT_EQ(solver.last_step().iterations, 40);
  EXPECT_EQ(solver.last_step().islands, 2);
  EXPECT_GT(solver.last_step().error, 0.01);
  EXPECT_LT(easy.getLinearVelocity().length(), 1e-4);
}

TEST_P(SolverSteps, HardIslandsGoOnToNewtonUnlessThatIsTurnedOff) {
  const auto step_once = [](Method method, int threads) {
    Scene scene;
    const Device device = on_gpu() ? Device::cuda() : Device::cpu(threads);
    auto& solver = scene.make<BulletSolver>(device, BulletSettings{.method = method});
    scene.set_solver(&solver);
    add_ground(scene);
    add_box(scene, {9, 0.25, 0});
    std::vector<btScalar> speeds;
    std::vector<const btRigidBody*> loads;
    for (const btScalar x : std::initializer_list<btScalar>{0, 3, 6}) {
      add_box(scene, {x, 0.25, 0}).setRollingFriction(0.01);
      loads.push_back(&add_box(scene, {x, 0.75, 0}, 500 + 50 * x));
    }
    scene.step();
    speeds.reserve(loads.size());
    for (const btRigidBody* load : loads) speeds.push_back(load->getLinearVelocity().length());
    return std::pair(solver.last_step(), speeds);
  };
  const auto [report, speeds] = step_once(Method::automatic, 1);
  EXPECT_EQ(report.status, Status::solved);
  EXPECT_EQ(report.islands, 4);
  EXPECT_EQ(report.handed_on, 3);
  EXPECT_LT(std::ranges::max(speeds), 1e-3);
  EXPECT_EQ(step_once(Method::automatic, 3).second, speeds);

  const auto [swept, sinking] = step_once(Method::pgs, 1);
  EXPECT_EQ(swept.status, Status::iteration_limit);
  EXPECT_EQ(swept.handed_on, 0);
  EXPECT_GT(std::ranges::min(sinking), 1e-2);
  EXPECT_THROW(step_once(Method::lemke, 1), InputError);
}

TEST_P(SolverSteps, LastProblemHoldsEveryIslandAsOneWorld) {
  Scene scene;
  BulletDropIn& solver = use_ours(scene);
  EXPECT_TRUE(solver.last_problem().bodies.empty());
  add_plane(scene);
  for (const btScalar x : std::initializer_list<btScalar>{0, 3, 6}) {
    add_ball(scene, {x, 0.5, 0}).setRollingFriction(0.1);
  }
  run(scene, 1);
  EXPECT_EQ(solver.last_problem().contacts.size(), 3);
  const BodyProblem<btScalar> problem = solver.last_problem();
  std::vector<btScalar> impulses(problem.impulse_count());
  for (int contact = 0; contact < 3; ++contact) impulses[3 * contact] = kGravity * kStep;
  EXPECT_LT(solution_error(problem, impulses), 1e-4);
}

TEST_P(SolverSteps, NoMovingBodyMeetsOneColourTwice) {
  Scene scene = make_scene("pile", {.size = 4});
  BulletDropIn& solver = use_ours(scene);
  EXPECT_THAT(solver.last_colours(), ::testing::IsEmpty());
  run(scene, 0.1);
  const BodyProblem<btScalar> problem = solver.last_problem();
  const std::vector<int> colours = solver.last_colours();
  ASSERT_EQ(colours.size(), problem.contacts.size());
  std::map<std::pair<int, int>, int> partners;  // By body and colour.
  for (std::size_t i = 0; i < colours.size(); ++i) {
    const Contact<btScalar>& contact = problem.contacts.data()[i];
    ASSERT_GE(colours[i], 0);
    for (const auto& [own, other] : {std::pair(contact.a, contact.b), {contact.b, contact.a}}) {
      if (own == kGround) continue;
      EXPECT_EQ(partners.try_emplace({own, colours[i]}, other).first->second, other);
    }
  }
  // A cube has at most eight neighbours, and a greedy colouring needs under twice as many.
  EXPECT_THAT(std::ranges::max(colours), ::testing::AllOf(::testing::Ge(7), ::testing::Lt(15)));
}

TEST_P(SolverSteps, ANamedVariantRunsOrIsRefused) {
  const std::array<Variant, 2> on_cpu{Variant::reference, Variant::simd};
  const std::array<Variant, 2> on_gpu{Variant::per_colour, Variant::full_kernel};
  const bool has_gpu = GetParam() == Backend::cuda;
  std::vector<double> errors;
  for (const Variant variant : has_gpu ? on_gpu : on_cpu) {
    Scene pile = make_scene("pile", {.size = 3});
    const BulletDropIn& fixed = use_ours(pile, {.tolerance = 0, .variant = variant});
    pile.step();
    EXPECT_EQ(fixed.last_step().backend, GetParam());
    errors.push_back(fixed.last_step().error);

    Scene islands = make_scene("incline", {.size = 3});
    const BulletDropIn& exact = use_ours(islands, {.variant = variant});
    run(islands, 0.1);
    EXPECT_EQ(exact.last_step().status, Status::solved);
  }
  // The CPU's two take the contacts in different orders.
  EXPECT_TRUE(has_gpu || errors[0] != errors[1]);
  for (const Variant variant : {(has_gpu ? on_cpu : on_gpu)[0], Variant::per_row}) {
    EXPECT_THROW(BulletSolver(device(), {.variant = variant}), InputError);
  }
}

TEST_P(SolverSteps, BodiesSleepAndWakeWithOrWithoutIslands) {
  for (const bool split : {true, false}) {
    Scene scene;
    const BulletDropIn& solver = use_ours(scene);
    scene.world().getSimulationIslandManager()->setSplitIslands(split);
    add_ground(scene);
    btRigidBody& slab = add_box(scene, {0, 0.25, 0});
    slab.forceActivationState(ACTIVE_TAG);
    btRigidBody& ghost = add_box(scene, {0.3, 0.3, 0}, 0);
    ghost.setCollisionFlags(ghost.getCollisionFlags() | btCollisionObject::CF_NO_CONTACT_RESPONSE);
    run(scene, 2.5);
    EXPECT_FALSE(slab.isActive());
    EXPECT_EQ(solver.last_step().islands, 0);
    const btRigidBody& ball = add_ball(scene, {0, 1.05, 0});
    run(scene, 0.5);
    EXPECT_TRUE(slab.isActive());
    EXPECT_LT(position(slab).distance({0, 0.25, 0}), 1e-3);
    EXPECT_NEAR(position(ball).y(), 1, 1e-3);
    EXPECT_EQ(slab.getCompanionId(), -1);
  }
}

TEST_P(SolverSteps, AGroupOutsideAStepIsSolvedAtOnce) {
  Scene scene;
  btRigidBody& ball = add_ball(scene, {0, 0, 0});
  btPoint2PointConstraint pin(ball, {0, 0, 0});
  btTypedConstraint* joint = &pin;
  ball.setLinearVelocity({1, 2, 3});
  BulletSolver(device()).solveGroup(nullptr, 0, nullptr, 0, &joint, 1, {}, nullptr, nullptr);
  EXPECT_LT(ball.getLinearVelocity().length(), 1e-5);
}

TEST_P(SolverSteps, ABadBodyIsNamedAndSpoilsNoOther) {
  const std::array<std::function<void(btRigidBody&)>, 5> spoilers{
      [](btRigidBody& body) {
        body.setLinearVelocity({0, kNan, 0});
      },
      [](btRigidBody& body) {
        body.applyTorque({INFINITY, 0, 0});
      },
      [](btRigidBody& body) { body.setAngularFactor(-1); },
      [](btRigidBody& body) { body.setFriction(kNan); },
      [](btRigidBody& body) {  // Turned, this tensor has a positive diagonal.
        body.setInvInertiaDiagLocal({9, 9, -1});
        body.setCenterOfMassTransform(btTransform(btQuaternion({0, 1, 0}, 0.7), position(body)));
      }};
  for (const BulletSettings& settings : {BulletSettings{}, kFixedSweeps}) {
    for (const auto& spoil : spoilers) {
      Scene scene;
      const BulletDropIn& solver = use_ours(scene, settings);
      add_ground(scene);
      const btRigidBody& good = add_box(scene, {5, 0.25, 0});
      btRigidBody& bad = add_box(scene, {0, 0.25, 0});
      spoil(bad);
      scene.step();
      const StepReport& report = solver.last_step();
      EXPECT_EQ(report.status, Status::invalid_input);
      ASSERT_EQ(report.faults.size(), 1);
      EXPECT_EQ(report.faults[0].object, &bad);
      EXPECT_THAT(report.faults[0].message, HasSubstr("body 2"));
      EXPECT_LT(good.getLinearVelocity().length(), 1e-3);
      run(scene, 0.1);
      EXPECT_NEAR(position(good).y(), 0.25, 1e-4);
    }
  }
}

TEST_P(SolverSteps, ARefusedIslandStopsNoOtherSplitImpulse) {
  Scene scene;
  const BulletDropIn& solver = use_ours(scene);
  add_plane(scene);
  const btRigidBody& good = add_ball(scene, {5, 0.4, 0});
  btRigidBody& bad = add_ball(scene, {0, 0.4, 0});
  bad.setInvInertiaDiagLocal({9, 9, -1});
  bad.setCenterOfMassTransform(btTransform(btQuaternion({0, 1, 0}, 0.7), position(bad)));
  scene.step();
  EXPECT_EQ(solver.last_step().faults.size(), 1);
  EXPECT_NEAR(position(good).y(), 0.42, 1e-4);
}

TEST_P(SolverSteps, AnIslandThatOverflowsSpoilsNoOther) {
  for (const BulletSettings& settings : {BulletSettings{}, kFixedSweeps}) {
    Scene scene;
    const BulletDropIn& solver = use_ours(scene, settings);
    add_ground(scene);
    const btRigidBody& good = add_box(scene, {5, 0.25, 0});
    btRigidBody& heavy = add_box(scene, {0, 0.25, 0}, 1000);
    join<btPoint2PointConstraint>(scene, heavy, btVector3(0, 0, 0));
    scene.world().getDispatchInfo().m_useContinuous = false;  // Or Bullet disables the body.
    heavy.setLinearVelocity({0, -SIMD_INFINITY / 2, 0});
    scene.step();
    EXPECT_EQ(solver.last_step().status, Status::invalid_input);
    ASSERT_EQ(solver.last_step().faults.size(), 1);
    EXPECT_EQ(solver.last_step().faults[0].object, &heavy);
    EXPECT_LT(good.getLinearVelocity().length(), 1e-3);
  }
}

TEST_P(SolverSteps, TroubleIsReportedAndNeverThrown) {
  struct Throwing : btPoint2PointConstraint {
    using btPoint2PointConstraint::btPoint2PointConstraint;
    void getInfo1(btConstraintInfo1* /*info*/) override { throw std::runtime_error("no rows"); }
  };
  Scene scene;
  const BulletDropIn& solver = use_ours(scene);
  const auto complaint = [&] {
    scene.step();
    EXPECT_EQ(solver.last_step().status, Status::invalid_input);
    return solver.last_step().faults.empty() ? "" : solver.last_step().faults[0].message;
  };
  btRigidBody& ball = add_ball(scene, {0, 0, 0});
  join<btPoint2PointConstraint>(scene, ball, btVector3(kNan, 0, 0));
  EXPECT_THAT(complaint(), HasSubstr("joint between body 0"));
  join<Throwing>(scene, ball, btVector3(0, 0, 0));
  EXPECT_THAT(complaint(), HasSubstr("no rows"));
  EXPECT_EQ(ball.getCompanionId(), -1);
  scene.world().getSolverInfo().m_sor = 2;
  EXPECT_THAT(complaint(), HasSubstr("m_sor"));
  EXPECT_THROW(BulletSolver(device(), {.tolerance = -1}), InputError);
}

TEST(SolverThreads, ChangeNoBit) {
  const auto velocities = [](int threads) {
    Scene scene = make_scene("pile", {.size = 10});
    BulletSolver solver(Device::cpu(threads), {.max_iterations = 2});
    scene.set_solver(&solver);
    run(scene, 2 * kStep);
    std::vector<btScalar> all;
    for (int index = 1; index <= 1000; ++index) {
      all.push_back(body_of(scene, index).getLinearVelocity().y());
    }
    return all;
  };
  EXPECT_EQ(velocities(1), velocities(3));
  std::fesetround(FE_UPWARD);
  EXPECT_EQ(velocities(1), velocities(3));
  std::fesetround(FE_TONEAREST);
}

#if STICTION_HAS_CUDA
// No one may wait for a stream that is being captured, so the solve fails without harming the GPU.
TEST(SolverDevice, AfterAFailureTheCpuSolvesTheStep) {
  if (Device::cuda_count() == 0) GTEST_SKIP() << "no CUDA device";
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  {
    Scene scene = make_scene("incline");
    BulletSolver solver(Device::cuda(0, stream));
    scene.set_solver(&solver);
    scene.step();
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    scene.step();
    cudaGraph_t graph = nullptr;
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    cudaGetLastError();
    EXPECT_THAT(solver.last_step().device_failure, HasSubstr("CUDA"));
    EXPECT_EQ(solver.last_step().backend, Backend::cpu);
    EXPECT_EQ(solver.last_step().status, Status::solved);
    EXPECT_LT(body_of(scene, -1).getLinearVelocity().length(), 1e-4);
    scene.step();
    EXPECT_EQ(solver.last_step().backend, Backend::cuda);
    EXPECT_EQ(solver.last_step().device_failure, "");
  }
  cudaStreamDestroy(stream);
}
#endif

class SolverMlcp : public SolverTest {};
INSTANTIATE_TEST_SUITE_P(On, SolverMlcp, every_backend(), backend_label);

TEST_P(SolverMlcp, SweepsAsBulletsGaussSeidelDoes) {
  BulletMlcpSolver ours(device(), kFixedSweeps);
  btSolveProjectedGaussSeidel stock;
  const auto final_position = [](btMLCPSolverInterface& method) {
    btMLCPSolver solver(&method);
    Scene scene;
    scene.set_solver(&solver);
    btRigidBody& slab = add_sliding_slab(scene);
    join<btPoint2PointConstraint>(scene, slab, add_ball(scene, {0, 2, 0}), btVector3(0, 1, 0),
                                  btVector3(0, -0.75, 0));
    run(scene, 0.1);
    EXPECT_EQ(solver.getNumFallbacks(), 0);
    return position(slab);
  };
  EXPECT_LT(final_position(ours).distance(final_position(stock)), 1e-5);
  EXPECT_EQ(ours.last_call().iterations, 10);
  EXPECT_EQ(ours.last_call().backend, GetParam());
}

TEST_P(SolverMlcp, ReachesItsToleranceAndRefusesBadInput) {
  btMatrixXu matrix(2, 2);
  for (int k = 0; k < 4; ++k) matrix.setElem(k / 2, k % 2, k % 3 == 0 ? 2 : 1);
  const auto pair = [](btScalar first, btScalar second) {
    btVectorXu vector(2);
    vector[0] = first;
    vector[1] = second;
    return vector;
  };
  btAlignedObjectArray<int> scaled_by;
  scaled_by.push_back(-1);
  scaled_by.push_back(0);
  btVectorXu x = pair(0, 0);
  BulletMlcpSolver solver(device());
  const auto solve = [&](const btVectorXu& b) {
    return solver.solveMLCP(matrix, b, x, pair(0, -0.5), pair(SIMD_INFINITY, 0.5), scaled_by, 10);
  };
  ASSERT_TRUE(solve(pair(5, 9)));
  EXPECT_EQ(solver.last_call().status, Status::solved);
  EXPECT_NEAR(x[1], 1, 1e-3);
  EXPECT_FALSE(solve(pair(5, kNan)));
  EXPECT_EQ(solver.last_call().faults.size(), 1);
  EXPECT_NEAR(x[0], 2, 1e-3);
}

}  // namespace
}  // namespace stiction::testing
