#pragma once

// A contact's law as a spring, which gives its impulse from the velocities. With the softness R,
// which is compliance plus give, the law's u is w + R x, where w = J v - target - give x₀. So
//
//   x = Π(-R⁻¹ w)
//
// with Π the projection on the cone in the metric R (Castro et al. 2023). This is the gradient of a
// convex energy. It is Coulomb's law for a contact that sticks or parts, as all do at rest.

#include "step/constraint.hpp"
#include "step/queued/constants.hpp"

namespace stiction::step::queued {

struct ConeSpring {
  Triple strain{};  ///< w
  /// What a whole Newton step adds to that.
  Triple change{};
  /// R⁻¹, along the normal and along the tangents.
  double normal = 0;
  double tangent = 0;
  double mu = 0;
  /// These two are s and λ of settling.hpp.
  double softness = 0;
  Triple multiplier{};

  /// `rate` is J v. A contact that moves nothing gets no stiffness.
  static STICTION_HD ConeSpring of(const ContactConstraint& contact, const Triple& rate) {
    if (contact.diagonal == 0 || !(contact.give > 0)) return {};
    return {.strain = minus(rate, plus(contact.target, times(contact.remembered, contact.give))),
            .normal = 1 / (contact.compliance + contact.give),
            .tangent = 1 / (contact.tangent_compliance + contact.give),
            .mu = contact.mu};
  }

  /// The same, but softer about the contact's impulse. De Saxcé's term, as it is now, keeps a
  /// contact that slides from parting.
  static STICTION_HD ConeSpring about_impulse(const ContactConstraint& contact, const Triple& rate,
                                              double softness) {
    ConeSpring spring = of(contact, rate);
    if (spring.normal == 0) return spring;
    const Triple u = misfit_of(contact, rate);
    spring.strain = minus(spring.strain, times(contact.impulse, softness));
    spring.strain[0] += contact.mu * std::sqrt(u[1] * u[1] + u[2] * u[2]);
    spring.normal = 1 / (1 / spring.normal + softness);
    spring.tangent = 1 / (1 / spring.tangent + softness);
    spring.softness = softness;
    spring.multiplier = contact.impulse;
    return spring;
  }

  /// The speed by which the softness gives way under this impulse.
  [[nodiscard]] STICTION_HD double violation(const Triple& x) const {
    return softness * math::largest_magnitude(minus(x, multiplier));
  }

  STICTION_HD void advance(double share) { strain = plus(strain, times(change, share)); }

  /// After `share` of the Newton step.
  [[nodiscard]] STICTION_HD Triple impulse(double share) const {
    const Triple y = trial(share);
    const double slip = std::sqrt(y[1] * y[1] + y[2] * y[2]);
    if (sticks(y, slip)) return y;
    const double load = sliding_load(y, slip);
    return load > 0 ? Triple{load, mu * load / slip * y[1], mu * load / slip * y[2]} : Triple{};
  }

  // G = -∂x/∂w is R⁻¹ inside the cone. On it, with the direction t of the friction and b across,
  //
  //   G = (n + μt)(n + μt)ᵀ / (R_n + μ²R_t) + μ x_n / (‖y_t‖ R_t) b bᵀ
  //
  // With that G, a body whose contacts are all just open would fall freely, and cut every other
  // body's step short. So a contact is taken to stick in part, as far as the impulse that is
  // `unbalanced` at its bodies could make it. That fades with the residual, as Levenberg's damping
  // does.
  /// Calls `add(weight, d)` for each term weight d dᵀ of G, in the contact's own axes.
  template <class Add>
  STICTION_HD void linearise(double unbalanced, const Add& add) const {
    const Triple y = trial(0);
    const double slip = std::sqrt(y[1] * y[1] + y[2] * y[2]);
    const bool is_inside = sticks(y, slip);
    const double reach = kDamping * unbalanced;
    double firm = is_inside ? 1 : 0;
    if (!is_inside && reach > 0) firm = reach / (reach + norm(minus(y, impulse(0))));
    add(firm * normal, {1, 0, 0});
    add(mu > 0 ? firm * tangent : 0, {0, 1, 0});
    add(mu > 0 ? firm * tangent : 0, {0, 0, 1});
    const double load = sliding_load(y, slip);
    if (is_inside || !(load > 0)) return;
    add((1 - firm) * normal / (1 + mu * dual_mu()), {1, mu * y[1] / slip, mu * y[2] / slip});
    add((1 - firm) * tangent * mu * load / slip, {0, -y[2] / slip, y[1] / slip});
  }

 private:
  [[nodiscard]] STICTION_HD Triple trial(double share) const {
    const Triple w = plus(strain, times(change, share));
    return {-normal * w[0], -tangent * w[1], -tangent * w[2]};
  }

  [[nodiscard]] STICTION_HD bool sticks(const Triple& y, double slip) const {
    return y[0] >= 0 && slip <= mu * y[0];
  }

  [[nodiscard]] STICTION_HD double dual_mu() const { return mu * normal / tangent; }

  [[nodiscard]] STICTION_HD double sliding_load(const Triple& y, double slip) const {
    return (y[0] + dual_mu() * slip) / (1 + mu * dual_mu());
  }
};

}  // namespace stiction::step::queued
