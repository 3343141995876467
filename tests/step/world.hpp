#pragma once

// A small engine of cubes for the tests of Stepper.

#include <gtest/gtest.h>

#include <Eigen/Geometry>
#include <cmath>
#include <vector>

#include "stiction/step/stepper.hpp"

namespace stiction::testing {

inline constexpr double kGravity = 9.81;

/// Poses are kept in double, so that only what the stepper sees is rounded to T.
template <class T>
struct StepWorld {
  using Vec = Eigen::Vector3d;

  static Vector3<T> rounded(const Vec& v) {
    return {static_cast<T>(v[0]), static_cast<T>(v[1]), static_cast<T>(v[2])};
  }
  static Vec widened(const Vector3<T>& v) { return {v[0], v[1], v[2]}; }

  int add_cube(const Vec& centre, double side = 1, double mass = 1) {
    const auto linear = static_cast<T>(1 / mass);
    const auto angular = static_cast<T>(6 / (mass * side * side));
    bodies.push_back({.inverse_mass = {linear, linear, linear},
                      .inverse_inertia = {angular, angular, angular},
                      .centre = rounded(centre),
                      .acceleration = {.linear = rounded({0, 0, -kGravity})},
                      .size = static_cast<T>(side)});
    centres.push_back(centre);
    turns.push_back(Eigen::Quaterniond::Identity());
    return static_cast<int>(bodies.size()) - 1;
  }

  /// Stands cubes of these masses on the ground, the first lowest.
  void add_stack(const std::vector<double>& masses, double side = 1, double x = 0) {
    int below = kGround;
    double height = side / 2;
    for (const double mass : masses) {
      const int cube = add_cube({x, 0, height}, side, mass);
      supports.push_back({.a = cube, .b = below, .mu = 0.5});
      below = cube;
      height += side;
    }
  }

  /// Finds the contacts, and sizes the outputs.
  void prepare() {
    contacts.clear();
    for (StepContact<T> contact : supports) {
      const bool on_ground = contact.b == kGround;
      const Vec up = on_ground ? Vec(0, 0, 1) : turns[contact.b] * Vec(0, 0, 1);
      const double face = on_ground ? 0 : up.dot(centres[contact.b]) + bodies[contact.b].size / 2;
      contact.normal = rounded(up);
      for (const Vec& corner : {Vec(-1, -1, -1), Vec(-1, 1, -1), Vec(1, -1, -1), Vec(1, 1, -1)}) {
        const Vec at = centres[contact.a] + turns[contact.a] * corner * bodies[contact.a].size / 2;
        contact.point = rounded(at);
        contact.gap = static_cast<T>(up.dot(at) - face);
        contacts.push_back(contact);
      }
    }
    velocities.resize(bodies.size());
    corrections.resize(bodies.size());
    islands.resize(bodies.size());
    contact_forces.resize(contacts.size());
    row_forces.resize(rows.size());
  }

  [[nodiscard]] StepInput<T> input() const { return {bodies, contacts, rows}; }
  [[nodiscard]] StepOutput<T> output() {
    return {velocities, corrections, contact_forces, row_forces, {}, islands};
  }

  /// Takes `count` steps, and returns the result of the last.
  StepResult step(Stepper<T>& stepper, int count = 1) {
    StepResult result;
    for (int index = 0; index < count; ++index) {
      prepare();
      result = stepper.step(seconds, input(), output());
      move();
    }
    return result;
  }

  void move() {
    for (std::size_t body = 0; body < bodies.size(); ++body) {
      const auto& [linear, angular] = bodies[body].velocity = velocities[body];
      centres[body] += widened(linear) * seconds + widened(corrections[body].linear);
      bodies[body].centre = rounded(centres[body]);
      const Vec turn = widened(angular) * seconds + widened(corrections[body].angular);
      turns[body] = (Eigen::AngleAxisd(turn.norm(), turn.normalized()) * turns[body]).normalized();
    }
  }

  /// The upward force of a support's four corners.
  [[nodiscard]] double load(int support) const {
    double sum = 0;
    for (int corner = 0; corner < 4; ++corner) sum += contact_forces[4 * support + corner][2];
    return sum;
  }

  [[nodiscard]] double energy() const {
    double sum = 0;
    for (const StepBody<T>& body : bodies) {
      const double linear = widened(body.velocity.linear).squaredNorm() / 2;
      const double angular = widened(body.velocity.angular).squaredNorm() / 2;
      sum += (linear + kGravity * body.centre[2]) / body.inverse_mass[0] +
             angular / body.inverse_inertia[0];
    }
    return sum;
  }

  double seconds = 1.0 / 60;
  std::vector<StepBody<T>> bodies;
  std::vector<Vec> centres;
  std::vector<Eigen::Quaterniond> turns;
  /// The four lower corners of each `a` meet the plane of the top face of its `b`, by this law.
  std::vector<StepContact<T>> supports;
  std::vector<StepContact<T>> contacts;
  std::vector<StepRow<T>> rows;

  std::vector<Twist<T>> velocities;
  std::vector<Twist<T>> corrections;
  std::vector<Vector3<T>> contact_forces;
  std::vector<T> row_forces;
  std::vector<int> islands;
};

/// Stacks of three whose top cubes slide and spin. Every eighth has a heavy top, to be factorised.
template <class T>
StepWorld<T> shoved_stacks(int count) {
  StepWorld<T> world;
  for (int stack = 0; stack < count; ++stack) {
    world.add_stack({1, 2, stack % 8 == 0 ? 500.0 : 1.0}, 1, 2.0 * stack);
    world.bodies.back().velocity = {world.rounded({0.5, 0.1 * (stack % 5), 0}), {0, 0, 1}};
  }
  return world;
}

using StepScalars = ::testing::Types<float, double>;

}  // namespace stiction::testing
