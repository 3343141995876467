#pragma once

#include <vector>

#include "device_boxes/body.hpp"

namespace device_boxes {

/// A dry wall along x, centred on the origin, and a heavy ball that lies on its −z side. It is two
/// leaves in running bond, tied by headers in every fourth course, so a brick has ten contacts.
class Wall {
 public:
  static constexpr int kFewestBodies = 8;
  static constexpr int kMostBodies = 1'000'000;

  /// The ball is one of them. Throws InputError for a number outside those limits.
  explicit Wall(int bodies);

  /// The bricks from the ground up, and then the ball.
  [[nodiscard]] const std::vector<Body>& bodies() const { return bodies_; }
  [[nodiscard]] int ball_index() const { return static_cast<int>(bodies_.size()) - 1; }
  [[nodiscard]] float length() const { return length_; }
  [[nodiscard]] float height() const { return height_; }

  /// The ball as it leaves the ground beside the wall, on its way to the point (x, y, 0).
  [[nodiscard]] Body ball_thrown_at(float x, float y, Vec3 gravity) const;

 private:
  void lay_course(int course, int stretchers);

  std::vector<Body> bodies_;
  float length_ = 0;
  float height_ = 0;
};

}  // namespace device_boxes
