#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <stop_token>

#include "stiction/kernels/result.hpp"

namespace stiction {

/// How far a running solve has come.
struct Progress {
  std::int64_t iterations = 0;
  double error = 0;  ///< The least that a check has found so far.
  double seconds = 0;
};

struct Settings {
  /// The error to reach. 0 runs exactly `max_iterations` sweeps, with the status `unchecked`.
  double tolerance = 1e-6;
  /// Sweeps, steps of the other methods, and pivots, all together.
  std::int64_t max_iterations = 100'000;
  /// In seconds.
  double time_limit = std::numeric_limits<double>::infinity();
  /// The factor on each step, between 0 and 2. Above 1 it over-relaxes.
  double relaxation = 1;
  ErrorMeasure error_measure = ErrorMeasure::scaled;
  Variant variant = Variant::automatic;
  /// Ends the solve with its best iterate and the status `interrupted`.
  std::stop_token stop{};
  /// Called on the solving thread between runs of iterations.
  std::function<void(const Progress&)> on_progress{};
  /// Gauss-Seidel makes this many sweeps, up to `max_iterations`, even from a warm start that would
  /// pass. A body at rest then does not creep at the speed that the tolerance allows.
  std::int64_t min_iterations = 0;
  /// A floor under the divisor of the error, in units of velocity. It keeps a world that needs next
  /// to nothing from being solved for its noise.
  double least_q_norm = 0;
  /// For contacts, `automatic` is plain Gauss-Seidel with a tolerance of 0 or a named variant.
  /// There, only `pgs` may be named, or `gradient` if no variant is.
  Method method = Method::automatic;
  /// Called just before each look at `stop`, also inside a factorisation and on any of the solve's
  /// threads, so that a host can attend to its signals. It must be quick, and must not throw.
  std::function<void()> on_poll{};
  /// Lets a contact solver keep the order of elimination of an island that has only lost contacts
  /// between its bodies, or blocks of its W. The last bits then depend on the earlier solves too.
  bool keep_analysis = false;
};

}  // namespace stiction
