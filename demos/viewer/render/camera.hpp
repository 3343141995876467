#pragma once

#include "render/geometry.hpp"

namespace stiction::viewer {

/// What a camera should take in, and from where.
struct Framing {
  Bounds bounds{vec3(-1), vec3(1)};
  float yaw = 0.5;
  float pitch = 0.35;
};

/// Orbits a point. Until it is moved, it holds the whole of its framing in a view of any shape.
class Camera {
 public:
  void frame(const Framing& framing);
  /// `up` has length 1, and opposes gravity.
  void set_up(const vec3& up) { upright_ = axes_along(up); }
  void set_aspect(float aspect) { aspect_ = aspect; }

  /// In radians, to the right and upwards.
  void turn(const vec2& angles);
  /// The drag is in heights of the view, rightwards and downwards.
  void pan(const vec2& drag);
  void magnify(float factor);

  [[nodiscard]] const vec3& target() const { return target_; }
  [[nodiscard]] float distance() const { return zoom_ * fitting_distance(); }
  [[nodiscard]] vec3 eye() const { return target_ + distance() * axes()[2]; }
  [[nodiscard]] float scene_radius() const { return framing_.bounds.radius(); }
  /// Turns the axes in which y is up into the world's.
  [[nodiscard]] const mat3& upright() const { return upright_; }

  /// Turns a point (x, y, 1) of the view, which reaches from -1 to 1, into a direction.
  [[nodiscard]] mat3 sight() const;
  [[nodiscard]] mat4 world_to_clip() const;
  [[nodiscard]] Ray ray_through(const vec2& pixel, const Rectangle& view) const;

 private:
  /// Right, up and backwards.
  [[nodiscard]] mat3 axes(float yaw, float pitch) const;
  [[nodiscard]] mat3 axes() const { return axes(yaw_, pitch_); }
  [[nodiscard]] float fitting_distance() const;

  Framing framing_;
  mat3 upright_{1};
  vec3 target_{0};
  float yaw_ = 0;
  float pitch_ = 0;
  float zoom_ = 1;
  float aspect_ = 1;
};

}  // namespace stiction::viewer
