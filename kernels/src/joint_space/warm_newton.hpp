#pragma once

// Semi-smooth Newton for a start that is close, as that of a time step is. Its σ keeps the loads of
// redundant contacts from overshooting, and falls with the residual, as in Levenberg and
// Marquardt's method. It has none of the scaling and safeguards of methods/exact/newton.hpp, which
// would cost more than the step or two that it usually takes.

#include "exec/team.hpp"
#include "joint_space/alart_curnier.hpp"

namespace stiction::kernels::joint {

/// The largest of values that are not negative. One that is NaN counts as infinite.
struct Largest {
  double value = 0;

  STICTION_HD void add(double own) {
    value = math::larger(std::isnan(own) ? HUGE_VAL : own, value);
  }
  STICTION_HD void merge(const Largest& other) { value = math::larger(other.value, value); }
};

/// Where nothing is needed, the error is absolute.
STICTION_HD double divisor_of(double need, double least) {
  const double divisor = math::larger(need, least);
  return divisor > 0 ? divisor : 1;
}

/// Each has an entry for each constraint.
struct WarmArrays {
  /// The start and its velocities, and then the best iterate. The velocities are spoilt.
  Triple* best = nullptr;
  Triple* u = nullptr;
  Triple* x = nullptr;
  Triple* dx = nullptr;
  /// The right side of a step, and then what it adds to the velocities.
  Triple* f = nullptr;
  Linearisation* lines = nullptr;

  template <class Memory>
  STICTION_HD void plan(Memory& memory, int constraints) {
    for (Triple** array : {&best, &u, &x, &dx, &f}) memory.provide(*array, constraints);
    memory.provide(lines, constraints);
  }
};

/// Residuals, as velocities.
struct WarmGoal {
  /// The divisor of the error.
  double need = 1;
  double residual = 0;
  /// A start within this is left as it is.
  double of_start = 0;
  int most_steps = 0;
};

struct WarmOutcome {
  int steps = 0;
  bool passed = false;
};

template <class Team, class System>
class WarmNewton {
 public:
  STICTION_HD WarmNewton(const Team& team, const System& system, const WarmArrays& at)
      : team_(team), system_(system), at_(at) {}

  [[nodiscard]] STICTION_HD WarmOutcome run(const WarmGoal& goal) const {
    copy(at_.best, at_.x);
    double residual = largest_residual();
    if (residual <= goal.of_start) return {0, true};
    // While all contacts stick, a close start needs one undamped step.
    bool damps = residual > kCloseStart * goal.need || has_sliding_contact();
    double usual_sigma = kSigmaPerError;
    double sigma_per_error = usual_sigma;
    double most_growth = kMostGrowth;
    double least = residual;
    int steps = 0;
    int in_vain = 0;
    while (steps < goal.most_steps && std::isfinite(residual)) {
      const double error = math::smaller(residual / goal.need, 1.0);
      ++steps;
      if (!find_step(math::larger(damps ? sigma_per_error * error : 0, +kLeastSigma<Real>))) break;
      damps = true;
      const double before = residual;
      residual = search_line(most_growth * before);
      if (residual < least) {
        least = residual;
        in_vain = 0;
        copy(at_.x, at_.best);
      } else if (++in_vain % kStepsOfCycle == 0) {
        usual_sigma *= kSigmaAfterCycle;
        most_growth = kMostGrowthAfterCycle;
      }
      sigma_per_error = residual < kGoodStep * before ? kGoodStep * sigma_per_error : usual_sigma;
      if (least <= goal.residual) break;
    }
    return {steps, least <= goal.residual};
  }

 private:
  using Real = typename System::Real;

  STICTION_HD void copy(const Triple* from, Triple* to) const {
    team_.for_each(system_.count, [&](int index) { to[index] = from[index]; });
  }

  [[nodiscard]] STICTION_HD double residual_of(int index) const {
    const ConstraintLaw& law = system_.laws[index];
    const Triple u = at_.u[index];
    if (!law.is_contact) {
      const int anchor = law.bounds.scaled_by;
      return std::abs(math::bounded_residual(at_.x[index][0], u[0],
                                             law.bounds.scaled(anchor < 0 ? 0 : at_.x[anchor][0]),
                                             law.diagonal[0]));
    }
    const Triple impulse = math::times(at_.x[index], law.diagonal[0]);
    Triple z = math::minus(impulse, u);
    z[0] -= law.mu * math::slip_of(u);
    const Triple miss = math::minus(impulse, math::project_on_cone(z, law.mu));
    return std::sqrt(math::dot(miss, miss));
  }

  /// Beyond rounding. It is infinite for an iterate that is not finite.
  [[nodiscard]] STICTION_HD double largest_residual() const {
    const auto add = [this](Largest& found, int index) {
      found.add(residual_of(index) - system_.laws[index].rounding);
    };
    return team_.template reduce<Largest>(system_.count, add).value;
  }

  [[nodiscard]] STICTION_HD bool has_sliding_contact() const {
    const auto add = [this](int& found, int index) {
      const double bound = system_.laws[index].mu * at_.x[index][0];
      if (bound > 0 && math::slip_of(at_.x[index]) > kSliding * bound) ++found;
    };
    return team_.template reduce<int>(system_.layout.contacts, add) > 0;
  }

  [[nodiscard]] STICTION_HD bool find_step(double sigma) const {
    team_.for_each(system_.count, [&](int index) {
      const Equations own = linearise(system_.laws, at_.x, at_.u, index, sigma);
      at_.lines[index] = own.line;
      at_.f[index] = own.f;
    });
    if (!system_.factor(team_, at_.lines)) return false;
    system_.solve(team_, at_.lines, at_.f, at_.dx);
    return true;
  }

  /// A product in float rounds least if it is that of the change. One in float64 is taken afresh,
  /// so that the rounding of a long step does not stay.
  STICTION_HD void find_change_of_velocities() const {
    if constexpr (sizeof(Real) == sizeof(float)) {
      system_.multiply(team_, at_.dx, [this](int index, const Triple& du) { at_.f[index] = du; });
    } else {
      team_.for_each(system_.count,
                     [this](int index) { at_.f[index] = math::plus(at_.x[index], at_.dx[index]); });
      system_.multiply(team_, at_.f, [this](int index, const Triple& product) {
        at_.f[index] = math::minus(math::plus(product, system_.laws[index].q), at_.u[index]);
      });
    }
  }

  // A full step that raises the residual a little often finds the right states for the next. So the
  // search only cuts back one that overshoots, and needs no product with W to do that.
  [[nodiscard]] STICTION_HD double search_line(double allowed) const {
    find_change_of_velocities();
    double share = 1;
    for (int halvings = 0;; ++halvings) {
      team_.for_each(system_.count, [&](int index) {
        at_.x[index] = math::plus(at_.x[index], math::times(at_.dx[index], share));
        at_.u[index] = math::plus(at_.u[index], math::times(at_.f[index], share));
      });
      const double residual = largest_residual();
      if (residual <= allowed || halvings == kMostHalvings) return residual;
      share = -std::abs(share) / 2;
    }
  }

  const Team& team_;
  const System& system_;
  const WarmArrays& at_;
};

}  // namespace stiction::kernels::joint
