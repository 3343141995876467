#pragma once

#include <cstdint>
#include <limits>

#include "methods/exact/stall_detector.hpp"
#include "methods/exact/system.hpp"

namespace stiction::kernels::math {

/// How the solve of one island has ended.
struct IslandResult {
  /// `solved` is only its own finding, which a check must confirm.
  Status status = Status::stalled;
  /// The one that found its impulses. It is `automatic` if they are still those of the start.
  Method method = Method::automatic;
  std::int64_t iterations = 0;
};

/// What the methods of one island share: the best iterate, the limits, and the verdict.
///
/// `limits.ends(iterations, error, status)` is asked before each iteration, and may set the status.
template <class Team, class System, class Limits>
class BestIterate {
 public:
  /// Starts from the impulses `at.x`.
  STICTION_HD BestIterate(const Team& team, const System& system, const Iterates& at,
                          double tolerance, Limits& limits)
      : team_(team),
        system_(system),
        at_(at),
        limits_(limits),
        tolerance_(kMargin * tolerance),
        target_(tolerance_) {
    update_velocities();
    keep(island().score(team_, at_.x, at_.u));
    first_error_ = best_.error;
    if (best_.error <= tolerance_) end(Status::solved);
  }

  /// Counts an iteration, unless the solve has ended or now must.
  [[nodiscard]] STICTION_HD bool allows_iteration() {
    if (ended_) return false;
    ended_ = limits_.ends(result_.iterations, best_.error, result_.status);
    if (!ended_) ++result_.iterations;
    return !ended_;
  }

  /// Looks at `at.x` and its velocities, and keeps it if it is the best. It spoils `at.f` and
  /// `at.dx`.
  STICTION_HD_RARE ScaledIsland::Score offer(Method method) {
    const ScaledIsland::Score score = island().score(team_, at_.x, at_.u);
    if (ended_ || !is_better(score)) return score;
    keep(score);
    result_.method = method;
    if (score.error > target_) return score;
    // The check sees the caller's precision, in which a better iterate may yet pass.
    if (rounded_error() <= tolerance_) end(Status::solved);
    target_ = kSharpening * score.error;
    if (++failures_ == kMostFailures) end(Status::stalled);
    return score;
  }

  /// Makes the best iterate the present one.
  STICTION_HD void restore() const {
    team_.for_each(island().constraints(), [this](int index) { at_.x[index] = at_.best[index]; });
    update_velocities();
  }

  /// Makes zero the present iterate.
  STICTION_HD void clear() const {
    team_.for_each(island().constraints(), [this](int index) { at_.x[index] = {}; });
    update_velocities();
  }

  STICTION_HD void update_velocities() const { find_velocities(team_, system_, at_.x, at_.u); }

  /// Takes the next iterate whatever its error, since the laws have changed.
  STICTION_HD void forget() { best_ = last_gain_ = {kNoBound<double>, 0}; }

  /// Whatever was found before.
  STICTION_HD void overrule(Status status) {
    result_.status = status;
    ended_ = true;
  }

  STICTION_HD void end(Status status) {
    if (!ended_) result_.status = status;
    ended_ = true;
  }

  /// `at.best` is worth handing to the caller unless its method is `automatic`.
  [[nodiscard]] STICTION_HD IslandResult finish() {
    const bool doubtful = result_.status != Status::solved && result_.method != Method::automatic;
    if (doubtful && !(rounded_error() < first_error_)) result_.method = Method::automatic;
    return result_;
  }

  [[nodiscard]] STICTION_HD const Team& team() const { return team_; }
  [[nodiscard]] STICTION_HD const System& system() const { return system_; }
  [[nodiscard]] STICTION_HD const ScaledIsland& island() const { return system_.island(); }
  [[nodiscard]] STICTION_HD const Iterates& iterates() const { return at_; }
  [[nodiscard]] STICTION_HD const IslandResult& result() const { return result_; }
  [[nodiscard]] STICTION_HD std::int64_t iterations() const { return result_.iterations; }
  [[nodiscard]] STICTION_HD bool has_ended() const { return ended_; }
  [[nodiscard]] STICTION_HD double error() const { return best_.error; }

  /// Whether the best error is as low as float64 can tell.
  [[nodiscard]] STICTION_HD bool at_rounding_level() const {
    return best_.error <= kRoundingsInAnError * kEpsilon * best_.size;
  }

 private:
  // The check adds the same terms in another order.
  static constexpr double kMargin = 0.95;
  static constexpr double kSharpening = 0.25;
  static constexpr int kMostFailures = 4;
  static constexpr double kRoundingsInAnError = 32;
  static constexpr double kIdleGrowth = 1e3;
  // Impulses this many times the need are of use only in an answer that is better than rough.
  static constexpr double kHugeSize = 1e7;
  static constexpr double kRoughError = 1e-3;
  static constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

  /// Huge impulses can cancel by luck, so their rounding counts against them. Nor may they grow far
  /// for a slight gain, as they do where a body is squeezed.
  [[nodiscard]] STICTION_HD bool is_better(const ScaledIsland::Score& score) const {
    const bool slight = score.error > larger(last_gain_.error / 2, tolerance_);
    if (slight && score.size > kIdleGrowth * (1 + last_gain_.size)) return false;
    if (score.error > larger(+kRoughError, tolerance_) && score.size > kHugeSize) return false;
    return score.error + kEpsilon * score.size < best_.error + kEpsilon * best_.size;
  }

  STICTION_HD void keep(const ScaledIsland::Score& score) {
    best_ = score;
    if (!(score.error > last_gain_.error / 2)) last_gain_ = score;
    // Unlike for_each, this is never broken off.
    team_.distribute(island().constraints(), [this](int index) { at_.best[index] = at_.x[index]; });
    team_.sync();
  }

  [[nodiscard]] STICTION_HD double rounded_error() const {
    team_.for_each(island().constraints(),
                   [this](int index) { at_.f[index] = island().rounded(index, at_.best[index]); });
    find_velocities(team_, system_, at_.f, at_.dx);
    return island().score(team_, at_.f, at_.dx).error;
  }

  const Team& team_;
  const System& system_;
  const Iterates& at_;
  Limits& limits_;
  double tolerance_;
  double target_;
  double first_error_ = 0;
  ScaledIsland::Score best_{};
  /// The last to have halved the error.
  ScaledIsland::Score last_gain_{kNoBound<double>, 0};
  IslandResult result_{};
  int failures_ = 0;
  bool ended_ = false;
};

}  // namespace stiction::kernels::math
