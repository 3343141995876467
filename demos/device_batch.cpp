// A thousand worlds each hold a block on a slope of 30°, with a μ from 0 to 1. Their arrays live on
// the GPU, if there is one, and one call solves them all. A block holds if μ ≥ tan 30° = 0.5774.
//
// Prints:
//   1000 of 1000 worlds solved; blocks hold from mu = 0.578

#include <algorithm>
#include <cstdio>
#include <numbers>
#include <stiction/lcp/contact_solver.hpp>
#include <vector>

int main() {
  constexpr int kWorlds = 1000;
  std::vector<stiction::RigidBody<float>> blocks;
  std::vector<stiction::Contact<float>> touches;
  std::vector<stiction::World> slices;
  for (int i = 0; i < kWorlds; ++i) {
    const float mu = static_cast<float>(i) / kWorlds;
    blocks.push_back({.inverse_mass = {1, 1, 1}, .velocity = {.linear = {0, 0, -9.81F / 60}}});
    touches.push_back({.a = 0, .normal = {1, 0, std::numbers::sqrt3_v<float>}, .mu = mu});
    slices.push_back({.bodies = {i, 1}, .contacts = {i, 1}});
  }

  const stiction::Device device = stiction::Device::best();
  const stiction::Vector<stiction::RigidBody<float>> bodies(device, blocks);
  const stiction::Vector<stiction::Contact<float>> contacts(device, touches);
  const stiction::Vector<stiction::World> worlds(device, slices);
  stiction::Vector<float> impulses(device, std::vector<float>(3 * contacts.size()));
  stiction::Vector<stiction::Twist<float>> velocities(device, bodies.size());
  stiction::Vector<stiction::Result> results(device, worlds.size());

  stiction::ContactSolver<float> solver(device, {.tolerance = 1e-5});
  solver.enqueue({.bodies = bodies, .contacts = contacts, .worlds = worlds}, impulses, velocities,
                 results);

  // Kernels of your own could follow on the stream. Copies to the host wait for it.
  const auto solved =
      std::ranges::count(results.to_host(), stiction::Status::solved, &stiction::Result::status);
  const auto sliding = std::ranges::count_if(
      velocities.to_host(), [](const auto& velocity) { return velocity.linear[0] > 1e-5F; });
  std::printf("%td of %d worlds solved; blocks hold from mu = %.3f\n", solved, kWorlds,
              static_cast<double>(sliding) / kWorlds);
}
