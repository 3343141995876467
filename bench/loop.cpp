// Whole simulations under the drop-in and under Bullet's own solver: what their frames cost, and
// how well the scene holds together.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "bench/bench.hpp"
#include "bench/device_boxes.hpp"
#include "bench/loop_peaks.hpp"
#include "bench/scene_sizes.hpp"
#include "frontend/raise_to.hpp"
#include "frontend/simulation.hpp"
#include "stiction/scene/energy.hpp"

namespace stiction::bench {
namespace {

/// Simulated seconds.
constexpr double kLoopDuration = 10;
constexpr double kQuickLoopDuration = 1;
constexpr double kMinLoopDuration = 0.2;  // Longer than the cold start.
constexpr double kMaxLoopDuration = 86'400;

struct LoopCase {
  std::string scene;
  std::vector<int> sizes{};
  int quick_size = 0;
  std::optional<double> mass_ratio{};
  std::optional<double> tilt_degrees{};
};

/// The cases that the options name, or all of them.
std::vector<LoopCase> loop_cases(const Options& options) {
  std::vector<LoopCase> all{
      {"tower", {200}, 20},
      {"arch", {101}, 15},
      {"wall", {30, 60}, 6},
      {"card-house", {16}, 4},
      {"pile", {10}, 3, 1e3},
      {"heavy-on-light", {5}, 5, 1e6},
      {"chain", {10}, 10, {}, 0.001},
      {"dominoes", {60}, 10},
      {"grains", {8}, 3},
      {"ragdolls", {8}, 2},
      {"pinch", {1}, 1},
      {"gripper", {1}, 1},
      {"bridge", {20}, 5},
      {"vehicle", {5}, 1},
      {std::string(kDeviceBoxesCase)},
  };
  if (options.cases.empty()) return all;
  std::vector<LoopCase> chosen;
  for (const std::string& name : options.cases) {
    const auto found = std::ranges::find(all, name, &LoopCase::scene);
    if (found == all.end()) {
      std::string message = "no case is called '" + name + "'; there are ";
      for (const LoopCase& one : all) message += (&one == all.data() ? "" : ", ") + one.scene;
      throw InputError(message);
    }
    chosen.push_back(*found);
  }
  return chosen;
}

/// How far a joint of six axes has slid beyond its limits.
double slide_beyond_limits(btGeneric6DofSpring2Constraint& joint) {
  const btTransform on_a = joint.getRigidBodyA().getWorldTransform() * joint.getFrameOffsetA();
  const btTransform on_b = joint.getRigidBodyB().getWorldTransform() * joint.getFrameOffsetB();
  const btVector3 slide = on_a.invXform(on_b.getOrigin());
  const btTranslationalLimitMotor2& limits = *joint.getTranslationalLimitMotor();
  btVector3 allowed = slide;
  for (int axis = 0; axis < 3; ++axis) {
    const btScalar lower = limits.m_lowerLimit[axis];
    const btScalar upper = limits.m_upperLimit[axis];
    if (lower <= upper) allowed[axis] = std::clamp(slide[axis], lower, upper);  // Else it is free.
  }
  return slide.distance(allowed);
}

/// The distance between the two points that a joint should hold together. It is 0 for the kinds of
/// joint that no built-in scene has.
double joint_opening(btTypedConstraint& joint) {
  const auto between = [&](const btVector3& in_a, const btVector3& in_b) {
    const btVector3 on_a = joint.getRigidBodyA().getWorldTransform()(in_a);
    return on_a.distance(joint.getRigidBodyB().getWorldTransform()(in_b));
  };
  if (const auto* ball = dynamic_cast<const btPoint2PointConstraint*>(&joint)) {
    return between(ball->getPivotInA(), ball->getPivotInB());
  }
  if (const auto* hinge = dynamic_cast<const btHingeConstraint*>(&joint)) {
    return between(hinge->getAFrame().getOrigin(), hinge->getBFrame().getOrigin());
  }
  if (const auto* cone = dynamic_cast<const btConeTwistConstraint*>(&joint)) {
    return between(cone->getAFrame().getOrigin(), cone->getBFrame().getOrigin());
  }
  if (auto* spring = dynamic_cast<btGeneric6DofSpring2Constraint*>(&joint)) {
    return slide_beyond_limits(*spring);
  }
  return 0;
}

Row run_loop_case(const frontend::SimulateOptions& setup, const Device& device) {
  frontend::Simulation simulation(frontend::load_scene(setup), device, setup);
  const frontend::StepTotals& totals = simulation.totals();
  btDiscreteDynamicsWorld& world = simulation.scene().world();
  const double first_energy = energy_of(world).height();
  double first_seconds = 0;
  double warm_seconds = 0;
  LoopPeaks peaks;
  while (totals.steps < setup.steps && !simulation.diverged()) {
    const double before = totals.solver_seconds;
    simulation.step();
    const double seconds = totals.solver_seconds - before;
    if (totals.steps == 1) first_seconds = seconds;
    if (totals.steps > kColdSteps) {
      warm_seconds += seconds;
      frontend::raise_to(peaks.frame_seconds, seconds);
    }
    frontend::raise_to(peaks.travel, simulation.state().max_travel);
    frontend::raise_to(peaks.energy_gain, energy_of(world).height() - first_energy);
    for (int i = 0; i < world.getNumConstraints(); ++i) {
      frontend::raise_to(peaks.joint_opening, joint_opening(*world.getConstraint(i)));
    }
  }

  const auto steps = static_cast<double>(totals.steps);
  Row row{setup.scene, setup.size.value_or(0), setup.solver, totals.backend, device.threads()};
  row.seconds = steps > kColdSteps ? warm_seconds / (steps - kColdSteps) : std::nan("");
  row.more = {{"worst_seconds", peaks.frame_seconds}, {"first_seconds", first_seconds},
              {"max_travel", peaks.travel},           {"max_joint_opening", peaks.joint_opening},
              {"energy_gain", peaks.energy_gain},     {"steps", steps}};
  if (simulation.ours() != nullptr) {
    row.more.push_back({"solved_share", static_cast<double>(totals.solved_steps) / steps});
  }
  return row;
}

}  // namespace

void run_loop(const Options& options) {
  const double duration =
      options.duration.value_or(options.quick ? kQuickLoopDuration : kLoopDuration);
  if (!std::isfinite(duration) || duration < kMinLoopDuration || duration > kMaxLoopDuration) {
    throw InputError(fmt::format("the duration is {} s, but must be from {} to {}", duration,
                                 kMinLoopDuration, kMaxLoopDuration));
  }
  const Device device =
      options.backend == Backend::cuda ? Device::cuda() : Device::cpu(std::max(options.threads, 1));
  for (const LoopCase& one : loop_cases(options)) {
    if (one.scene == kDeviceBoxesCase) {
      run_device_boxes(options, duration);
      continue;
    }
    const std::vector<int> own = options.quick ? std::vector{one.quick_size} : one.sizes;
    for (const int size : scene_sizes(one.scene, own, options)) {
      frontend::SimulateOptions setup{
          .scene = one.scene, .size = size, .mass_ratio = one.mass_ratio, .tilt = one.tilt_degrees};
      setup.steps = static_cast<int>(std::lround(duration / setup.step_seconds));
      options.report(run_loop_case(setup, device));
      setup.solver = "bullet";
      options.report(run_loop_case(setup, Device::cpu(1)));
    }
  }
}

}  // namespace stiction::bench
