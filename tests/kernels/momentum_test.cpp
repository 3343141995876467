#include "math/bodies/momentum.hpp"

#include <gtest/gtest.h>

namespace stiction::testing {
namespace {

namespace math = kernels::math;

/// A body that lands on one point, at the end of an arm that couples the normal and the tangents.
struct Landing {
  Landing(const Vector3<double>& arm, const Vector3<double>& velocity, double mu)
      : impulse{{}, mu} {
    const Contact<double> contact{0, kGround, arm, {0, 0, 1}, mu};
    constraint = math::make_contact_constraint<double, double>(
        contact, math::frame_of<double>(contact, {}), inverse_mass, {{{velocity}, {}}}, 1, impulse);
  }

  void sweep() {
    math::accelerate(v, inverse_mass, math::update<double>(constraint, impulse, v, 1).wrenches);
  }

  void sweep_with_momentum(int sweeps) {
    const double momentum = math::momentum_after(sweeps);
    v[0] = math::extrapolate(v[0], velocity_before, momentum);
    math::accelerate(
        v, inverse_mass,
        math::update_with_momentum(constraint, impulse, history, v, momentum, 1.0).wrenches);
  }

  math::InverseMasses<double> inverse_mass{{{{1, 1, 1}, {6, 6, 6}}, {}}};
  math::Impulse<double> impulse;
  math::ContactConstraint<double> constraint{};
  math::ImpulseHistory<double> history{};
  math::Twists<double> v{};
  Twist<double> velocity_before{};
};

TEST(Momentum, FindsTheImpulseOfPlainSweepsForEveryStateOfAContact) {
  for (const Vector3<double> arm : {Vector3<double>{0, 0, -0.5}, {0.5, 0.5, -0.5}, {1, 0, -1}}) {
    // It sticks, slides and separates.
    for (const Vector3<double> velocity : {Vector3<double>{0, 0.1, -1}, {3, -4, -1}, {3, 0, 1}}) {
      for (const double mu : {0.0, 0.3, 0.9}) {
        Landing plain(arm, velocity, mu);
        Landing accelerated = plain;
        for (int sweeps = 0; sweeps < 2000; ++sweeps) {
          plain.sweep();
          accelerated.sweep_with_momentum(sweeps);
        }
        for (int k = 0; k < 3; ++k) {
          EXPECT_NEAR(accelerated.impulse.value[k], plain.impulse.value[k], 1e-9);
        }
      }
    }
  }
}

TEST(Momentum, LeavesAnIdleContactWithoutImpulse) {
  Landing idle({0, 0, -1}, {1, 0, -1}, 0.5);
  idle.constraint = {
      .frame = idle.constraint.frame, .step = {}, .compliance = {}, .coupling = {}, .drift = {}};
  for (int sweeps = 0; sweeps < 3; ++sweeps) idle.sweep_with_momentum(sweeps);
  EXPECT_EQ(idle.impulse.value, Vector3<double>{});
}

}  // namespace
}  // namespace stiction::testing
