#pragma once

// Vectors and rotations, for the host and the device alike.

#include <array>
#include <cmath>

#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif

namespace device_boxes {

struct Vec3 {
  float x = 0;
  float y = 0;
  float z = 0;

  constexpr float operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  constexpr bool operator==(const Vec3&) const = default;
};

constexpr Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
constexpr Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
constexpr Vec3 operator-(Vec3 a) { return {-a.x, -a.y, -a.z}; }
constexpr Vec3 operator*(float s, Vec3 a) { return {s * a.x, s * a.y, s * a.z}; }
constexpr Vec3 operator/(Vec3 a, float s) { return {a.x / s, a.y / s, a.z / s}; }

constexpr float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
constexpr Vec3 cross(Vec3 a, Vec3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
HOST_DEVICE inline float length(Vec3 a) { return std::sqrt(dot(a, a)); }

/// It is 1 at 0, so that it always picks a side.
constexpr float sign(float value) { return value < 0 ? -1 : 1; }

// These work on each component.
constexpr Vec3 operator*(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
constexpr Vec3 sign(Vec3 a) { return {sign(a.x), sign(a.y), sign(a.z)}; }
constexpr Vec3 abs(Vec3 a) { return sign(a) * a; }
constexpr Vec3 min(Vec3 a, Vec3 b) {
  return {a.x < b.x ? a.x : b.x, a.y < b.y ? a.y : b.y, a.z < b.z ? a.z : b.z};
}
constexpr Vec3 max(Vec3 a, Vec3 b) { return -min(-a, -b); }

/// The axis of the largest component, or the first of several.
constexpr int largest_axis(Vec3 a) { return a.x >= a.y && a.x >= a.z ? 0 : a.y >= a.z ? 1 : 2; }

// stiction's vectors are plain arrays.
constexpr std::array<float, 3> to_array(Vec3 a) { return {a.x, a.y, a.z}; }
constexpr Vec3 to_vec3(const std::array<float, 3>& a) { return {a[0], a[1], a[2]}; }

/// A matrix by its columns. Those of a rotation are a body's axes.
struct Mat3 {
  Vec3 x{1, 0, 0};
  Vec3 y{0, 1, 0};
  Vec3 z{0, 0, 1};

  constexpr Vec3 operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
};

constexpr Vec3 operator*(const Mat3& m, Vec3 a) { return a.x * m.x + a.y * m.y + a.z * m.z; }
constexpr Vec3 transpose_times(const Mat3& m, Vec3 a) {
  return {dot(m.x, a), dot(m.y, a), dot(m.z, a)};
}

/// The x with m x = b, by Cramer's rule.
constexpr Vec3 solve(const Mat3& m, Vec3 b) {
  const Mat3 cofactors{cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y)};
  return transpose_times(cofactors, b) / dot(m.x, cofactors.x);
}

struct Quaternion {
  float w = 1;
  Vec3 v{};

  constexpr bool operator==(const Quaternion&) const = default;
};

constexpr Quaternion operator*(const Quaternion& p, const Quaternion& q) {
  return {p.w * q.w - dot(p.v, q.v), p.w * q.v + q.w * p.v + cross(p.v, q.v)};
}

constexpr Vec3 rotate(const Quaternion& q, Vec3 a) {
  return a + 2 * cross(q.v, cross(q.v, a) + q.w * a);
}

constexpr Mat3 axes_of(const Quaternion& q) {
  return {rotate(q, {1, 0, 0}), rotate(q, {0, 1, 0}), rotate(q, {0, 0, 1})};
}

HOST_DEVICE inline Quaternion normalised(const Quaternion& q) {
  const float norm = std::sqrt(q.w * q.w + dot(q.v, q.v));
  return {q.w / norm, q.v / norm};
}

/// The rotation about `turn`, by as many radians as it is long.
HOST_DEVICE inline Quaternion rotation_by(Vec3 turn) {
  const float angle = length(turn);
  if (angle == 0) return {};
  return {std::cos(angle / 2), std::sin(angle / 2) / angle * turn};
}

}  // namespace device_boxes
