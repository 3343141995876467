#pragma once

#include <cstdint>

#include "stiction/kernels/internal/host_device.hpp"
#include "stiction/kernels/result.hpp"

namespace stiction::kernels {

/// What a solve is asked to reach, and with what.
struct StopCriteria {
  double tolerance = 0;
  std::int64_t max_sweeps = 0;
  /// The most checks after the first, for a solve that is queued in advance. 0 means no limit.
  int max_checks = 0;
  ErrorMeasure measure = ErrorMeasure::scaled;
  Variant variant = Variant::reference;
  std::int64_t min_sweeps = 0;
  double least_q = 0;
  Method method = Method::pgs;
  /// A world of up to this many constraints has only `brief_sweeps`, since a later stage suits it.
  int most_brief_constraints = 0;
  std::int64_t brief_sweeps = 0;
  /// For queued gradient steps: the results are those of earlier stages. A world that they have
  /// left at `iteration_limit` gets the rest of `max_sweeps`, and any other that is open only a
  /// check.
  bool resumes = false;
  /// Whether sparse factors may keep the analysis of a graph that had more edges.
  bool keeps_analysis = false;
};

/// Whether a later stage of a queued solve has anything to do.
STICTION_HD bool is_open(const Result& result) {
  return result.status != Status::solved && result.status != Status::invalid_input;
}

/// The first bad value in a problem.
struct Fault {
  enum class Kind : std::uint8_t {
    none,
    // Of a sparse problem.
    row_starts,
    columns,
    // Of a dense or a sparse problem.
    matrix,
    q,
    mu,
    bounds,
    scaled_by,
    // Of a problem of bodies.
    world,
    articulation,
    inverse_mass,
    inverse_inertia,
    link_mass,
    link_columns,
    body_motion,
    contact_bodies,
    contact_normal,
    contact_vectors,
    contact_material,
    row_bodies,
    row_terms,
    row_compliance,
    row_bounds,
    row_scaled_by,
    // Of any problem.
    impulse,
  };
  Kind kind = Kind::none;
  int index = 0;
  int column = 0;

  /// Keeps the fault of the lowest kind and index, so that the order of merges does not matter.
  STICTION_HD void merge(const Fault& other) {
    if (other.kind == Kind::none) return;
    if (kind == Kind::none || other.kind < kind || (other.kind == kind && other.index < index)) {
      *this = other;
    }
  }
};

/// What a solve knows of a constraint's island. While that is open, the label is its number.
struct IslandLabel {
  static constexpr int kSolved = -1;

  /// The label of an island that has diverged, and from that label its number again.
  static STICTION_HD int diverged(int island) { return -2 - island; }
};

/// The state of a solve. It lives in the back end's memory, where the rules of methods/stopping.hpp
/// move it on, so that no sweep waits for the host.
struct SolveState {
  StopCriteria criteria{};
  Fault fault{};
  Status status = Status::invalid_input;
  bool running = true;
  /// A kernel gave up a wait between its blocks.
  bool expired = false;
  int checks = 0;
  /// The world's constraints, once it has had a check, and how many of its islands have stopped.
  int constraints = 0;
  int closed_islands = 0;

  std::int64_t sweeps = 0;
  std::int64_t checked_at = -1;
  std::int64_t next_check = 0;
  unsigned long long columns_read = 0;  // the type of CUDA's atomicAdd

  /// Both are of a matrix.
  double largest_diagonal = 0;
  double largest_need = 0;
  /// 1/‖F(0)‖ of the open islands, which makes steps relative. It is 0 until they are measured.
  double scale = 0;
  /// scale ‖ρ Δx‖ over the last sweep: a free estimate of the error, which decides when to check.
  double step = 0;
  double step_target = 0;

  double best_error = 0;
  /// When an island last made a real gain.
  std::int64_t gain_at = 0;
};

STICTION_HD Result result_of(const SolveState& state, Backend backend) {
  const auto sweeps = static_cast<double>(state.sweeps);
  return {.status = state.status,
          .backend = backend,
          .variant = state.criteria.variant,
          .method = state.criteria.method,
          .iterations = state.sweeps,
          .error = state.best_error,
          .columns_read = sweeps > 0 ? static_cast<double>(state.columns_read) / sweeps : 0};
}

namespace cpu {
class Interruption;
}

/// A back end's hold on one started solve. Every call but state() only queues work.
class Sweeper {
 public:
  Sweeper() = default;
  Sweeper(const Sweeper&) = delete;
  Sweeper& operator=(const Sweeper&) = delete;
  virtual ~Sweeper() = default;

  /// Runs up to `sweeps` sweeps, and stops early where a check falls due.
  virtual void advance(std::int64_t sweeps) = 0;

  enum class When : std::uint8_t { due, now };
  /// Certifies the iterate in float64, keeps it if it is the best, and decides how to go on.
  virtual void check(When when) = 0;

  /// Gives the sweeps that follow a check Nesterov's momentum, for the rest of the solve. Returns
  /// false if this schedule or this problem has none. It may wait for the queued work.
  virtual bool accelerate() { return false; }

  /// Waits for the queued work.
  virtual SolveState state() = 0;

  /// Once this has passed, any call on the CPU may throw cpu::BrokenOff, and the solve can go no
  /// further. The caller's arrays then hold what the last whole check gave them. It may be null.
  virtual void heed(const cpu::Interruption* /*interruption*/) {}
};

}  // namespace stiction::kernels
