#pragma once

#include <cstdint>
#include <limits>

#include "stiction/kernels/result.hpp"

namespace stiction::kernels {

/// What turns the scaled program's figures into those of the caller's error measure.
struct PdhgUnits {
  double bound_scale = 1;
  double cost_scale = 1;
  // The sizes below are in the scaled program's units.
  /// The caller's offset, and what the columns that were left out add to the objective.
  double offset = 0;
  double fixed_objective = 0;
  /// The scales of what has no size of its own. No line's is smaller in the host's check.
  double least_bound = 1;
  double least_cost = 1;
  double least_objective = 1;
  /// The geometric means of the entries of x and y that exceeded those at the last check.
  double typical_x = 0;
  double typical_y = 0;
  /// These count the rows and columns that are not left out.
  int rows = 0;
  int columns = 0;
};

/// The scaling leaves ‖A‖₂ ≤ 1, and so do all later paces, so this step always converges.
inline constexpr double kSafeStep = 0.998;

/// The state of a solve, apart from its vectors. The rules of methods/pdhg/rules.hpp move it on
/// wherever the iteration runs, and count iterations, never time.
struct PdhgState {
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  PdhgUnits units{};
  /// 0 runs `max_iterations` iterations, whatever they find.
  double tolerance = 0;
  std::int64_t max_iterations = 0;
  bool in_float = false;

  /// Once it stops running, the status is a claim that the host has yet to check.
  bool running = true;
  Status status = Status::unchecked;
  /// No ray is claimed until this iteration is past.
  std::int64_t rays_after = 0;

  std::int64_t iterations = 0;
  std::int64_t restarted_at = 0;
  std::int64_t next_check = 1;

  /// The primal step is step/weight, and the dual one is step × weight, times each line's pace.
  double step = kSafeStep;
  double weight = 1;
  double offset_sum = 0;
  /// The weight under which the two residuals were closest, and the logarithm of their ratio.
  double fallback_weight = 1;
  double fallback_skew = kInfinity;

  /// The fixed-point error at the start of the epoch, and at the last check.
  double first_distance = 0;
  double last_distance = 0;

  double best_error = kInfinity;
  /// The error at the last real gain, and when that was.
  double gain_error = kInfinity;
  std::int64_t gain_at = 0;
};

/// The pairs (x, y) that a check leaves behind. T is one step of plain PDHG.
enum class PdhgPoint : std::uint8_t {
  best,   ///< The T(z) with the least error so far.
  image,  ///< The last T(z).
  move,   ///< The last T(z) − z.
};

}  // namespace stiction::kernels
