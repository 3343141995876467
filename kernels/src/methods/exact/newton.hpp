#pragma once

// Semi-smooth Newton. It needs a regular Jacobian, which redundant contacts deny it. So it solves a
// series of proximal problems, each about the answer c of the last, with the velocities
//
//   v = W x + q + σ (x - c)
//
// Each is the root of the function of Alart and Curnier (1991), for any ρ > 0:
//
//   F(x) = x - Π(z),   z = x - ρ v
//
// Π clamps a bounded row, makes a normal impulse non-negative, and projects the tangents on the
// disc of μ times that. F is smooth wherever no constraint changes its state, so a step holds every
// state fixed, and solves the linear equations that are left.
//
// A small σ makes the series converge fast, and a large one makes each problem easy. In a pile, a
// few wedged contacts keep changing state while the rest have settled. So each constraint has its
// own σ: it falls everywhere after a success, and rises only where the residual lingers.
//
// In a heap that moves, too many states change for any proximal problem to be worth solving. There
// each step has a new centre, and σ follows the residual (Kelley and Keyes 1998). It is relative
// to the constraint's own load, so that a heavy body's contacts change as freely as a light one's:
//
//   σ = min(damping ‖F‖∞/(1 + |x_n|), 1)

#include <cmath>
#include <limits>

#include "methods/exact/system.hpp"

namespace stiction::kernels::math {

template <class Team, class System>
class Newton {
 public:
  /// Starts from the impulses `at.x`, whose velocities are `at.u`. With a `damping`, σ follows the
  /// residual.
  STICTION_HD Newton(const Team& team, const System& system, const Iterates& at, bool warm,
                     double damping)
      : team_(team),
        system_(system),
        at_(at),
        states_(at.states<State>()),
        damping_(damping),
        hopeful_(warm) {
    team_.for_each(count(), [this](int index) { states_[index] = {at_.x[index]}; });
    const Residual start = begin_problem();
    const double sigma =
        warm ? smaller(larger(least_sigma(start), +kLeastSigma), +kFirstSigma) : kFirstSigma;
    team_.for_each(count(), [&](int index) { states_[index].sigma = sigma; });
  }

  /// Returns whether it can go on.
  STICTION_HD bool step() {
    ++steps_;
    team_.for_each(count(), [this](int index) { linearise(index); });
    if (!system_.factor(team_, at_.lines)) return give_up_problem();
    system_.solve(team_, at_.lines, at_.f, at_.dx, nullptr);
    Residual now;
    const double misfit = search_line(now);
    if (damping_ > 0 && std::isfinite(now.norm())) return follow_residual();
    if (now.norm() <= kAccuracy * now.pull()) return accept_problem();
    const bool dashed =
        hopeful_ && (steps_ > kQuickSteps || now.norm() > kHopelessGrowth * first_residual_);
    if (dashed || steps_ == kMostSteps || !std::isfinite(now.norm())) return give_up_problem();
    if (steps_ >= kQuickSteps || misfit != now.largest) stiffen(kLingering * misfit);
    return true;
  }

 private:
  // σ is relative to W's diagonal. Below the least, rounding swamps the redundant directions.
  static constexpr double kFirstSigma = 1e-2;
  static constexpr double kLeastSigma = 1e-12;
  static constexpr double kMostSigma = 3;
  // σ also stays above this part of the relative residual, which bounds a step along a null space.
  static constexpr double kSigmaPerResidual = 0.1;
  // A warm start begins with only that, in the hope of needing one step. If that goes wrong, it
  // soon starts again with this σ.
  static constexpr double kHopelessGrowth = 100;
  static constexpr double kSigmaAfterHope = 3e-3;

  // A proximal problem is solved once its residual is this part of the pull σ (x - c).
  static constexpr double kAccuracy = 0.3;
  static constexpr int kQuickSteps = 2;
  static constexpr int kMostSteps = 8;
  static constexpr double kAfterOneStep = 0.03;
  static constexpr double kAfterQuickSuccess = 0.1;
  static constexpr double kAfterSuccess = 0.3;
  static constexpr double kAfterFailure = 3;
  // The series creeps if the residual keeps this part from one centre to the next. Load is then
  // shifting between redundant contacts, and the centre leads by the last move to hurry it along.
  static constexpr double kCreeping = 0.7;
  // The residual lingers at a constraint that has this part of the largest.
  static constexpr double kLingering = 0.1;
  static constexpr double kAfterLingering = 4;

