#pragma once

#include <memory>
#include <span>
#include <vector>

#include "joint_space/as_bodies.hpp"
#include "joint_space/dense_island.hpp"

namespace stiction::joint_space {

/// Solves one joint-space problem after another, and keeps its memory. A small island gets dense
/// factors on the calling thread. Large ones, and the methods that sweep, go through bodies.
class Solver {
 public:
  struct Island {
    /// Its constraints are members(island).
    int first = 0;
    int count = 0;
    int first_freedom = 0;
    int freedoms = 0;
    /// Whether `solve` works on it.
    bool open = true;

    double need = 0;
    double error = 0;
    Status status = Status::solved;
    Method method = Method::newton;
    std::int64_t iterations = 0;
  };

  /// What a time step asks beyond the settings.
  struct StepOptions {
    /// The share of the tolerance within which a start is left as it is.
    double share_of_start = 1;
    /// Whether `automatic` tries sweeps and gradient steps too. From a time step's warm start, they
    /// cost several times what Newton's method does.
    bool tries_all = true;
    /// Whether the islands that are too large for dense factors share one allowance of work.
    bool bounds_work = false;
  };

  explicit Solver(const Device& device) : device_(device) {}

  /// The caller fills it, and then calls `factor`. The velocity, targets and compliances may change
  /// from one `solve` to the next.
  Problem problem;

  /// Throws InputError if M is not positive definite.
  void factor();

  /// `x` holds the warm start, and gets the answer. The time limit runs from the stopwatch's start.
  Result solve(const Settings& settings, const StepOptions& options, std::span<double> x,
               const Stopwatch& stopwatch = {});

  /// Finds `velocity()` and each open island's error from M and J themselves.
  void check(const Settings& settings, std::span<const double> x);

  /// ContactSolver's solve, with the check of its input.
  template <class T>
  Result solve(const JointSpaceProblem<T>& given, const Settings& settings, VectorView<T> impulses,
               VectorView<T> velocities);

  [[nodiscard]] Whitening& whitening() { return whitening_; }
  [[nodiscard]] std::span<Island> islands() { return islands_; }
  [[nodiscard]] std::span<const int> members(const Island& island) const {
    return std::span(members_).subspan(island.first, island.count);
  }
  /// Of the last solve.
  [[nodiscard]] const ConstraintLaw& law(int constraint) const { return laws_[constraint]; }
  [[nodiscard]] std::span<const double> velocity() const { return velocity_; }

 private:
  [[nodiscard]] bool is_idle(int constraint) const;
  /// One of those that it touches.
  [[nodiscard]] int block_of(int constraint) const {
    return whitening_.touches(constraint)[0].block;
  }
  void join_blocks();
  void find_islands();
  void find_laws();
  [[nodiscard]] bool suits_dense_factors(const Settings& settings) const;
  void solve_densely(Island& island, const Settings& settings, const StepOptions& options,
                     const Deadline& deadline, double* x);
  /// The part of `iterations` that the deferred islands get.
  [[nodiscard]] std::int64_t affordable(std::int64_t iterations) const;
  [[nodiscard]] Result solve_as_bodies(Settings settings, const Stopwatch& stopwatch, double* x);
  [[nodiscard]] Result solve_islands(const Settings& settings, const StepOptions& options,
                                     const Stopwatch& stopwatch, double* x);
  void break_off(const Settings& settings, Status status, double* x);
  [[nodiscard]] Result summarise(const Settings& settings, Result result);

  Device device_;
  Whitening whitening_;
  std::vector<int> parents_;
  std::vector<int> island_of_;
  std::vector<Island> islands_;
  std::vector<int> members_;
  std::vector<ConstraintLaw> laws_;
  std::vector<double> velocity_;
  std::vector<double> impulses_;

  DenseIsland dense_;
  /// The island that `dense_` holds, or null.
  const Island* gathered_ = nullptr;
  /// The islands that go through bodies, and their constraints.
  std::vector<Island*> deferred_;
  std::vector<int> deferred_constraints_;
  std::unique_ptr<AsBodies> as_bodies_;
};

}  // namespace stiction::joint_space
