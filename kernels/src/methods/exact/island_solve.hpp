#pragma once

// The solve of one island by the methods that factorise. They fail on different problems, so they
// take turns, with ever more patience. Every choice follows from counts, so a solve repeats
// exactly.

#include "methods/exact/best_iterate.hpp"
#include "methods/exact/interior_point.hpp"
#include "methods/exact/newton.hpp"
#include "methods/exact/obstruction.hpp"

namespace stiction::kernels::math {

/// Beside what BestIterate asks of them, the limits get `take_turn(round, best)` before each round,
/// for the methods that only a host has.
template <class Team, class System, class Limits>
class IslandSolve {
 public:
  /// Starts from the impulses `at.x`.
  STICTION_HD IslandSolve(const Team& team, const System& system, const Iterates& at,
                          double tolerance, Limits& limits)
      : team_(team),
        system_(system),
        at_(at),
        limits_(limits),
        best_(team, system, at, tolerance, limits) {}

  /// The answer is in `at.best`.
  [[nodiscard]] STICTION_HD IslandResult run(Method method) {
    const bool automatic = method == Method::automatic;
    for (int round = 0; round < rounds() && goes_on(); ++round) {
      limits_.take_turn(round, best_);
      // From a warm start, Newton's method may need only a step or two.
      if (automatic && round == 0 && best_.error() < kWarmError) {
        run_newton(Method::newton, best_.error() < kCloseError ? kClosePatience : kBriefPatience,
                   Start::warm);
      }
      for (int attempt = 1 << round >> 1; attempt < 1 << round; ++attempt) {
        if (automatic || method == Method::interior_point) run_interior_point(attempt);
      }
      if (automatic || method == Method::newton) run_round_of_newton(round, automatic);
      if (best_.at_rounding_level() && verdict_ == Status::stalled) best_.end(Status::stalled);
    }
    if (verdict_ != Status::stalled) give_way();
    best_.end(Status::stalled);
    return best_.finish();
  }

  /// Of a run that was broken off. Its best iterate is still in `at.best`.
  [[nodiscard]] STICTION_HD IslandResult so_far() const { return best_.result(); }

 private:
  /// Of Newton's method. A warm one is the best iterate too, but is thought to be close.
  enum class Start : std::uint8_t { warm, best, zero };

  static constexpr int kRounds = 4;
  // The best iterate may lie in a trap, to which every round would return.
  static constexpr int kRoundFromZero = 2;
  // A wedge may yet slide. One of up to this many constraints is cheap enough to get every round.
  static constexpr int kSmallWedge = 64;
  static constexpr int kRoundsForWedge = 2;
  // A start with a larger error has too many constraints in the wrong state for Newton's method.
  static constexpr double kWarmError = 0.05;
  static constexpr double kCloseError = 0.01;
  // Iterations that do not halve the error.
  static constexpr int kBriefPatience = 3;
  static constexpr int kClosePatience = 10;
  static constexpr int kNewtonPatience = 50;
  static constexpr int kInteriorPatience = 60;
  static constexpr int kWedgePatience = 20;
  // That of the second round. It doubles with each one after.
  static constexpr double kNewtonDamping = 1.5;
  // Impulses this many times the need are worth a look for an obstruction, and then again each time
  // that they have grown by the second factor without halving the error.
  static constexpr double kSuspectSize = 1e3;
  static constexpr double kSuspectGrowth = 100;
  static constexpr int kSuspectWait = 4;

  [[nodiscard]] STICTION_HD bool goes_on() const {
    return !best_.has_ended() && verdict_ != Status::infeasible;
  }

  [[nodiscard]] STICTION_HD bool is_large_wedge() const {
    return verdict_ == Status::diverged && system_.island().constraints() > kSmallWedge;
  }
  [[nodiscard]] STICTION_HD int rounds() const {
    return is_large_wedge() ? kRoundsForWedge : kRounds;
  }
  [[nodiscard]] STICTION_HD int patience_of(int usual) const {
    return is_large_wedge() && usual > kWedgePatience ? kWedgePatience : usual;
  }

  /// Takes a method's steps for as long as they gain. Their iterates count as those of `name`.
  template <class Stepper>
  STICTION_HD void follow(Stepper& stepper, Method name, const StallDetector& fresh) {
    StallDetector waiting = fresh;
    StallDetector since_start = fresh;
    while (best_.allows_iteration() && stepper.step()) {
      const ScaledIsland::Score score = best_.offer(name);
      // The errors from a start that was too small would be out of reach for long.
      if constexpr (requires { stepper.has_started_again(); }) {
        if (stepper.has_started_again()) since_start = fresh;
      }
      static_cast<void>(waiting.lasts(score.error));
      if (!since_start.lasts(score.error)) return;
      if (waiting.waited() < kSuspectWait || !(score.size > suspect_size_)) continue;
      suspect_size_ = kSuspectGrowth * score.size;
      if (verdict_ != Status::stalled) return;
      verdict_ = Obstruction(team_, system_, at_).find([this] { return best_.allows_iteration(); });
      if (verdict_ != Status::stalled) return;
    }
  }

  STICTION_HD_RARE void run_newton(Method name, int patience, Start start, double damping = 0) {
    if (!goes_on()) return;
    start == Start::zero ? best_.clear() : best_.restore();
    Newton newton(team_, system_, at_, start == Start::warm, damping);
    follow(newton, name,
           {patience_of(patience), start == Start::zero ? kNoBound<double> : best_.error()});
  }

  STICTION_HD void run_round_of_newton(int round, bool automatic) {
    const Start usual = round > 0 || automatic ? Start::best : Start::warm;
    run_newton(Method::newton, (automatic ? kNewtonPatience : 2 * kNewtonPatience) << round,
               round == kRoundFromZero ? Start::zero : usual, kNewtonDamping * (1 << round >> 1));
  }

  STICTION_HD_RARE void follow_central_path(int attempt, int patience) {
    InteriorPoint method(team_, system_, at_, attempt);
    follow(method, Method::interior_point, {patience, kNoBound<double>});
  }

  STICTION_HD void run_interior_point(int attempt) {
    if (!goes_on()) return;
    follow_central_path(attempt, patience_of(kInteriorPatience * (1 + attempt)));
    // Near its end the path is lost in rounding, and a few of Newton's steps finish it. More get
    // past the kink where an impulse that scales a bound changes its sign.
    run_newton(Method::interior_point, kBriefPatience << (attempt + 1) / 2, Start::warm);
  }

  /// Ends a solve that has met an obstruction, with the answer of a softer problem.
  STICTION_HD_RARE void give_way() {
    suspect_size_ = kNoBound<double>;
    if (best_.has_ended()) return;
    const Obstruction obstruction(team_, system_, at_);
    obstruction.soften(true);
    best_.forget();
    follow_central_path(0, kWedgePatience);
    obstruction.soften(false);
    best_.overrule(verdict_);
  }

  const Team& team_;
  const System& system_;
  const Iterates& at_;
  Limits& limits_;
  BestIterate<Team, System, Limits> best_;
  double suspect_size_ = kSuspectSize;
  Status verdict_ = Status::stalled;
};

}  // namespace stiction::kernels::math