  // A full step that raises the residual often finds the right states for the next, and a search
  // for descent takes more steps in all. So the line search only cuts back an explosion.
  static constexpr double kMostGrowth = 1e4;
  static constexpr double kBacktrack = 0.3;
  static constexpr double kShortestStep = 1e-6;

  /// As good as infinite, and still safe to multiply.
  static constexpr double kRigid = 1e30;

  struct State {
    Triple centre{};
    Triple last_answer{};
    double sigma = 0;
    /// The largest entry of F after the full step.
    double misfit = 0;
  };

  /// The squares of F, of σ (x - c) and of x, and the largest entry of F.
  struct Residual : Totals<3> {
    [[nodiscard]] STICTION_HD double norm() const { return std::sqrt(sums[0]); }
    [[nodiscard]] STICTION_HD double size() const { return std::sqrt(sums[2]); }
    /// No less than the residual that rounding allows.
    [[nodiscard]] STICTION_HD double pull() const {
      return larger(std::sqrt(sums[1]), 16 * std::numeric_limits<double>::epsilon() * size());
    }
  };

  /// A constraint at the iterate.
  struct Point {
    Triple v;
    Triple z;
    double tangent_stiffness;  ///< 1/ρ
  };

  [[nodiscard]] STICTION_HD int count() const { return system_.island().constraints(); }
  [[nodiscard]] STICTION_HD bool is_contact(int index) const {
    return index < system_.island().contacts;
  }
  [[nodiscard]] STICTION_HD const ScaledLaw& law(int index) const {
    return system_.island().laws[index];
  }

  static STICTION_HD double least_sigma(const Residual& residual) {
    return kSigmaPerResidual * residual.norm() / (1 + residual.size());
  }

  [[nodiscard]] STICTION_HD Point point(int index) const {
    const State& own = states_[index];
    const Triple& x = at_.x[index];
    const Triple v = plus(at_.u[index], times(minus(x, own.centre), own.sigma));
    const double stiffness = law(index).tangent_diagonal + own.sigma;
    const double rho = 1 / stiffness;
    return {v,
            {x[0] - v[0] / (law(index).normal_diagonal + own.sigma), x[1] - rho * v[1],
             x[2] - rho * v[2]},
            stiffness};
  }

  /// Π(z) of the impulse that scales a row's bounds.
  [[nodiscard]] STICTION_HD double anchor_of(int index) const {
    const int anchor = law(index).bounds.scaled_by;
    if (anchor < 0) return 0;
    const auto [lower, upper] = law(anchor).bounds_at(at_.x);
    const double z = point(anchor).z[0];
    return is_contact(anchor) ? larger(z, 0.0) : smaller(larger(z, lower), upper);
  }

  [[nodiscard]] STICTION_HD Triple projected(int index, const Triple& z) const {
    if (!is_contact(index)) {
      const auto [lower, upper] = law(index).bounds.scaled(anchor_of(index));
      return {smaller(larger(z[0], lower), upper), 0, 0};
    }
    const double normal = larger(z[0], 0.0);
    const double radius = law(index).mu * normal;
    const double square = z[1] * z[1] + z[2] * z[2];
    const double shrink = square > radius * radius ? radius / std::sqrt(square) : 1;
    return {normal, shrink * z[1], shrink * z[2]};
  }

  [[nodiscard]] STICTION_HD_RARE Residual evaluate(bool marks = false) const {
    return team_.template reduce<Residual>(count(), [&](Residual& found, int index) {
      const Triple& x = at_.x[index];
      const Triple miss = minus(x, projected(index, point(index).z));
      const Triple pull = times(minus(x, states_[index].centre), states_[index].sigma);
      found.merge({{dot(miss, miss), dot(pull, pull), dot(x, x)}, largest_magnitude(miss)});
      if (marks) states_[index].misfit = largest_magnitude(miss);
    });
  }

