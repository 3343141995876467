#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "stiction/lcp/certificate.hpp"
#include "support/variants.hpp"

namespace stiction::testing {

/// A problem of bodies that owns its arrays and its answer.
template <class T>
struct BodyCase {
  std::vector<RigidBody<T>> bodies{};
  std::vector<Contact<T>> contacts{};
  std::vector<BoundedRow<T>> rows{};
  std::vector<World> worlds{};
  std::vector<Articulation> articulations{};
  std::vector<LinkColumn<T>> columns{};
  std::vector<T> impulses{};
  std::vector<Twist<T>> velocities{};
  std::vector<T> joint_changes{};

  [[nodiscard]] BodyProblem<T> problem() const {
    return {bodies, contacts, rows, worlds, articulations, columns};
  }

  /// Gives the answer its size, with zeros where there is no warm start.
  void make_room() {
    impulses.resize(problem().impulse_count());
    velocities.resize(bodies.size());
  }

  Result solve(ContactSolver<T>&& solver) { return solve(solver); }

  Result solve(ContactSolver<T>& solver) {
    make_room();
    return solver.solve(problem(), impulses, velocities, joint_changes);
  }

  std::vector<Result> enqueue(ContactSolver<T>&& solver, const Device& device) {
    make_room();
    std::vector<Result> results(worlds.size());
    solver.enqueue(problem(), impulses, velocities, results, joint_changes);
    device.synchronize();
    return results;
  }

  /// Adds the rigid bodies of `other` and their constraints, as islands of the same world.
  void add_beside(const BodyCase& other) {
    const auto moved = [first = static_cast<int>(bodies.size())](auto constraint) {
      for (int* body : {&constraint.a, &constraint.b}) *body += *body == kGround ? 0 : first;
      return constraint;
    };
    for (BoundedRow<T> row : other.rows) {
      row.scaled_by += row.scaled_by < 0 ? 0 : static_cast<int>(contacts.size());
      rows.push_back(moved(row));
    }
    for (const Contact<T>& contact : other.contacts) contacts.push_back(moved(contact));
    bodies.insert(bodies.end(), other.bodies.begin(), other.bodies.end());
  }

