#pragma once

// Seeded families of problems that sweeps cannot finish, each with a load of a given mass.

#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <ostream>

#include "support/tower_case.hpp"

namespace stiction::testing {

/// Component j of `twist`, counting on from `first`, or 0 outside it.
template <class T>
T component(const Twist<T>& twist, int first, int j) {
  return j < first || j >= first + 6 ? 0 : std::bit_cast<std::array<T, 6>>(twist)[j - first];
}

template <class T>
Twist<T> column_of_inverse_mass(const RigidBody<T>& body, int k) {
  const std::array<T, 6>& m = body.inverse_inertia;
  Twist<T> column;
  if (k < 3) column.linear[k] = body.inverse_mass[k];
  if (k == 3) column.angular = {m[0], m[3], m[4]};
  if (k == 4) column.angular = {m[3], m[1], m[5]};
  if (k == 5) column.angular = {m[4], m[5], m[2]};
  return column;
}

// Free bodies are an articulation too. Its joint velocities are their twists after the reflection
// I - 2·11ᵀ/n, so that every link depends on every freedom.
template <class T>
void articulate(BodyCase<T>& problem, Slice links) {
  const int n = 6 * links.count;
  problem.articulations.push_back({links,
                                   {static_cast<int>(problem.joint_changes.size()), n},
                                   static_cast<int>(problem.columns.size())});
  problem.joint_changes.resize(problem.joint_changes.size() + n);
  for (int link = 0; link < links.count; ++link) {
    RigidBody<T>& body = problem.bodies[links.first + link];
    for (int j = 0; j < n; ++j) {
      std::array<T, 6> jacobian{};
      std::array<T, 6> response{};
      for (int k = 0; k < 6; ++k) {
        const Twist<T> column = column_of_inverse_mass(body, k);
        const auto entries = std::bit_cast<std::array<T, 6>>(column);
        jacobian[k] = (j == 6 * link + k ? 1 : 0) - T(2) / n;
        response[k] = component(column, 6 * link, j) -
                      T(2) / n * std::accumulate(entries.begin(), entries.end(), T(0));
      }
      problem.columns.push_back(
          {std::bit_cast<Twist<T>>(jacobian), std::bit_cast<Twist<T>>(response)});
    }
    body = {.centre = body.centre, .velocity = body.velocity};
  }
}

enum class Family : std::uint8_t { stack, heap, chain, articulation };

inline constexpr std::array kFamilies{Family::stack, Family::heap, Family::chain,
                                      Family::articulation};

inline std::ostream& operator<<(std::ostream& out, Family family) {
  return out << std::array{"stack", "heap", "chain", "articulation"}.at(static_cast<int>(family));
}

inline void set_mass(RigidBody<double>& body, double mass) {
  for (double& entry : body.inverse_mass) entry /= mass;
  for (double& entry : body.inverse_inertia) entry /= mass;
}

/// Cubes that stand askew on each other, with friction against spinning at every face.
inline BodyCase<double> askew_stack(int boxes, double load, unsigned seed) {
  Noise noise(seed);
  BodyCase<double> made = tower<double>({.boxes = boxes, .top_mass = load});
  for (RigidBody<double>& body : made.bodies) {
    body.centre = {0.1 * noise(), 0.1 * noise(), body.centre[2]};
    body.velocity.linear = {0.01 * noise(), 0.01 * noise(), -kFall};
  }
  for (int level = 0; level < boxes; ++level) {
    made.rows.push_back(
        {level, level - 1, {{}, {0, 0, 1}}, {{}, {0, 0, -1}}, 0, 0, -0.05, 0.05, 4 * level});
  }
  return made;
}

/// A square pyramid of balls, of which each lies on four others and the top one is the load.
inline BodyCase<double> ball_heap(int layers, double load, unsigned seed) {
  Noise noise(seed);
  BodyCase<double> made;
  for (int layer = 0; layer < layers; ++layer) {
    for (int at = 0, side = layers - layer; at < side * side; ++at) {
      const int row = at / side;
      const Vector3<double> centre{2.0 * (at % side) + layer + 0.02 * noise(),
                                   2.0 * row + layer + 0.02 * noise(),
                                   1 + layer * std::numbers::sqrt2};
      made.bodies.push_back(ball<double>(centre, {0.01 * noise(), 0.01 * noise(), -kFall}));
    }
  }
  set_mass(made.bodies.back(), load);
  for (int a = 0; a < std::ssize(made.bodies); ++a) {
    const Vector3<double> own = made.bodies[a].centre;
    if (a < layers * layers) {
      made.contacts.push_back({a, kGround, {own[0], own[1], 0}, {0, 0, 1}, 0.5});
    }
    for (int b = 0; b < a; ++b) {
      const Vector3<double> other = made.bodies[b].centre;
      const Vector3<double> apart{own[0] - other[0], own[1] - other[1], own[2] - other[2]};
      if (apart[2] == 0 || std::hypot(apart[0], apart[1], apart[2]) > 2.2) continue;
      made.contacts.push_back(
          {a,
           b,
           {own[0] - apart[0] / 2, own[1] - apart[1] / 2, own[2] - apart[2] / 2},
           apart,
           0.5});
    }
  }
  return made;
}

/// Balls that hang in a zigzag from ball joints with weak motors, above the load.
inline BodyCase<double> zigzag_chain(int links, double load, unsigned seed) {
  Noise noise(seed);
  BodyCase<double> made;
  for (int link = 0; link < links; ++link) {
    made.bodies.push_back(
        ball<double>({0.3 * noise(), 0.3 * noise(), -2.0 * link - 1}, {0, 0, -kFall}));
    const auto along = [&](int body, int k, double sign) {
      Twist<double> row{};
      const Vector3<double> centre = body == kGround ? Vector3<double>{} : made.bodies[body].centre;
      const Vector3<double> arm{-centre[0], -centre[1], -2.0 * link - centre[2]};
      row.linear[k] = sign;
      row.angular[(k + 1) % 3] = sign * arm[(k + 2) % 3];
      row.angular[(k + 2) % 3] = -sign * arm[(k + 1) % 3];
      return row;
    };
    for (int k = 0; k < 3; ++k) {
      made.rows.push_back({link, link - 1, along(link, k, 1), along(link - 1, k, -1)});
    }
    made.rows.push_back(
        {link, link - 1, {{}, {1, 0, 0}}, {{}, {-1, 0, 0}}, noise(), 0, -0.01, 0.01});
  }
  set_mass(made.bodies.back(), load);
  return made;
}

/// `size` is from 1 up.
inline BodyCase<double> hard_case(Family family, int size, double load, unsigned seed) {
  if (family == Family::heap) return ball_heap(1 + size, load, seed);
  if (family == Family::chain) return zigzag_chain(6 * size, load, seed);
  BodyCase<double> stack = askew_stack(2 + 3 * size, load, seed);
  if (family == Family::articulation) articulate(stack, {1, 3});
  return stack;
}

/// A tower whose lowest cube is pressed this fast into the ground by a ceiling.
inline BodyCase<double> squeezed_tower(int boxes, double speed, double tilt = 0) {
  BodyCase<double> made = tower<double>({.boxes = boxes, .top_mass = 1});
  for (const double x : {-0.5, 0.5}) {
    for (const double y : {-0.5, 0.5}) {
      made.contacts.push_back({0, kGround, {x, y, 1}, {tilt, 0, -1}, 0.5, {speed, 0, 0}});
    }
  }
  return made;
}

}  // namespace stiction::testing