  // A direction that is free gets the equation v + dv = 0. Any other has its impulse prescribed.
  STICTION_HD void linearise(int index) const {
    const Point now = point(index);
    const Triple& x = at_.x[index];
    const double sigma = states_[index].sigma;
    Linearisation line;
    Triple f = opposite(x);
    const auto set_free = [&](int k, double v) {
      line.a[k] = sigma;
      line.b[k] = 1;
      f[k] = -v;
    };
    if (!is_contact(index)) {
      const double anchor = anchor_of(index);
      const auto [lower, upper] = law(index).bounds.scaled(anchor);
      const double bound = now.z[0] <= lower ? lower : upper;
      if (lower < now.z[0] && now.z[0] < upper) {
        set_free(0, now.v[0]);
      } else if (anchor == 0) {
        f[0] += bound;
      } else {
        line.k = bound / anchor;
        f[0] += line.k * at_.x[law(index).bounds.scaled_by][0];
      }
    } else if (now.z[0] > 0) {
      set_free(0, now.v[0]);
      const double mu = law(index).mu;
      const double tangent = slip_of(now.z);
      // Friction that would reverse passes through sticking, or else it flips back and forth.
      const bool reverses = x[0] > 0 && now.z[1] * x[1] + now.z[2] * x[2] < 0;
      if (mu > 0 && (reverses || tangent <= mu * now.z[0])) {
        set_free(1, now.v[1]);
        set_free(2, now.v[2]);
      } else if (mu > 0) {
        // Let t = z_t/‖z_t‖, let p be across it, and let κ = μ z_n/‖z_t‖. Then F = 0 means
        //
        //   t·x_t = μ x_n,   p·v_t + e p·x_t = 0   with e = (1 - κ)/(κ ρ)
        const double e = smaller((tangent / (mu * now.z[0]) - 1) * now.tangent_stiffness, +kRigid);
        line.t = {now.z[1] / tangent, now.z[2] / tangent};
        line.k = mu;
        const Triple own = line.to_own_axes(x);
        f[1] = mu * x[0] - own[1];
        set_free(2, line.to_own_axes(now.v)[2] + e * own[2]);
        line.a[2] += e;
      }
    }
    at_.lines[index] = line;
    at_.f[index] = f;
  }

  /// Returns the largest entry of F after the full step.
  STICTION_HD double search_line(Residual& now) const {
    Triple* const before = at_.du;
    double misfit = 0;
    for (double share = 1;; share *= kBacktrack) {
      team_.for_each(count(), [&](int index) {
        if (share == 1) before[index] = at_.x[index];
        at_.x[index] = plus(before[index], times(at_.dx[index], share));
      });
      find_velocities(team_, system_, at_.x, at_.u);
      now = evaluate(/*marks=*/share == 1);
      if (share == 1) misfit = now.largest;
      if (now.norm() <= kMostGrowth * first_residual_ || share < kShortestStep) return misfit;
    }
  }

  STICTION_HD void stiffen(double threshold) const {
    team_.for_each(count(), [&](int index) {
      State& own = states_[index];
      if (own.misfit > threshold) own.sigma = smaller(kAfterLingering * own.sigma, +kMostSigma);
    });
  }

  STICTION_HD bool accept_problem() {
    const double factor =
        steps_ <= kQuickSteps ? (steps_ == 1 ? kAfterOneStep : kAfterQuickSuccess) : kAfterSuccess;
    const double residual_before = first_residual_;
    team_.for_each(count(), [this](int index) { states_[index].centre = at_.x[index]; });
    const double least = larger(least_sigma(begin_problem()), +kLeastSigma);
    const bool leads = accepted_ && first_residual_ > kCreeping * residual_before;
    team_.for_each(count(), [&](int index) {
      State& own = states_[index];
      if (leads) own.centre = plus(own.centre, minus(at_.x[index], own.last_answer));
      own.last_answer = at_.x[index];
      own.sigma = larger(factor * own.sigma, least);
    });
    hopeful_ = false;
    return accepted_ = true;
  }

  STICTION_HD bool follow_residual() {
    team_.for_each(count(), [this](int index) { states_[index].centre = at_.x[index]; });
    const double speed = damping_ * begin_problem().largest;
    team_.for_each(count(), [&](int index) {
      const double sigma = speed / (1 + std::abs(at_.x[index][0]));
      states_[index].sigma = smaller(larger(sigma, +kLeastSigma), 1.0);
    });
    return true;
  }

  STICTION_HD bool give_up_problem() {
    team_.for_each(count(), [this](int index) {
      State& own = states_[index];
      own.sigma = hopeful_ ? larger(own.sigma, +kSigmaAfterHope)
                           : smaller(kAfterFailure * own.sigma, +kMostSigma);
      at_.x[index] = own.centre;
    });
    find_velocities(team_, system_, at_.x, at_.u);
    begin_problem();
    hopeful_ = false;
    return true;
  }

  STICTION_HD Residual begin_problem() {
    const Residual residual = evaluate();
    steps_ = 0;
    first_residual_ = residual.norm();
    return residual;
  }

  const Team& team_;
  const System& system_;
  const Iterates& at_;
  State* states_;
  double damping_;
  bool hopeful_;
  int steps_ = 0;  ///< On this proximal problem.
  bool accepted_ = false;
  double first_residual_ = 0;
};

}  // namespace stiction::kernels::math
