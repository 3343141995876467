#pragma once

// One constraint of the interior-point method: its slacks, their products, and their linearisation.

#include <cmath>

#include "spaces/scaled_island.hpp"

namespace stiction::kernels::math {

/// What a step aims at.
struct Centring {
  /// τ, for every product.
  double product = 0;
  /// The weight of the last direction's second-order term.
  double curvature = 0;
};

/// The products of the slacks, and the reciprocal of the longest step that keeps them positive.
struct Gap {
  /// Their sum after a step α is sums[0] + α sums[1] + α² sums[2].
  std::array<double, 3> sums{};
  double inverse_step = 0;
  /// The largest impulse after the whole step.
  double reach = 0;

  STICTION_HD void merge(const Gap& other) {
    for (int k = 0; k < 3; ++k) sums[k] += other.sums[k];
    inverse_step = larger(other.inverse_step, inverse_step);
    reach = larger(other.reach, reach);
  }

  STICTION_HD void add_pair(double s, double ds, double y, double dy) {
    merge({{s * y, s * dy + ds * y, ds * dy}});
    if (-ds > inverse_step * s) inverse_step = -ds / s;
    if (-dy > inverse_step * y) inverse_step = -dy / y;
  }

  [[nodiscard]] STICTION_HD double after(double step) const {
    return sums[0] + step * (sums[1] + step * sums[2]);
  }
};

/// The algebra of the Lorentz cone ‖x_t‖ ≤ x_0.
namespace lorentz {

STICTION_HD double form(const Triple& a, const Triple& b) {
  return a[0] * b[0] - a[1] * b[1] - a[2] * b[2];
}

STICTION_HD Triple reflected(const Triple& a) { return {a[0], -a[1], -a[2]}; }

STICTION_HD Triple product(const Triple& a, const Triple& b) {
  return {dot(a, b), a[0] * b[1] + b[0] * a[1], a[0] * b[2] + b[0] * a[2]};
}

/// The boost that takes (1, 0, 0) to `w`, of a vector. `damping` is 1/(1 + w_0).
STICTION_HD Triple boost(const Triple& w, double damping, const Triple& a) {
  const double along = w[1] * a[1] + w[2] * a[2];
  const double gain = a[0] + along * damping;
  return {w[0] * a[0] + along, a[1] + gain * w[1], a[2] + gain * w[2]};
}

// x + dx/β leaves the cone at the larger root of β² det x + 2β ⟨x, dx⟩ + det dx.
STICTION_HD void limit_step(const Triple& x, const Triple& dx, double& inverse_step) {
  const Triple end = plus(times(x, inverse_step), dx);
  if (end[0] > 0 && form(end, end) > 0) return;
  const double det = form(x, x);
  const double mixed = form(x, dx);
  const double root = std::sqrt(larger(mixed * mixed - det * form(dx, dx), 0.0));
  inverse_step = larger((root - mixed) / det, inverse_step);
}

}  // namespace lorentz

// With p = (x_n, x_t/μ) and the Jordan product ∘, a contact is on the central path where
//
//   x_n y = τ,   y = u_n,   p ∘ z = ω τ (1, 0, 0),   z_t = μ u_t
//
// z_0 is free, and tends to De Saxcé's term μ‖u_t‖. So the path ends in Coulomb's law itself, and
// is smooth even where a contact sticks (Howell et al. 2022). The cone is linearised in the scaling
// S of Nesterov and Todd (1997), with S z = S⁻¹p = λ:
//
//   dp + S² dz = h = -p + ω τ z⁻¹ - S (λ⁻¹ ∘ (S⁻¹dp ∘ S dz))
class ContactBarrier {
 public:
  ContactBarrier() = default;
  STICTION_HD ContactBarrier(double impulse, double speed, double cone_weight)
      : p_{impulse, 0, 0}, z_{cone_weight * speed, 0, 0}, y_(speed), cone_weight_(cone_weight) {}

  static constexpr int kProducts = 2;

  [[nodiscard]] STICTION_HD Triple impulse(double mu) const {
    return {p_[0], mu * p_[1], mu * p_[2]};
  }

