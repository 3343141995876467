#pragma once

// The predictor and corrector of Mehrotra (1992), along the central path of barrier.hpp. It needs
// no warm start, and its count of steps hardly depends on sizes or masses.
//
// Coulomb friction is not monotone, so the path may fold back where a wedged body lets go, and the
// steps then shrink to nothing. There τ is held, and each step becomes a proximal one, with the
// velocities u + σ dx. As in pseudo-transient continuation (Kelley and Keyes 1998), the iterates
// then flow past the fold to the next branch. In a heap that moves, folds come thick and fast, and
// once τ has outrun that flow no step is long again. So each new attempt lowers τ more slowly.

#include <cmath>
#include <cstdint>

#include "methods/exact/barrier.hpp"
#include "methods/exact/stall_detector.hpp"
#include "methods/exact/system.hpp"

namespace stiction::kernels::math {

/// How the steps get past a fold. These were chosen by searches over generated stacks and heaps.
struct FoldRules {
  /// The damping rises after a jammed step, and falls after a free one.
  double jammed_step;
  double free_step;
  double after_jam;
  double after_free_step;
  double most_damping;
  /// While the damping is above the least, τ keeps the held share, and more after a short step.
  double least_damping;
  double held_share;
  double held_after_short_step;
  /// The iterates may circle instead, so the held share falls with each step that τ has not halved.
  double impatience;
  /// The weight of the corrector's second-order term.
  double curvature;
  /// σ is this times the damping, and the root of the mean ratio of velocity to impulse.
  double sigma;

  /// The first attempt's take the fewest steps on structures, and the others' jam least on heaps.
  static STICTION_HD FoldRules of(int attempt) {
    return attempt == 0 ? FoldRules{0.14, 0.42, 7.5, 0.43, 70, 0.2, 0.9, 0.16, 0.15, 0.3, 0.75}
                        : FoldRules{0.11, 0.4, 9.6, 0.18, 120, 0.13, 0.945, 0.12, 0.07, 0.5, 1.07};
  }
};

template <class Team, class System>
class InteriorPoint {
 public:
  /// Each `attempt` follows another path, since a fold in one need not be in the next.
  STICTION_HD InteriorPoint(const Team& team, const System& system, const Iterates& at, int attempt)
      : team_(team), system_(system), at_(at), states_(at.states<State>()), attempt_(attempt) {
    start(kFirstImpulse);
  }

  /// Returns whether it can go on.
  STICTION_HD bool step() {
    team_.for_each(count(), [this](int index) {
      State& own = states_[index];
      at_.lines[index] = is_contact(index) ? own.contact.linearise(law(index).mu, sigma(index))
                                           : own.row.linearise(slope(index), sigma(index));
      aim(index, {});
    });
    if (!system_.factor(team_, at_.lines)) return false;
    Gap gap = find_direction();
    const double affine = 1 / larger(gap.inverse_step, 1.0);
    // The start must dominate the answer, whose size a heavy load hides until now.
    if (infeasibility_ > kStillStarting && affine < kShortStep &&
        gap.reach > kOutgrown * first_impulse_) {
      return start(kRoomToGrow * gap.reach);
    }
    if (products_ > 0) {
      const Centring centring = centring_after(affine, gap.after(0) / products_);
      team_.for_each(count(), [&](int index) { aim(index, centring); });
      gap = find_direction();
    }
    const double longest = 1 / gap.inverse_step;
    const double step =
        smaller((longest < kBoldStep ? kToBoundaryWithCare : kToBoundary) * longest, 1.0);
    if (!std::isfinite(gap.after(step))) return false;
    const double squares = advance(step);
    infeasibility_ *= 1 - step;
    last_step_ = step;
    if (step > kTrustedStep) make_room_for(gap.reach);
    const FoldRules fold = FoldRules::of(attempt_);
    if (longest < fold.jammed_step) {
      damping_ = smaller(larger(fold.after_jam * damping_, 1.0), fold.most_damping);
    }
    if (longest > fold.free_step) damping_ *= fold.after_free_step;
    const double impedance = gap.after(step) / (attempt_ == 0 ? squares : count());
    sigma_ = damping_ > 0 && impedance > 0 ? damping_ * fold.sigma * std::sqrt(impedance) : 0;
    return waiting_.lasts(gap.after(step));
  }

