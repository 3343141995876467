#pragma once

// The stages on either side of the solver: one tells it of the bodies, and one moves them.

#include <stiction/step/queued_step.hpp>

#include "device_boxes/body.hpp"

namespace device_boxes {

// In a body's axes, Euler's equation I ω̇ = Iω × ω has the midpoint rule
//
//   I m − (h/2) L × m = I ω,   ω' = 2m − ω,   L = I m.
//
// L × m is at right angles to m for any L. So the energy is kept exactly, even though L is only
// found by a few substitutions. An explicit step would gain energy.
constexpr Vec3 gyroscopic_acceleration(Vec3 inertia, Vec3 spin, float seconds) {
  constexpr int kSubstitutions = 3;
  Vec3 middle = spin;
  for (int i = 0; i < kSubstitutions; ++i) {
    const Vec3 k = -seconds / 2 * (inertia * middle);
    const Mat3 matrix{{inertia.x, k.z, -k.y}, {-k.z, inertia.y, k.x}, {k.y, -k.x, inertia.z}};
    middle = solve(matrix, inertia * spin);
  }
  return 2 / seconds * (middle - spin);
}

/// R diag(d) Rᵀ, in the order xx, yy, zz, xy, xz, yz.
constexpr std::array<float, 6> in_world_axes(const Mat3& axes, Vec3 d) {
  const Vec3 x{axes.x.x, axes.y.x, axes.z.x};
  const Vec3 y{axes.x.y, axes.y.y, axes.z.y};
  const Vec3 z{axes.x.z, axes.y.z, axes.z.z};
  return {dot(x, d * x), dot(y, d * y), dot(z, d * z), dot(x, d * y), dot(x, d * z), dot(y, d * z)};
}

constexpr stiction::StepBody<float> step_body_of(const Body& body, Vec3 gravity, float seconds) {
  stiction::StepBody<float> described{
      .centre = to_array(body.position),
      .velocity = {to_array(body.velocity), to_array(body.angular_velocity)}};
  if (body.mass == 0) return described;

  const Mat3 axes = axes_of(body.orientation);
  const Vec3 inertia = unit_inertia(body);
  const Vec3 spin = transpose_times(axes, body.angular_velocity);
  const float w = inverse_mass(body);
  described.inverse_mass = {w, w, w};
  described.inverse_inertia = in_world_axes(axes, {w / inertia.x, w / inertia.y, w / inertia.z});
  described.acceleration = {to_array(gravity),
                            to_array(axes * gyroscopic_acceleration(inertia, spin, seconds))};
  return described;
}

/// Semi-implicit Euler. The correction removes overlap, and leaves no speed in the body.
HOST_DEVICE inline Body moved(Body body, const stiction::Twist<float>& velocity,
                              const stiction::Twist<float>& correction, float seconds) {
  body.velocity = to_vec3(velocity.linear);
  body.angular_velocity = to_vec3(velocity.angular);
  const Vec3 shift = seconds * body.velocity + to_vec3(correction.linear);
  const Vec3 turn = seconds * body.angular_velocity;
  const Vec3 righting = to_vec3(correction.angular);

  // A body that stands keeps every bit of its pose, and so its contacts stay the same too.
  if (shift != Vec3{}) body.position = body.position + shift;
  if (turn == Vec3{} && righting == Vec3{}) return body;

  // A turn about ω keeps the energy. So does the correction's, if ω turns with the body.
  const Quaternion corrected = rotation_by(righting);
  body.orientation = normalised(corrected * rotation_by(turn) * body.orientation);
  body.angular_velocity = rotate(corrected, body.angular_velocity);
  return body;
}

struct DescribeBody {
  const Body* bodies;
  Vec3 gravity;
  float seconds;
  stiction::StepBody<float>* step_bodies;

  HOST_DEVICE void operator()(int body) const {
    step_bodies[body] = step_body_of(bodies[body], gravity, seconds);
  }
};

struct MoveBody {
  const stiction::QueuedStepReport* report;
  const stiction::Twist<float>* velocities;
  const stiction::Twist<float>* corrections;
  float seconds;
  Body* bodies;

  HOST_DEVICE void operator()(int body) const {
    if (report->status == stiction::Status::invalid_input) return;  // No output was written.
    bodies[body] = moved(bodies[body], velocities[body], corrections[body], seconds);
  }
};

struct ReplaceBody {
  Body body;
  Body* place;

  HOST_DEVICE void operator()(int /*only*/) const { *place = body; }
};

}  // namespace device_boxes