  // S = η boost(w), so that S² = η² (2 w wᵀ - diag(1, -1, -1)). The first of its rows gives dz_0.
  // With that eliminated, a tangent has the weight η² across w_t, and η²/(1 + 2‖w_t‖²) along it.
  [[nodiscard]] STICTION_HD Linearisation linearise(double mu, double sigma) {
    const double root_p = std::sqrt(lorentz::form(p_, p_));
    const double root_z = std::sqrt(lorentz::form(z_, z_));
    inverse_root_z_ = 1 / root_z;
    eta_squared_ = root_p * inverse_root_z_;
    const Triple sum = plus(p_, times(lorentz::reflected(z_), eta_squared_));
    w_ = times(sum, 1 / std::sqrt(2 * eta_squared_ * (root_p * root_z + dot(p_, z_))));
    const double slip = slip_of(w_);
    along_ = 1 / (1 + 2 * slip * slip);
    inverse_y_ = 1 / y_;

    Linearisation line{
        .b = {p_[0] * inverse_y_, mu * mu * eta_squared_ * along_, mu * mu * eta_squared_},
        .k = 2 * mu * w_[0] * slip * along_};
    if (slip > 0) line.t = {w_[1] / slip, w_[2] / slip};
    line.a = plus(line.a, times(line.b, sigma));
    return line;
  }

  /// The right side f of that linearisation.
  [[nodiscard]] STICTION_HD Triple aim(const Linearisation& line, double mu, const Triple& u,
                                       const Centring& centring) {
    Triple h = opposite(p_);
    double normal = -p_[0];
    if (centring.product > 0) {
      const double weight = cone_weight_ * centring.product * inverse_root_z_ * inverse_root_z_;
      h = plus(plus(h, times(lorentz::reflected(z_), weight)), times(curve(), -centring.curvature));
      normal += (centring.product - centring.curvature * dp_[0] * dy_) * inverse_y_;
    }
    first_aim_ = h[0];
    const Triple own = line.to_own_axes(h);
    const Triple miss = line.to_own_axes(minus(times(u, mu), z_));
    return {normal - line.b[0] * (u[0] - y_),
            mu * (own[1] - eta_squared_ * along_ * miss[1]) - line.k * h[0],
            mu * (own[2] - eta_squared_ * miss[2])};
  }

  /// Finds the direction of the slacks. `u` is the velocity after the whole step.
  STICTION_HD void follow(double mu, const Triple& dx, const Triple& u, Gap& gap) {
    const double inverse_mu = mu > 0 ? 1 / mu : 0;
    dp_ = {dx[0], dx[1] * inverse_mu, dx[2] * inverse_mu};
    dy_ = u[0] - y_;
    dz_ = minus(times(u, mu), z_);
    dz_[0] = along_ *
             ((first_aim_ - dx[0]) / eta_squared_ - 2 * w_[0] * (w_[1] * dz_[1] + w_[2] * dz_[2]));
    gap.add_pair(p_[0], dx[0], y_, dy_);
    gap.merge(
        {times(Triple{dot(p_, z_), dot(p_, dz_) + dot(dp_, z_), dot(dp_, dz_)}, 1 / cone_weight_)});
    lorentz::limit_step(p_, dp_, gap.inverse_step);
    lorentz::limit_step(z_, dz_, gap.inverse_step);
  }

  STICTION_HD void advance(double step) {
    p_ = plus(p_, times(dp_, step));
    z_ = plus(z_, times(dz_, step));
    y_ += step * dy_;
  }

 private:
  // η cancels in S (λ⁻¹ ∘ (S⁻¹dp ∘ S dz)), so the boosts alone serve.
  [[nodiscard]] STICTION_HD Triple curve() const {
    const double damping = 1 / (1 + w_[0]);
    const Triple lambda = lorentz::boost(w_, damping, z_);
    const Triple both = lorentz::product(lorentz::boost(lorentz::reflected(w_), damping, dp_),
                                         lorentz::boost(w_, damping, dz_));
    const double head = lorentz::form(lambda, both) * inverse_root_z_ * inverse_root_z_;
    const double inverse = 1 / lambda[0];
    return lorentz::boost(
        w_, damping,
        {head, (both[1] - head * lambda[1]) * inverse, (both[2] - head * lambda[2]) * inverse});
  }