  /// Whether the last step has only moved the start.
  [[nodiscard]] STICTION_HD bool has_started_again() const { return infeasibility_ == 1; }

 private:
  // These were chosen by a search over generated stacks and heaps, for the fewest steps and jams.
  static constexpr double kFirstImpulse = 15;
  static constexpr double kFirstSpeed = 0.4;
  static constexpr double kConeWeight = 5;

  // It starts again while this share of its first residual is left, if the answer seems this many
  // times its start.
  static constexpr double kStillStarting = 0.005;
  static constexpr double kOutgrown = 3;
  static constexpr double kRoomToGrow = 10;
  static constexpr double kLargestStart = 1e16;

  // Shares of the way to the boundary, of which the second is for a step shorter than the third.
  static constexpr double kToBoundary = 0.995;
  static constexpr double kToBoundaryWithCare = 0.92;
  static constexpr double kBoldStep = 0.7;
  // A shorter predictor has less to say of the curvature.
  static constexpr double kShortStep = 0.3;
  static constexpr double kLeastCentring = 1e-3;

  // Redundant contacts need some σ. Its product with the impulses must stay small, and a step of at
  // least the trusted length tells their size.
  static constexpr double kLeastSigmaTimesImpulse = 2.5e-8;
  static constexpr double kTrustedStep = 0.5;
  static constexpr double kLeastSigma = 1e-13;

  // Steps that do not halve τ, for each attempt so far.
  static constexpr int kPatience = 40;

  union State {
    ContactBarrier contact;
    RowBarrier row;
  };

  STICTION_HD void make_room_for(double impulse) {
    least_sigma_ = smaller(larger(kLeastSigmaTimesImpulse / impulse, +kLeastSigma), least_sigma_);
  }

  /// Returns whether it can go on.
  STICTION_HD_RARE bool start(double impulse) {
    if (!(impulse < kLargestStart)) return false;
    first_impulse_ = impulse;
    least_sigma_ = 1;
    make_room_for(impulse);
    infeasibility_ = last_step_ = 1;
    damping_ = sigma_ = 0;
    waiting_ = {kPatience * (1 + attempt_), kNoBound<double>};
    team_.for_each(count(), [&](int index) {
      const auto [lower, upper, anchor] = law(index).bounds;
      const double inside = smaller(impulse, (upper - lower) / 2);
      at_.x[index] = {anchor < 0 ? smaller(larger(lower + inside, 0.0), upper - inside) : 0, 0, 0};
    });
    products_ = team_.template reduce<int>(count(), [&](int& sum, int index) {
      State& own = states_[index];
      if (is_contact(index)) {
        own.contact = ContactBarrier(impulse, kFirstSpeed, cone_weight(index));
        sum += ContactBarrier::kProducts;
      } else {
        own.row = RowBarrier(law(index).bounds, impulses(index), impulse, kFirstSpeed);
        sum += own.row.products();
      }
    });
    find_velocities(team_, system_, at_.x, at_.u);
    return true;
  }

  [[nodiscard]] STICTION_HD Centring centring_after(double affine, double product) const {
    const FoldRules fold = FoldRules::of(attempt_);
    const bool at_fold = damping_ > fold.least_damping;
    const double haste = (1 + fold.impatience * waiting_.waited()) / (1 + attempt_);
    const double least =
        at_fold ? std::pow(fold.held_share, haste) + fold.held_after_short_step * (1 - last_step_)
                : kLeastCentring;
    return {larger((1 - affine) * (1 - affine), least) * product,
            (affine < kShortStep ? affine : 1) * (at_fold ? fold.curvature : 1)};
  }

