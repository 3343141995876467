#pragma once

// Whether a derivative's σ only settles redundant contacts, or also lets a true motion through.
//
// Both a heavy body on a light one and redundant contacts give W a small eigenvalue λ. But the
// rates J v of a motion have no part along redundant directions, whatever the masses. So the probe
// asks Newton's equations to stop a motion of every freedom, and looks at the rates that leak. Each
// further solve multiplies a direction's leak by σ/(λ + σ).

#include "joint_space/world.hpp"

namespace stiction::kernels::joint {

/// σ is only added as far as a constraint's own compliance falls short of it.
STICTION_HD double sigma_of(const World<double>& world, int index, double least) {
  const Triple& compliance = world.system.compliance[index];
  const Triple& diagonal = world.system.laws[index].diagonal;
  const double normal = compliance[0] / diagonal[0];
  const double tangent = compliance[1] / math::larger(diagonal[1], diagonal[2]);
  return math::larger(least - math::smaller(tangent, normal), 0.0);
}

/// The rates by which σ lets a constraint give way to its impulses in `at.dx`.
STICTION_HD Triple give_of(const World<double>& world, int index, double sigma) {
  const Triple& diagonal = world.system.laws[index].diagonal;
  const double tangent = math::larger(diagonal[1], diagonal[2]);
  return math::times(math::each_times(world.at.dx[index], {diagonal[0], tangent, tangent}),
                     sigma_of(world, index, sigma));
}

/// The island must be factorised with this σ. The probe overwrites the world's `forces` and
/// `change`, and the island's `at.x`, `at.f` and `at.dx`.
template <class Team>
class SigmaProbe {
 public:
  STICTION_HD SigmaProbe(const Team& team, const World<double>& world, double sigma)
      : team_(team), world_(world), system_(world.system), at_(world.at), sigma_(sigma) {}

  [[nodiscard]] STICTION_HD bool finds_no_lost_motion() const {
    // The first motion may all but miss a weak direction. As in Hager's estimate of a norm, the
    // others take their signs from the forces of what has leaked. A large entry may be the scale of
    // its row or a long lever. Two motions take it for the first, and the last for the second.
    STICTION_UNROLL(1)
    for (int round = 0; round < 3; ++round) {
      weigh_constraints(/*most_scale=*/round < 2 ? HUGE_VAL : 1);
      draw_motion(/*follows_leak=*/round > 0);
      find_rates();
      // What the stiffest directions leak at first would hide a small leak that lasts.
      static_cast<void>(solve_for_leak());
      const double leak = solve_for_leak();
      if (leak <= kNoLeak) return true;
      const double kept = solve_for_leak() / leak;
      const bool is_redundant = leak <= kLeakOfRedundancy && std::abs(kept - 1) <= kLasting;
      if (!(kept <= kShareOfSigma || leak <= kLeakOfRounding || is_redundant)) return false;
    }
    return true;
  }

 private:
  /// A row at its bound is open too: its impulse does not depend on its rate.
  [[nodiscard]] STICTION_HD bool is_open(int index) const { return at_.lines[index].b[0] == 0; }

  /// Sets `at.x` to the inverse of each constraint's scale, or to 0 for an open one. σ does not
  /// depend on the scale of a row, so the probe must not either.
  STICTION_HD void weigh_constraints(double most_scale) const {
    team_.for_each(system_.count, [this](int index) { at_.x[index] = {}; });
    world_.for_each_row(team_, [this](int index, int k, const auto* row) {
      Largest size;
      STICTION_UNROLL(1)
      for (int j = 0; j < world_.input.freedoms; ++j) size.add(std::abs(row[j]));
      at_.x[index][k] = size.value;
    });
    team_.for_each(system_.count, [&](int index) {
      const double scale = math::smaller(math::largest_magnitude(at_.x[index]), most_scale);
      at_.x[index][0] = is_open(index) ? 0 : 1 / scale;
    });
  }

  // Each freedom moves its rows about as fast as any other, so units and masses drop out. A column
  // of mere rounding would need a huge speed for that, so none has more energy than the heaviest.
  STICTION_HD void draw_motion(bool follows_leak) const {
    const int freedoms = world_.input.freedoms;
    const auto& given = world_.input.given;
    double* const sizes = world_.forces;
    const auto inertia = [&](int j) { return sizes[j] > 0 ? given.mass[j * freedoms + j] : 0; };
    const auto measure = [&](Largest& found, int j) {
      Largest column;
      STICTION_UNROLL(1)
      for (int row = 0; row < system_.rows(); ++row) {
        const double weight = at_.x[system_.layout.constraint_of(row)][0];
        column.add(weight * std::abs(given.jacobian[world_.given_row(row) * freedoms + j]));
      }
      sizes[j] = column.value;
      found.add(inertia(j));
    };
    const double heaviest = team_.template reduce<Largest>(freedoms, measure).value;
    team_.for_each(freedoms, [&](int j) {
      const double size = math::larger(sizes[j], std::sqrt(inertia(j) / heaviest));
      const std::uint32_t mixed = 0x9E37'79B9U * (j + 1U) * (j + 1U);
      const double speed = 1 + std::ldexp(mixed << 1U, -32);
      const bool forward = follows_leak ? world_.force_on(j, at_.dx) > 0 : mixed >> 31U != 0;
      world_.change[j] = sizes[j] > 0 ? speed / (forward ? size : -size) : 0;
    });
  }

  /// Sets `at.f` to the motion's rates, and `at.x` to the size of their terms.
  STICTION_HD void find_rates() const {
    team_.for_each(system_.count, [this](int index) { at_.f[index] = at_.x[index] = {}; });
    world_.for_each_row(team_, [this](int index, int k, const auto* row) {
      double rate = 0;
      double size = 0;
      STICTION_UNROLL(1)
      for (int j = 0; j < world_.input.freedoms; ++j) {
        rate += row[j] * world_.change[j];
        size += std::abs(row[j] * world_.change[j]);
      }
      at_.f[index][k] = rate;
      at_.x[index][k] = size;
    });
  }

  /// Replaces the rates by what leaks of them, and returns its largest share of a size.
  [[nodiscard]] STICTION_HD_RARE double solve_for_leak() const {
    team_.for_each(system_.count, [this](int index) {
      const Linearisation& line = at_.lines[index];
      at_.f[index] = math::each_times(line.b, line.to_own_axes(at_.f[index]));
    });
    system_.solve(team_, at_.lines, at_.f, at_.dx);
    const auto add = [this](Largest& found, int index) {
      at_.f[index] = give_of(world_, index, sigma_);
      const double size = math::largest_magnitude(at_.x[index]);
      if (size == 0 || is_open(index)) return;
      for (const double leak : at_.f[index]) found.add(std::abs(leak) / size);
    };
    return team_.template reduce<Largest>(system_.count, add).value;
  }

  const Team& team_;
  const World<double>& world_;
  const System<SmallAlgebra<double>>& system_;
  const WarmArrays& at_;
  double sigma_;
};

}  // namespace stiction::kernels::joint
