#include "render/camera.hpp"

#include <algorithm>
#include <glm/ext/matrix_clip_space.hpp>
#include <glm/ext/matrix_transform.hpp>

namespace stiction::viewer {
namespace {

constexpr float kSlope = 0.36;  // Of the view's top edge: 40° in all.
constexpr float kRoomAround = 1.22;
constexpr float kSteepestPitch = 1.55;

}  // namespace

void Camera::frame(const Framing& framing) {
  framing_ = framing;
  target_ = framing.bounds.centre();
  yaw_ = framing.yaw;
  pitch_ = framing.pitch;
  zoom_ = 1;
}

void Camera::turn(const vec2& angles) {
  yaw_ += angles.x;
  pitch_ = std::clamp(pitch_ + angles.y, -kSteepestPitch, kSteepestPitch);
}

void Camera::pan(const vec2& drag) {
  target_ += axes() * vec3(-drag.x, drag.y, 0) * (2 * kSlope * distance());
}

void Camera::magnify(float factor) { zoom_ = std::clamp(zoom_ / factor, 0.002F, 12.0F); }

mat3 Camera::axes(float yaw, float pitch) const {
  const vec3 right(std::cos(yaw), 0, -std::sin(yaw));
  const vec3 back(std::sin(yaw) * std::cos(pitch), std::sin(pitch),
                  std::cos(yaw) * std::cos(pitch));
  return upright_ * mat3(right, glm::cross(back, right), back);
}

// A corner at (x, y, z) in the camera's axes is in view from z + |y| / slope on, and likewise in x.
float Camera::fitting_distance() const {
  const mat3 to_camera = glm::transpose(axes(framing_.yaw, framing_.pitch));
  const vec3 half = framing_.bounds.upper - framing_.bounds.centre();
  float distance = 0;
  for (int corner = 0; corner < 8; ++corner) {
    const vec3 signs = vec3(corner & 1, corner >> 1 & 1, corner >> 2) * 2.0F - 1.0F;
    const vec3 at = to_camera * (half * signs);
    const float across = std::max(std::abs(at.x) / aspect_, std::abs(at.y));
    distance = std::max(distance, at.z + kRoomAround * across / kSlope);
  }
  return distance;
}

mat3 Camera::sight() const { return axes() * scaling({kSlope * aspect_, kSlope, -1}); }

mat4 Camera::world_to_clip() const {
  const float near = distance() / 25;
  return glm::infinitePerspective(2 * std::atan(kSlope), aspect_, near) *
         glm::lookAt(eye(), target_, axes()[1]);
}

Ray Camera::ray_through(const vec2& pixel, const Rectangle& view) const {
  const vec2 point = (pixel - view.corner) / view.size * 2.0F - 1.0F;
  return {eye(), glm::normalize(sight() * vec3(point.x, -point.y, 1))};
}

}  // namespace stiction::viewer