  /// Adds the elements of `other` as a world.
  void add_world(const BodyCase& other) {
    const auto append = [](auto& to, const auto& from) {
      const Slice slice{static_cast<int>(to.size()), static_cast<int>(from.size())};
      to.insert(to.end(), from.begin(), from.end());
      return slice;
    };
    worlds.push_back({append(bodies, other.bodies), append(contacts, other.contacts),
                      append(rows, other.rows), append(articulations, other.articulations),
                      append(joint_changes, other.joint_changes)});
    const int first_column = append(columns, other.columns).first;
    for (int k = 0; k < worlds.back().articulations.count; ++k) {
      articulations.rbegin()[k].first_column += first_column;
    }
  }
};

/// 1 kg, with the inertia of a ball of radius 1.
template <class T>
RigidBody<T> ball(const Vector3<T>& centre, const Vector3<T>& velocity) {
  return {{1, 1, 1}, {2.5, 2.5, 2.5}, centre, {velocity}};
}

struct Tangle {
  int bodies = 12;
  int pairs = 20;
  bool rows = false;
  /// Whether some pairs have the ground or a kinematic body in them.
  bool anchored = true;
  /// Whether body 0 is in every pair.
  bool hub = false;
  unsigned seed = 1;
};

/// Random bodies, and from 1 to 14 random contacts for each of some random pairs. Compliance makes
/// the answer unique, so that any order of updates must find the same one.
template <class T>
BodyCase<T> tangle(const Tangle& shape) {
  std::mt19937 random(shape.seed);
  const auto real = [&] {
    return static_cast<T>(std::uniform_real_distribution(-1.0, 1.0)(random));
  };
  const auto vector = [&] { return Vector3<T>{real(), real(), real()}; };
  const auto twist = [&] { return Twist<T>{vector(), vector()}; };
  const auto below = [&](int count) { return static_cast<int>(random() % count); };

  BodyCase<T> made;
  for (int index = 0; index < shape.bodies; ++index) {
    const T unit = index == 0 && shape.hub ? T(0.01) : 1;
    const T inverse_mass = unit * (T(1.5) + real());
    made.bodies.push_back({{inverse_mass, inverse_mass, inverse_mass},
                           {unit, 2 * unit, unit, unit * real() / 3, unit * real() / 3, 0},
                           vector(),
                           twist()});
  }
  if (shape.anchored) made.bodies.back() = {.centre = vector(), .velocity = twist()};

  for (int pair = 0; pair < shape.pairs; ++pair) {
    const int a = shape.hub ? 0 : below(shape.bodies - 1);
    int b = (a + 1 + below(shape.bodies - 1)) % shape.bodies;
    if (shape.anchored && pair % 7 == 0) b = kGround;
    const int first = static_cast<int>(made.contacts.size());
    for (int left = pair % 16 == 5 ? 14 : 1 + below(4); left > 0; --left) {
      made.contacts.push_back({a, b, vector(), vector(), T(0.2) + real() / 5, vector(), 4, 3});
    }
    if (!shape.rows || pair % 2 == 1) continue;
    made.rows.push_back({a, b, twist(), twist(), real(), 2});
    made.rows.push_back({a, b, twist(), twist(), real(), 2, T(-0.05), T(0.1)});
    made.rows.push_back({b, a, twist(), twist(), real(), 2, T(-0.1), T(0.1), first});
  }
  return made;
}

/// The largest difference between components of `expected` and of `actual` from `first` on.
template <class T, class U>
double distance(const std::vector<Twist<T>>& expected, const std::vector<Twist<U>>& actual,
                int first = 0) {
  double largest = 0;
  const auto note = [&largest](double gap) {
    largest = std::isnan(gap) ? HUGE_VAL : std::max(largest, gap);
  };
  for (std::size_t body = 0; body < expected.size(); ++body) {
    for (int k = 0; k < 3; ++k) {
      note(std::abs(expected[body].linear[k] - actual.at(first + body).linear[k]));
      note(std::abs(expected[body].angular[k] - actual.at(first + body).angular[k]));
    }
  }
  return largest;
}

/// The velocities that the plain float64 loop finds.
inline std::vector<Twist<double>> reference_velocities(BodyCase<double> problem) {
  const Settings tight{.tolerance = 1e-12, .variant = Variant::reference};
  EXPECT_EQ(problem.solve(ContactSolver<double>(Device::cpu(), tight)).status, Status::solved);
  return problem.velocities;
}

/// An error that the precision can reach.
template <class T>
constexpr double kReachable = sizeof(T) == sizeof(float) ? 1e-6 : 1e-11;

/// `grains` balls of 1 kg land side by side on a tray, which has a foot under its centre if
/// `stands`.
template <class T>
BodyCase<T> tray(int grains, T mass, bool stands) {
  const int side = static_cast<int>(std::ceil(std::sqrt(grains)));
  const T turn = 12 / (mass * side * side);
  BodyCase<T> made{{{{1 / mass, 1 / mass, 1 / mass}, {turn, turn, turn / 2}}}};
  if (stands) made.contacts.push_back({0, kGround, {}, {0, 0, 1}, 1});
  for (int grain = 0; grain < grains; ++grain) {
    const int row = grain / side;
    const Vector3<T> point{grain % side - T(side - 1) / 2, row - T(side - 1) / 2, 0};
    made.bodies.push_back(ball<T>({point[0], point[1], 1}, {0, 0, -1}));
    made.contacts.push_back({grain + 1, 0, point, {0, 0, 1}, T(0.5)});
  }
  return made;
}

}  // namespace stiction::testing
