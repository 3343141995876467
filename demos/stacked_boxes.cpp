// An engine of one's own: it lists contacts, and moves its bodies as a Stepper says. The top cube
// of a stack is spun. Friction at its corners stops it after ω²·side/(6√2 μg) = 0.75 rad.
//
// Prints:
//   the top box turned 0.75 rad

#include <cmath>
#include <cstdio>
#include <stiction/step/stepper.hpp>
#include <vector>

namespace {
using Vec = stiction::Vector3<float>;
Vec add(Vec a, Vec b, float s) { return {a[0] + s * b[0], a[1] + s * b[1], a[2] + s * b[2]}; }
float dot(Vec a, Vec b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
Vec cross(Vec a, Vec b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
}  // namespace

int main() {
  constexpr float kStep = 1.0F / 1000;
  std::vector<stiction::StepBody<float>> boxes;  // A cube's inertia is the same however it turns.
  for (const float side : {4.0F, 2.0F, 1.0F}) {
    const float i = 6 / (side * side);
    boxes.push_back({{1, 1, 1}, {i, i, i}, {0, 0, 8 - 1.5F * side}, {}, {{0, 0, -9.81F}}, side});
  }
  boxes.back().velocity.angular[2] = 5;
  std::vector axes(boxes.size(), std::array<Vec, 3>{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}});
  stiction::Stepper<float> stepper;
  std::vector<stiction::Twist<float>> velocities(boxes.size());
  std::vector<stiction::Twist<float>> corrections(boxes.size());
  for (int step = 0; step < 500; ++step) {
    std::vector<stiction::StepContact<float>> contacts;  // Corners meet the face below them.
    for (int a = 0, b = stiction::kGround; a < std::ssize(boxes); b = a++) {
      const Vec up = a == 0 ? Vec{0, 0, 1} : axes[b][2];
      const float face = a == 0 ? 0 : dot(boxes[b].centre, up) + boxes[b].size / 2;
      for (const Vec& corner : {Vec{-1, -1, -1}, Vec{-1, 1, -1}, Vec{1, -1, -1}, Vec{1, 1, -1}}) {
        Vec at = boxes[a].centre;
        for (int k = 0; k < 3; ++k) at = add(at, axes[a][k], corner[k] * boxes[a].size / 2);
        const float gap = dot(at, up) - face;
        contacts.push_back({.a = a, .b = b, .point = at, .normal = up, .gap = gap, .mu = 0.4F});
      }
    }
    stepper.step(kStep, {boxes, contacts}, {velocities, corrections});
    for (int box = 0; box < std::ssize(boxes); ++box) {
      const auto& [linear, angular] = boxes[box].velocity = velocities[box];
      boxes[box].centre = add(boxes[box].centre, add(corrections[box].linear, linear, kStep), 1);
      const Vec turn = add(corrections[box].angular, angular, kStep);  // It is a small angle.
      for (Vec& e : axes[box]) e = add(e, cross(turn, add(e, cross(turn, e), 0.5)), 1);
    }
  }
  std::printf("the top box turned %.2f rad\n", std::atan2(axes[2][0][1], axes[2][0][0]));
}
