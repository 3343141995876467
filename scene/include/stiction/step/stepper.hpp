#pragma once

// What a time step adds to a solve, for any engine. Link `stiction::step`, and see docs/stepper.md.

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/result.hpp"
#include "stiction/kernels/vector.hpp"
#include "stiction/lcp/problem.hpp"
#include "stiction/step/elements.hpp"
#include "stiction/step/joint_step.hpp"
#include "stiction/step/queued_step.hpp"

namespace stiction {

namespace step {
struct StepMemory;
namespace queued {
class KeptState;
}
}  // namespace step

namespace joint_step {
struct Memory;
class Workspace;
}  // namespace joint_step

struct StepSettings {
  /// The error that each island should reach. With 0, all is rigid, and gets exactly `sweeps`.
  double tolerance = 1e-4;
  /// The factor on the work that a step may do.
  double budget = 1;
  /// An island that is swept gets at least this many, whatever the budget.
  int sweeps = 10;
  /// Unless it is 0, this limits the sweeps in place of the budget.
  int max_sweeps = 0;
  /// `pgs` never factorises, and no other is allowed.
  Method method = Method::automatic;
  /// These two are those of the sweeps, as in Settings.
  Variant variant = Variant::automatic;
  double relaxation = 1;
  /// The share of the remembered forces that a step starts from. With 0 it remembers nothing at
  /// all, not even how far an unfinished solve has let soft contacts sag.
  double warm_start = 1;
  /// A floor under the divisor of the error, as a speed.
  double least_speed = 0;
  /// A slower impact does not bounce.
  double least_bounce_speed = 0;
  /// In an island with an overlap this deep, corrections turn the bodies by only that share.
  double deep_overlap = std::numeric_limits<double>::infinity();
  double deep_turn_share = 1;
};

/// The arrays may lie in host or device memory.
template <class T>
struct StepInput {
  VectorView<const StepBody<T>> bodies{};
  VectorView<const StepContact<T>> contacts{};
  VectorView<const StepRow<T>> rows{};
  /// Optional, as in a BodyProblem.
  VectorView<const Articulation> articulations{};
  VectorView<const LinkColumn<T>> columns{};
};

/// Each array may be left empty.
template <class T>
struct StepOutput {
  /// Of each body, at the end of the step.
  VectorView<Twist<T>> velocities{};
  /// A shift and a turn for each body, to be made beside the motion of its velocity.
  VectorView<Twist<T>> corrections{};
  VectorView<Vector3<T>> contact_forces{};  ///< On `a`, in world axes.
  VectorView<T> row_forces{};
  /// The same as impulses, three for each contact and then one for each row, as in a BodyProblem.
  VectorView<T> impulses{};
  /// Of each body: its place in StepResult::islands, or -1.
  VectorView<int> islands{};
  /// What the step adds to the joint velocities of articulations, and to their positions.
  VectorView<T> joint_changes{};
  VectorView<T> joint_corrections{};
};

struct IslandReport {
  /// `solved`, `iteration_limit`, `unchecked` for a tolerance of 0, or `diverged` for an overflow.
  Status status = Status::solved;
  /// `pgs`, or the method that factorised.
  Method method = Method::pgs;
  /// Some of its constraints cannot be met, and give way at a bounded force.
  bool yields = false;
  double error = 0;
  int body = 0;  ///< Its first.
  int constraints = 0;
};

struct StepResult {
  Status status = Status::solved;  ///< That of the worst island.
  Backend backend = Backend::cpu;  ///< `cuda` if sweeps ran there.
  bool through_host = false;       ///< Arrays in device memory were copied to the host.
  double error = 0;                ///< The largest of any island.
  std::int64_t iterations = 0;     ///< The most of any island, by all methods together.
  int factorisations = 0;
  /// What the solves have cost, in the budget's nominal seconds.
  double work = 0;
  /// Valid until the next step.
  std::span<const IslandReport> islands{};
  /// If not empty, the GPU failed for this reason, and the CPU solved the step.
  std::string device_failure{};
};

/// All that a Stepper remembers between steps. Copies are cheap, and never change.
class StepState {
 public:
  /// That of a new stepper.
  StepState() = default;

 private:
  template <class T>
  friend class Stepper;

  std::shared_ptr<const step::StepMemory> memory_;
  std::shared_ptr<const joint_step::Memory> joint_memory_;
  std::shared_ptr<const step::queued::KeptState> queued_memory_;
};

/// Finds the velocities of one time step after another, in float or double. One stepper serves one
/// world, and one thread at a time. The number of the device's threads changes no bit.
template <class T>
class Stepper {
 public:
  /// Throws InputError for bad settings.
  explicit Stepper(const Device& device = Device::best(), const StepSettings& settings = {});
  Stepper(Stepper&& other) noexcept;
  Stepper& operator=(Stepper&& other) noexcept;
  ~Stepper();

  /// Changes take effect with the next step.
  [[nodiscard]] StepSettings& settings();
  [[nodiscard]] const StepSettings& settings() const;

  /// Bad input throws InputError, and leaves the output and the state as they were.
  StepResult step(double seconds, const StepInput<T>& input, const StepOutput<T>& output);

  /// Queues a step of bodies and contacts on the device's stream, and waits only to grow its
  /// arrays. So it may be captured in a CUDA graph after one call of the same sizes. Bad sizes and
  /// settings throw InputError, and bad values are a status. It has a memory of its own, apart from
  /// step()'s.
  void enqueue(double seconds, const QueuedStepInput<T>& input, const StepOutput<T>& output,
               VectorView<QueuedStepReport> report);

  /// The same as step() for a mechanism in joint coordinates. An island's `body` is its first
  /// freedom.
  StepResult step_joint_space(double seconds, const JointStepInput<T>& input,
                              const JointStepOutput<T>& output);

  /// Queues that step for each world of a batch, as ContactSolver::enqueue does a solve. The output
  /// has the worlds' arrays one after another. A world with bad values gets the status
  /// `invalid_input`, and keeps its memory and its output as they were.
  void enqueue_joint_space(double seconds, const JointStepBatch<T>& input,
                           const JointStepMemory<T>& memory, const JointStepOutput<T>& output,
                           VectorView<Result> results);

  /// After restore(), the same steps give the same bits. Once there has been an enqueue(), both
  /// wait for the device, and copy its memory. Capture a graph anew after restoring the state of a
  /// stepper that has had more contacts.
  [[nodiscard]] StepState state() const;
  void restore(const StepState& state);

  /// The last step's islands as one world in host memory, valid until the next step. The motion of
  /// kinematic bodies is in its targets.
  [[nodiscard]] BodyProblem<T> last_problem();

 private:
  class Workspace;
  std::unique_ptr<Workspace> workspace_;
  Device device_;
  std::shared_ptr<joint_step::Workspace> joint_workspace_;
  std::shared_ptr<const joint_step::Memory> joint_memory_;
};

extern template class Stepper<float>;
extern template class Stepper<double>;

}  // namespace stiction
