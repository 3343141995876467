// An engine of one's own in a few lines: it lists bodies and contacts, and moves the bodies with
// the velocities that come back. The top box of a stack is given a shove. Friction stops it after
// v²/(2μg) = 0.29 m, while the others stay where they are.
//
// Prints:
//   the top box slid 0.29 m, and the one below it 0.00 m

#include <cmath>
#include <cstdio>
#include <stiction/lcp/contact_solver.hpp>
#include <vector>

namespace {

using Body = stiction::RigidBody<float>;
using Contact = stiction::Contact<float>;

constexpr int kBoxes = 4;  // each 2 m by 2 m by 0.5 m, and of 1 kg
constexpr float kHeight = 0.5;
constexpr float kGravity = 9.81;
constexpr float kStep = 1.0F / 1000;

// Four points under each box, near its corners.
std::vector<Contact> find_contacts(const std::vector<Body>& boxes) {
  std::vector<Contact> contacts;
  for (int box = 0; box < kBoxes; ++box) {
    const auto [x, y, z] = boxes[box].centre;
    for (const float dx : {-0.7F, 0.7F}) {
      for (const float dy : {-0.7F, 0.7F}) {
        contacts.push_back({.a = box,
                            .b = box == 0 ? stiction::kGround : box - 1,
                            .point = {x + dx, y + dy, z - kHeight / 2},
                            .normal = {0, 0, 1},
                            .mu = 0.4F});
      }
    }
  }
  return contacts;
}

}  // namespace

int main() {
  std::vector<Body> boxes(kBoxes, {.inverse_mass = {1, 1, 1}, .inverse_inertia = {2.8, 2.8, 1.5}});
  for (int box = 0; box < kBoxes; ++box) {
    boxes[box].centre[2] = (static_cast<float>(box) + 0.5F) * kHeight;
  }
  boxes.back().velocity.linear[0] = 1.5;

  stiction::ContactSolver<float> solver(stiction::Device::best(), {.tolerance = 1e-4});
  std::vector<float> impulses(kBoxes * 4 * 3);  // each answer warm-starts the next
  std::vector<stiction::Twist<float>> velocities(kBoxes);
  for (int step = 0; step < 500; ++step) {
    for (Body& box : boxes) box.velocity.linear[2] -= kGravity * kStep;
    const std::vector<Contact> contacts = find_contacts(boxes);
    const stiction::Result result = solver.solve({boxes, contacts}, impulses, velocities);
    if (result.status != stiction::Status::solved) return 1;
    for (int box = 0; box < kBoxes; ++box) {
      boxes[box].velocity = velocities[box];
      for (int k = 0; k < 3; ++k) boxes[box].centre[k] += velocities[box].linear[k] * kStep;
    }
  }

  std::printf("the top box slid %.2f m, and the one below it %.2f m\n", boxes.back().centre[0],
              std::abs(boxes[kBoxes - 2].centre[0]));
}
