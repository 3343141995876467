#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "contact/methods/system.hpp"
#include "driver.hpp"

namespace stiction::methods {

/// The error at which an iterate is worth a check. The check sees the impulses rounded to the
/// caller's precision, so it may fail where the method's own error passes.
class InnerTolerance {
 public:
  explicit InnerTolerance(double tolerance) : target_(tolerance) {}

  [[nodiscard]] double target() const { return target_; }

  /// After a failed check of an iterate with this error. Returns false once that rounding must be
  /// all that is left.
  [[nodiscard]] bool sharpen(double error) {
    target_ = kSharpening * error;
    return ++failures_ < kMostFailures;
  }

 private:
  static constexpr int kMostFailures = 4;
  static constexpr double kSharpening = 0.25;

  double target_;
  int failures_ = 0;
};

/// What the methods of one island share: the best iterate, the limits, and the verdict.
class BestIterate {
 public:
  struct Terms {
    /// The solve stalls once its nominal costs add up to this.
    double budget = std::numeric_limits<double>::infinity();
    /// Whether the caller's impulses are floats.
    bool in_float = false;
    /// Whether its error is that of the whole problem.
    bool reports_error = true;
    /// When the callback is next due, in seconds. All islands share it.
    double* next_report = nullptr;
  };

  /// `start` is in the given units, and `so_far` is the result that came with it.
  BestIterate(const ScaledSystem& system, const Values& start, const Result& so_far,
              const Settings& settings, const Stopwatch& stopwatch, const Terms& terms);

  /// Counts an iteration of the given nominal cost, unless the solve has ended or now must.
  [[nodiscard]] bool allows_iteration(double cost);

  /// Looks at an iterate with its velocities, and keeps it if it is the best. Returns its error.
  double offer(std::span<const double> x, std::span<const double> u);

  /// Counts what an iteration costs beyond the usual.
  void charge(double cost) { spent_ += cost; }

  /// The best iterate in the given units, if it is better in the caller's precision than the one
  /// that the caller has.
  [[nodiscard]] std::optional<Values> take_improvement();

  /// Goes on from the caller's impulses, after others have worked on them up to so many iterations.
  void resume(const Values& start, std::int64_t iterations, double cost);

  /// Names the method whose iterations follow.
  void begin_turn(Method method) { turn_ = method; }

  void end(Status status) { verdict_ = verdict_.value_or(status); }

  /// Whether the best error is as low as float64 can tell.
  [[nodiscard]] bool at_rounding_level() const;

  [[nodiscard]] std::optional<Status> verdict() const { return verdict_; }
  [[nodiscard]] const Values& best() const { return best_; }
  [[nodiscard]] double best_error() const { return best_error_; }
  [[nodiscard]] Method best_method() const { return best_method_; }
  [[nodiscard]] std::int64_t iterations() const { return iterations_; }
  [[nodiscard]] double spent() const { return spent_; }

 private:
  [[nodiscard]] double error_of(const Values& x) const;
  [[nodiscard]] double rounded_best_error() const;

  const ScaledSystem* system_;
  const Settings* settings_;
  const Stopwatch* stopwatch_;
  Terms terms_;
  Values best_;
  double best_error_;
  double callers_error_;
  Method best_method_;
  Method turn_;
  std::optional<Status> verdict_;
  std::int64_t iterations_;
  double spent_ = 0;
  InnerTolerance inner_;
};

/// Tells a method when it has gone too long without halving the least error that it has seen.
class StallDetector {
 public:
  StallDetector(int iterations, double error)
      : iterations_(iterations), left_(iterations), mark_(error) {}

  /// After `spent` more iterations, which led to `error`.
  [[nodiscard]] bool lasts(double error, int spent = 1) {
    left_ -= spent;
    if (error < mark_ / 2) {
      mark_ = error;
      left_ = iterations_;
    }
    return left_ > 0;
  }

 private:
  int iterations_;
  int left_;
  double mark_;
};

}  // namespace stiction::methods
