#pragma once

// From the values in a file to Bullet's types, and the state that the parts of an import share.

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <string>
#include <type_traits>
#include <unordered_map>

#include "import/bullet_file.hpp"
#include "stiction/scene/scene.hpp"

namespace stiction::importer {

/// More than anyone asks of a solver in one step. Damage can make it billions.
inline constexpr int kMaxIterations = 100'000;

inline bool is_set(const Value& data, const char* pointer) {
  return data.has(pointer) && data[pointer].address() != 0;
}

/// For a limit or threshold, where anything huge means none.
inline btScalar bound(const Value& value) {
  constexpr double kLargest = std::numeric_limits<btScalar>::max();
  return static_cast<btScalar>(std::clamp(value.real(), -kLargest, kLargest));
}

/// Small enough that its square is finite in float.
inline btScalar scalar(const Value& value) {
  const double number = value.real();
  if (std::abs(number) > 2e18) refuse("{} is {}, which is out of range", value.name(), number);
  return static_cast<btScalar>(number);
}

inline btScalar magnitude(const Value& value) {
  const btScalar number = scalar(value);
  if (number < 0) refuse("{} is negative: {}", value.name(), number);
  return number;
}

inline Value component(const Value& vector, int axis) {
  return vector["m_floats"].at(axis).named(vector.name());
}

inline btVector3 vector(const Value& value, btScalar (*read)(const Value&) = scalar) {
  return {read(component(value, 0)), read(component(value, 1)), read(component(value, 2))};
}

/// A rotation that was saved in float is none in double. Bullet's cone-twist joint then finds an
/// angle about an axis of length 0, and turns NaN.
inline btMatrix3x3 without_rounding(const btMatrix3x3& basis) {
  if constexpr (std::is_same_v<btScalar, float>) return basis;
  btQuaternion turn;
  basis.getRotation(turn);
  const btMatrix3x3 exact(turn);
  const btMatrix3x3 change = exact - basis;
  return change[0].length() + change[1].length() + change[2].length() < 1e-5 ? exact : basis;
}

inline btTransform transform(const Value& value) {
  const Value rows = value["m_basis"]["m_el"].named(value.name());
  const btMatrix3x3 basis(vector(rows.at(0)), vector(rows.at(1)), vector(rows.at(2)));
  return btTransform(without_rounding(basis), vector(value["m_origin"].named(value.name())));
}

/// A transform that places a shape. Some exporters scale it, but none flattens it.
inline btTransform pose(const Value& value) {
  const btTransform read = transform(value);
  const btScalar volume = btFabs(read.getBasis().determinant());
  if (!(volume > 1e-9 && volume < 1e9)) refuse("{} holds no rotation", value.name());
  return read;
}

struct ImportedShape {
  btCollisionShape* shape = nullptr;  ///< Null if it is left out.
  std::size_t leaves = 1;
  int height = 0;  ///< Of the compounds nested in it.
};

struct Loading {
  BulletFile& file;
  Scene& scene;
  /// By their addresses in the file. A body that is left out is null.
  std::unordered_map<std::uint64_t, ImportedShape> shapes{};
  std::unordered_map<std::uint64_t, btRigidBody*> bodies{};
  /// How often each applies.
  std::map<std::string, int> notices{};

  void note(const std::string& notice) { ++notices[notice]; }

  void note_name(const Value& data) {
    if (is_set(data, "m_name")) note("names are left out");
  }
};

/// The shape that a pointer leads to, or null if the file cannot hold one of its kind.
btCollisionShape* import_shape(Loading& loading, const Value& pointer);

void import_joint(Loading& loading, const Value& data);

}  // namespace stiction::importer