  /// Returns the sum of the squares of the first impulses.
  [[nodiscard]] STICTION_HD double advance(double step) const {
    const auto squares = team_.template reduce<double>(count(), [&](double& sum, int index) {
      State& own = states_[index];
      Triple& x = at_.x[index];
      if (is_contact(index)) {
        own.contact.advance(step);
        x = own.contact.impulse(law(index).mu);
      } else {
        own.row.advance(step);
        x[0] += step * at_.dx[index][0];
      }
      sum += x[0] * x[0];
    });
    find_velocities(team_, system_, at_.x, at_.u);
    return squares;
  }

  /// After the first attempt, each contact's is from a quarter to four times the usual one.
  [[nodiscard]] STICTION_HD double cone_weight(int index) const {
    const std::uint32_t mixed =
        0x9E37'79B9U * (index + 1U) * (index + 1U + 0x85EB'CA6BU * attempt_);
    return kConeWeight * (attempt_ == 0 ? 1 : std::exp2(std::ldexp(mixed, -30) - 2));
  }

  /// A mean ratio of velocity to impulse is that of the heaviest loads, and hardly damps the light
  /// ones. So after the first attempt, each constraint has its own.
  [[nodiscard]] STICTION_HD double sigma(int index) const {
    const double damped = attempt_ == 0 ? sigma_ : sigma_ / (1 + std::abs(at_.x[index][0]));
    return least_sigma_ + damped + law(index).softness;
  }

  [[nodiscard]] STICTION_HD int count() const { return system_.island().constraints(); }
  [[nodiscard]] STICTION_HD bool is_contact(int index) const {
    return index < system_.island().contacts;
  }
  [[nodiscard]] STICTION_HD const ScaledLaw& law(int index) const {
    return system_.island().laws[index];
  }

  [[nodiscard]] STICTION_HD double slope(int index) const {
    const int anchor = law(index).bounds.scaled_by;
    if (anchor < 0) return 0;
    return at_.x[anchor][0] < 0 ? -1 : 1;
  }

  [[nodiscard]] STICTION_HD RowBarrier::Impulses impulses(int index) const {
    const int anchor = law(index).bounds.scaled_by;
    return {at_.x[index][0], anchor < 0 ? 1 : std::abs(at_.x[anchor][0])};
  }

  STICTION_HD void aim(int index, const Centring& centring) const {
    State& own = states_[index];
    at_.f[index] = is_contact(index)
                       ? own.contact.aim(at_.lines[index], law(index).mu, at_.u[index], centring)
                       : Triple{own.row.aim(impulses(index), at_.u[index][0], centring), 0, 0};
  }

  [[nodiscard]] STICTION_HD_RARE Gap find_direction() const {
    system_.solve(team_, at_.lines, at_.f, at_.dx, at_.du);
    return team_.template reduce<Gap>(count(), [&](Gap& gap, int index) {
      const Triple& dx = at_.dx[index];
      gap.reach = larger(std::abs(at_.x[index][0] + dx[0]), gap.reach);
      if (is_contact(index)) {
        const Triple u = plus(at_.u[index], plus(at_.du[index], times(dx, sigma(index))));
        return states_[index].contact.follow(law(index).mu, dx, u, gap);
      }
      const int anchor = law(index).bounds.scaled_by;
      states_[index].row.follow(impulses(index),
                                {dx[0], anchor < 0 ? 0 : slope(index) * at_.dx[anchor][0]}, gap);
    });
  }

  const Team& team_;
  const System& system_;
  const Iterates& at_;
  State* states_;
  int attempt_;
  int products_ = 0;
  double first_impulse_ = 0;
  double least_sigma_ = 0;
  /// The share of the first residual of the linear equations that is left.
  double infeasibility_ = 1;
  double last_step_ = 1;
  double damping_ = 0;
  double sigma_ = 0;
  StallDetector waiting_{kPatience, kNoBound<double>};
};

}  // namespace stiction::kernels::math
