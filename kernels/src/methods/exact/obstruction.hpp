#pragma once

// A body that is squeezed between two others has no solution, and its impulses grow without bound.
// They grow along a self-stress y, which moves nothing and yet is asked for:
//
//   W y = 0,   q·y < 0
//
// If W is symmetric, y·u = q·y < 0 for all impulses. So where y has only the signs that the laws
// demand of u, it proves that they cannot hold (Farkas). One that needs friction proves nothing,
// since a wedge may slide.

#include <limits>

#include "methods/exact/system.hpp"

namespace stiction::kernels::math {

template <class Team, class System>
class Obstruction {
 public:
  STICTION_HD Obstruction(const Team& team, const System& system, const Iterates& at)
      : team_(team), system_(system), at_(at) {}

  /// Looks for y near the impulses `at.x`, and leaves it in `at.stress`. Returns `infeasible` for a
  /// proof, `diverged` if the impulses are little else than a self-stress, and otherwise `stalled`.
  /// `may_go_on()` is asked before each factorisation.
  template <class MayGoOn>
  [[nodiscard]] STICTION_HD Status find(const MayGoOn& may_go_on) const {
    if (system_.is_symmetric(team_)) {
      const Stress found = project(/*frictional=*/false, may_go_on);
      if (found.is_asked_for() && found.largest <= kSlack * std::sqrt(found.sums[0])) {
        return Status::infeasible;
      }
    }
    const Stress found = project(/*frictional=*/true, may_go_on);
    const bool grows = found.is_asked_for() && found.sums[0] > kLeastShare * found.sums[1];
    return grows ? Status::diverged : Status::stalled;
  }

  /// Lets the constraints that y loads give way, or with `soft` false makes all rigid again.
  STICTION_HD void soften(bool soft) const {
    const double largest =
        team_
            .template reduce<Totals<1>>(count(),
                                        [&](Totals<1>& all, int index) {
                                          all.largest = larger(largest_magnitude(at_.stress[index]),
                                                               all.largest);
                                        })
            .largest;
    team_.for_each(count(), [&](int index) {
      const bool loaded = largest_magnitude(at_.stress[index]) > kLeastLoad * largest;
      system_.island().laws[index].softness = !soft ? 0 : loaded ? kSoftness : kSoftnessElsewhere;
    });
  }

 private:
  // (W + σ)⁻¹ σ keeps the null space of W, and of an eigenvalue λ only σ/(λ + σ).
  static constexpr double kSigma = 1e-11;
  static constexpr int kPasses = 3;
  static constexpr int kMostSupports = 4;
  // A proof may lean on this much of W's entries, and must survive that much of q's.
  static constexpr double kSlack = 64 * std::numeric_limits<double>::epsilon();
  static constexpr double kMargin = 1e-9;
  // y·u = q·y + x·W y, which no impulses of up to this size may turn positive.
  static constexpr double kFarthest = 1e7;
  // Of the impulses' square.
  static constexpr double kLeastShare = 0.9;
  static constexpr double kLeastLoad = 1e-4;
  // Relative to W's diagonal. The impulses are then of the order of those that would stop the
  // bodies, and any slighter obstruction is bounded too.
  static constexpr double kSoftness = 0.1;
  static constexpr double kSoftnessElsewhere = 1e-6;

  /// y·y, x·x, q·y and |q|·|y|, and the largest entry of W y.
  struct Stress : Totals<4> {
    [[nodiscard]] STICTION_HD bool is_asked_for() const {
      return -sums[2] > kMargin * sums[3] + kFarthest * largest;
    }
  };

  [[nodiscard]] STICTION_HD int count() const { return system_.island().constraints(); }

  /// What a constraint may have of `y`. The impulses of a zero row grow too, but squeeze nothing.
  [[nodiscard]] STICTION_HD Triple allowed(int index, const Triple& y, bool frictional) const {
    const ScaledLaw& law = system_.island().laws[index];
    const bool unbounded = std::isinf(y[0] > 0 ? law.bounds.upper : law.bounds.lower);
    if (law.zero_row || !(unbounded || (frictional && law.bounds.scaled_by >= 0))) return {};
    return frictional && law.mu > 0 ? y : Triple{y[0], 0, 0};
  }

  /// Projects on the null space of the rows that y loads. For a proof, it does so until y has no
  /// sign that is not allowed.
  template <class MayGoOn>
  [[nodiscard]] STICTION_HD_RARE Stress project(bool frictional, const MayGoOn& may_go_on) const {
    Triple* const y = at_.stress;
    team_.for_each(count(),
                   [&](int index) { y[index] = allowed(index, at_.x[index], frictional); });
    for (int support = 0; support < kMostSupports && may_go_on(); ++support) {
      team_.for_each(count(), [&](int index) {
        const Triple free =
            y[index][0] != 0 ? allowed(index, {y[index][0], 1, 1}, frictional) : Triple{};
        Linearisation line;
        for (int k = 0; k < 3; ++k) {
          if (free[k] == 0) continue;
          line.a[k] = kSigma;
          line.b[k] = 1;
        }
        at_.lines[index] = line;
      });
      if (!system_.factor(team_, at_.lines)) break;
      for (int pass = 0; pass < kPasses; ++pass) {
        system_.multiply(team_, y, at_.f, 0);
        team_.for_each(count(), [&](int index) {
          at_.f[index] = each_times(at_.f[index], at_.lines[index].b);
        });
        system_.solve(team_, at_.lines, at_.f, at_.dx, nullptr);
        team_.for_each(count(), [&](int index) {
          y[index] = each_times(minus(y[index], at_.dx[index]), at_.lines[index].b);
        });
      }
      if (frictional) return measure();
      const auto cut = team_.template reduce<Totals<2>>(count(), [&](Totals<2>& all, int index) {
        const Triple kept = allowed(index, y[index], false);
        const Triple lost = minus(y[index], kept);
        all.merge({{dot(lost, lost), dot(kept, kept)}});
        y[index] = kept;
      });
      const Stress found = measure();
      if (!(found.sums[0] > kMargin * found.sums[1])) break;
      if (cut.sums[0] <= kSlack * kSlack * cut.sums[1]) return found;
    }
    return {};
  }

  [[nodiscard]] STICTION_HD Stress measure() const {
    system_.multiply(team_, at_.stress, at_.f, 0);
    return team_.template reduce<Stress>(count(), [this](Stress& all, int index) {
      const Triple& y = at_.stress[index];
      const ScaledLaw& law = system_.island().laws[index];
      // Neither what the caller's precision accounts for, nor a wrong sign, asks for anything.
      const bool wrong = allowed(index, y, /*frictional=*/true)[0] == 0;
      const double doubt =
          (law.rounding + (wrong ? 2 * largest_magnitude(law.q) : 0)) * largest_magnitude(y);
      all.merge({{dot(y, y), dot(at_.x[index], at_.x[index]), dot(law.q, y) + doubt,
                  largest_magnitude(law.q) * largest_magnitude(y)},
                 largest_magnitude(at_.f[index])});
    });
  }

  const Team& team_;
  const System& system_;
  const Iterates& at_;
};

}  // namespace stiction::kernels::math