  Triple p_{};
  Triple z_{};
  double y_ = 0;
  double cone_weight_ = 1;  ///< ω
  Triple dp_{};
  Triple dz_{};
  double dy_ = 0;
  Triple w_{};
  double eta_squared_ = 0;
  double along_ = 0;
  double inverse_root_z_ = 0;
  double inverse_y_ = 0;
  double first_aim_ = 0;
};

// Each finite bound of a row has a slack s and a velocity y. With a for the size of the impulse
// that scales the bounds, or 1, the central path is
//
//   s_l = x - l a,   s_u = u a - x,   u = y_l - y_u,   s y = τ
//
// The slacks are unknowns of their own, so x need not start between its bounds.
class RowBarrier {
 public:
  /// The row and the impulse that scales its bounds, or their changes.
  struct Impulses {
    double own = 0;
    double anchor = 1;
  };

  RowBarrier() = default;
  STICTION_HD RowBarrier(const RowBounds& bounds, const Impulses& x, double impulse, double speed)
      : fixed_(bounds.lower == bounds.upper) {
    for (int k = 0; k < 2; ++k) {
      Side& side = sides_[k];
      side.bound = k == 0 ? bounds.lower : bounds.upper;
      side.sign = fixed_ || !(std::abs(side.bound) < kFar) ? 0 : 1 - 2 * k;
      if (side.sign == 0) continue;
      side.s = larger(side.room(x), impulse);
      side.y = speed * impulse / side.s;
    }
  }

  [[nodiscard]] STICTION_HD int products() const {
    return (sides_[0].sign != 0 ? 1 : 0) + (sides_[1].sign != 0 ? 1 : 0);
  }

  /// `slope` is the derivative of a by the impulse that scales the bounds.
  [[nodiscard]] STICTION_HD Linearisation linearise(double slope, double sigma) const {
    if (fixed_) return {.k = slope * sides_[0].bound};
    Linearisation line{.a = {sigma, 1, 1}, .b = {1, 0, 0}};
    for (const Side& side : sides_) {
      if (side.sign == 0) continue;
      line.a[0] += side.y / side.s;
      line.k += slope * side.bound * side.y / side.s;
    }
    return line;
  }

  [[nodiscard]] STICTION_HD double aim(const Impulses& x, double u, const Centring& centring) {
    if (fixed_) return sides_[0].bound * x.anchor - x.own;
    double f = -u;
    for (Side& side : sides_) {
      if (side.sign == 0) continue;
      side.product = centring.product - centring.curvature * side.ds * side.dy;
      f += side.sign * (side.product - side.y * (side.room(x) - side.s)) / side.s;
    }
    return f;
  }

  STICTION_HD void follow(const Impulses& x, const Impulses& dx, Gap& gap) {
    for (Side& side : sides_) {
      if (side.sign == 0) continue;
      side.ds = side.room(dx) + (side.room(x) - side.s);
      side.dy = (side.product - side.y * side.ds) / side.s - side.y;
      gap.add_pair(side.s, side.ds, side.y, side.dy);
    }
  }

  STICTION_HD void advance(double step) {
    for (Side& side : sides_) {
      side.s += step * side.ds;
      side.y += step * side.dy;
    }
  }

 private:
  /// Engines write the largest number for no bound, whose slack's products would overflow.
  static constexpr double kFar = 1e30;

  struct Side {
    double bound = 0;
    /// 1 for a lower bound, -1 for an upper one, and 0 for none.
    double sign = 0;
    double s = 0;
    double y = 0;
    double ds = 0;
    double dy = 0;
    double product = 0;

    [[nodiscard]] STICTION_HD double room(const Impulses& x) const {
      return sign * (x.own - bound * x.anchor);
    }
  };

  std::array<Side, 2> sides_{};
  bool fixed_ = false;
};

}  // namespace stiction::kernels::math
