#pragma once

#include <vector>

#include "stiction/kernels/bodies.hpp"

namespace stiction::bench {

/// What is timed, in every form of these scenes.
inline constexpr int kSweeps = 20;
inline constexpr int kSweepsOfWorlds = 50;

/// Bodies of 1 kg and 1 m on the ground, after one step of gravity and a small random nudge.
struct BodyScene {
  std::vector<RigidBody<float>> bodies;
  std::vector<Contact<float>> contacts;
  std::vector<World> worlds;
};

// These three are ten layers high, and spread until they have about `contacts`.

/// Cubes that each rest on up to four others, with four points to a face.
BodyScene make_pile(int contacts);
/// Cubes in a running bond, which each rest on up to two.
BodyScene make_wall(int contacts);
/// Spheres that each rest on up to four, with one point to a pair.
BodyScene make_grains(int contacts);

/// Five layers of grains on a tray that has four feet and a tenth of their mass.
BodyScene make_tray(int contacts);

/// Walls of two layers, with 20, 32 or 44 contacts in turn.
BodyScene make_worlds(int worlds);

}  // namespace stiction::bench
