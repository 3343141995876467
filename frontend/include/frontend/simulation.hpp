#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "frontend/simulation_options.hpp"
#include "stiction/kernels/device.hpp"
#include "stiction/scene/import.hpp"
#include "stiction/scene/step_problem.hpp"

namespace stiction {
class BulletDropIn;
}

namespace stiction::frontend {

/// The state of a scene after a step.
struct SceneState {
  std::int64_t bodies = 0;  ///< Static ones and links too.
  std::int64_t joints = 0;
  std::int64_t contacts = 0;
  double max_penetration = 0;
  double max_speed = 0;
  double max_travel = 0;  ///< From where a body started.
};

/// What the steps so far add up to.
struct StepTotals {
  std::int64_t steps = 0;
  double seconds = 0;
  double solver_seconds = 0;
  // Only stiction tells the rest.
  std::int64_t solved_steps = 0;
  double max_error = 0;
  Backend backend = Backend::cpu;  ///< `cuda` if any step used it.
  bool faulty = false;
  bool device_failed = false;
};

/// A scene with the solver that the options ask for.
class Simulation {
 public:
  Simulation(ImportedScene loaded, const Device& device, const SimulateOptions& options);
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  /// Takes up the options' solver and its settings. If they are refused, the old ones stay.
  void use_solver(const Device& device, const SimulateOptions& options);

  void step();

  /// Bodies may be added to it, but not taken out.
  [[nodiscard]] Scene& scene() { return scene_; }
  /// Null under Bullet's solver.
  [[nodiscard]] BulletDropIn* ours() { return ours_; }

  /// Whether a body has left the range of numbers, or Bullet's.
  [[nodiscard]] bool diverged() const { return diverged_; }
  [[nodiscard]] const StepTotals& totals() const { return totals_; }
  [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }
  [[nodiscard]] const btDynamicsWorld& world() const { return scene_.world(); }
  [[nodiscard]] SceneState state();

  /// That of the last step. Bullet's solver keeps none, so then it is that of one more step.
  [[nodiscard]] StepProblem problem();

  /// Adds a notice, unless it is there already.
  void note(const std::string& notice);

  static constexpr std::string_view kCsvHeading =
      "step,time,body,x,y,z,qx,qy,qz,qw,force_x,force_y,force_z\n";

  /// A line for each body, with its pose now and the sum of the last step's contact forces on it.
  [[nodiscard]] std::string csv_rows();

 private:
  std::unique_ptr<btConstraintSolver> make_solver(const Device& device,
                                                  const SimulateOptions& options);
  void note_starts();
  void read_report();

  std::unique_ptr<btConstraintSolver> solver_;
  BulletDropIn* ours_ = nullptr;
  Scene scene_;
  std::vector<std::string> notices_;
  double step_seconds_;
  int own_iterations_;  ///< Those that the scene came with.
  std::vector<btVector3> starts_;
  StepTotals totals_;
  bool diverged_ = false;
};

}  // namespace stiction::frontend
