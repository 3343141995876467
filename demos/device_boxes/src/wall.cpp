#include "device_boxes/wall.hpp"

#include <algorithm>
#include <numbers>
#include <stiction/kernels/errors.hpp>
#include <string>

namespace device_boxes {
namespace {

/// A brick is one module wide and two long, with its share of the open joints around it.
constexpr float kModule = 0.2F;
constexpr float kJoint = 0.01F;
constexpr float kCourseHeight = 0.15F;
constexpr float kDensity = 2000;

constexpr int kMostCourses = 48;
constexpr int kCoursesPerHeader = 4;

/// A share of the wall's height.
constexpr float kBallRadius = 0.25F;

}  // namespace

Wall::Wall(int bodies) {
  if (bodies < kFewestBodies || bodies > kMostBodies) {
    throw stiction::InputError("a wall has from " + std::to_string(kFewestBodies) + " to " +
                               std::to_string(kMostBodies) + " bodies, not " +
                               std::to_string(bodies));
  }
  // A small wall is about three times as long as it is high. The top course may stay unfinished.
  const int bricks = bodies - 1;
  const int courses = std::min(static_cast<int>(std::sqrt(bricks / 2)), kMostCourses);
  const int stretchers = (bricks + 2 * courses - 1) / (2 * courses);
  length_ = 2 * kModule * static_cast<float>(stretchers);
  for (int course = 0; std::ssize(bodies_) < bricks; ++course) lay_course(course, stretchers);
  bodies_.resize(bricks);
  height_ = bodies_.back().position.y + kCourseHeight / 2;

  const float radius = kBallRadius * height_;
  const float volume = 4 * std::numbers::pi_v<float> / 3 * radius * radius * radius;
  bodies_.push_back(make_sphere(radius, kDensity * volume, {0, radius, -kModule - height_}));
}

void Wall::lay_course(int course, int stretchers) {
  const float y = (static_cast<float>(course) + 0.5F) * kCourseHeight;
  // These are in modules, from the middle of the wall.
  const auto lay = [&](float x, float z, float along, float across) {
    const Vec3 size{along * kModule - kJoint, kCourseHeight, across * kModule - kJoint};
    const float mass = kDensity * size.x * size.y * size.z;
    bodies_.push_back(make_box(size / 2, mass, {x * kModule, y, z * kModule}));
  };

  // Headers straddle the joints below them.
  if (course % kCoursesPerHeader == kCoursesPerHeader - 1) {
    for (int x = 1 - stretchers; x < stretchers; ++x) lay(static_cast<float>(x), 0, 1, 2);
    return;
  }
  // Every other course is shifted by half a brick, and has half bricks at its ends.
  for (int start = -stretchers - course % 2; start < stretchers; start += 2) {
    const auto from = static_cast<float>(std::max(start, -stretchers));
    const auto to = static_cast<float>(std::min(start + 2, stretchers));
    for (const float z : {-0.5F, 0.5F}) lay((from + to) / 2, z, to - from, 1);
  }
}

// It nears the wall at the speed that a fall from the top would give, along
//
//   x(T) = x₀ + v T + g T² / 2.
Body Wall::ball_thrown_at(float x, float y, Vec3 gravity) const {
  Body ball = bodies_.back();
  ball.position.x = x;
  const float speed = std::sqrt(2 * device_boxes::length(gravity) * height_);
  const float flight = -ball.position.z / speed;
  ball.velocity = (Vec3{x, y, 0} - ball.position) / flight - flight / 2 * gravity;
  return ball;
}

}  // namespace device_boxes
