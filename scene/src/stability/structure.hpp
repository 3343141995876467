#pragma once

// A Bullet world as statics sees it: what can move, how, and what holds it.

#include <btBulletDynamicsCommon.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "stability/vec.hpp"

namespace stiction::statics {

/// In place of a part: something that cannot move.
inline constexpr int kFixed = -1;

inline constexpr double kNoLimit = std::numeric_limits<double>::infinity();

/// One way to move, which has one equation of balance.
struct Freedom {
  Screw twist{};  ///< At unit speed, with the linear velocity of the point `origin`.
  Vec origin{};
  double mass = 0;     ///< Of all that it moves.
  double inertia = 0;  ///< Twice their kinetic energy at unit speed.

  [[nodiscard]] Vec velocity_at(const Vec& point) const {
    return twist.linear + cross(twist.angular, point - origin);
  }

  /// The power of a force at `point` and a torque.
  [[nodiscard]] double share_of(const Screw& wrench, const Vec& point) const {
    return dot(wrench.linear, velocity_at(point)) + dot(wrench.angular, twist.angular);
  }
};

/// A rigid body or a link that can move.
struct Part {
  int object = -1;  ///< Its place in the world. A link may have none.
  Vec centre{};
  double mass = 0;
  double gyration = 0;  ///< A length that compares its turning with its travel.
  Vec weight{};         ///< Turns with a tilt.
  Screw load{};         ///< Does not.
  std::vector<int> freedoms{};
};

struct Touch {
  int a = kFixed;  ///< Parts.
  int b = kFixed;
  const btCollisionObject* object_a = nullptr;
  const btCollisionObject* object_b = nullptr;
  Vec point{};
  Vec normal{};
  double friction = 0;
  double rolling = 0;  ///< The most torque for a unit of normal force.
  double spinning = 0;
};

/// One force of a joint, from `lower` to `upper`, with its wrenches about the parts' centres.
struct Tie {
  int a = kFixed;
  int b = kFixed;
  Screw on_a{};
  Screw on_b{};
  double lower = 0;
  double upper = 0;
  int joint = -1;    ///< Its place among the world's constraints, if it is one of them.
  int freedom = -1;  ///< Otherwise the one freedom of a multibody that it acts on.
};

struct Structure {
  Vec down{};          ///< A unit vector, or zero without gravity.
  double gravity = 1;  ///< The acceleration that forces are measured by.
  std::vector<Freedom> freedoms{};
  std::vector<Part> parts{};
  std::vector<Touch> touches{};
  std::vector<Tie> ties{};
  std::unordered_map<const btCollisionObject*, int> parts_by_object{};
  bool complete = true;  ///< Otherwise something that is left out may hold what seems to fall.
  std::vector<std::string> notices{};

  [[nodiscard]] int part_of(const btCollisionObject& object) const {
    const auto found = parts_by_object.find(&object);
    return found == parts_by_object.end() ? kFixed : found->second;
  }
};

/// Parts that hold each other, and so stand or fall apart from all others.
struct Island {
  std::vector<int> parts{};
  std::vector<int> touches{};
  std::vector<int> ties{};
};

inline void note_once(std::vector<std::string>& notices, const char* notice) {
  if (std::ranges::count(notices, notice) == 0) notices.emplace_back(notice);
}

/// Everything but the touches.
Structure read_structure(const btDynamicsWorld& world);

/// `gap` is as in StabilitySettings.
void find_touches(const btDynamicsWorld& world, std::optional<double> gap, Structure& structure);

std::vector<Island> islands_of(const Structure& structure);

}  // namespace stiction::statics
