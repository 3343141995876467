#pragma once

#include <LinearMath/btTransform.h>

#include <cmath>
#include <numbers>

namespace stiction::statics {

inline constexpr double kOneDegree = std::numbers::pi / 180;
inline constexpr double kFullTurn = 360 * kOneDegree;

/// Bullet's own vector is usually float, which is too coarse for an equilibrium.
struct Vec {
  double x = 0;
  double y = 0;
  double z = 0;
};

inline Vec vec(const btVector3& v) { return {v.x(), v.y(), v.z()}; }
inline btVector3 to_bullet(const Vec& v) {
  return {static_cast<btScalar>(v.x), static_cast<btScalar>(v.y), static_cast<btScalar>(v.z)};
}

inline Vec operator+(const Vec& a, const Vec& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vec operator-(const Vec& a, const Vec& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vec operator-(const Vec& a) { return Vec{} - a; }
inline Vec operator*(double factor, const Vec& a) {
  return {factor * a.x, factor * a.y, factor * a.z};
}
inline Vec& operator+=(Vec& a, const Vec& b) { return a = a + b; }

inline double dot(const Vec& a, const Vec& b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vec cross(const Vec& a, const Vec& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline double length(const Vec& a) { return std::sqrt(dot(a, a)); }
inline bool is_finite(const Vec& a) { return std::isfinite(dot(a, a)); }

/// Zero stays zero.
inline Vec unit(const Vec& a) { return length(a) > 0 ? 1 / length(a) * a : a; }

/// The part of `a` that is perpendicular to the unit vector `axis`.
inline Vec across(const Vec& a, const Vec& axis) { return a - dot(a, axis) * axis; }

/// A unit vector perpendicular to `axis`: along x, unless `axis` nearly is.
inline Vec perpendicular_to(const Vec& axis) {
  return unit(across(std::abs(axis.x) < 0.9 ? Vec{1, 0, 0} : Vec{0, 0, 1}, axis));
}

/// `a` turned about the unit vector `axis`.
inline Vec turned(const Vec& a, const Vec& axis, double angle) {
  return dot(a, axis) * axis + std::cos(angle) * across(a, axis) + std::sin(angle) * cross(axis, a);
}

/// A rigid transform in double.
struct Frame {
  Vec x{1, 0, 0};
  Vec y{0, 1, 0};
  Vec z{0, 0, 1};
  Vec origin{};

  [[nodiscard]] const Vec& axis(int index) const { return index == 0 ? x : (index == 1 ? y : z); }
  [[nodiscard]] Vec direction(const Vec& local) const {
    return local.x * x + local.y * y + local.z * z;
  }
  [[nodiscard]] Vec point(const Vec& local) const { return origin + direction(local); }

  /// The diagonal matrix `factors` of this frame, applied to a vector in world axes.
  [[nodiscard]] Vec scaled(const Vec& v, const Vec& factors) const {
    return direction({factors.x * dot(v, x), factors.y * dot(v, y), factors.z * dot(v, z)});
  }
};

inline Frame frame_of(const btTransform& pose) {
  const btMatrix3x3& basis = pose.getBasis();
  return {vec(basis.getColumn(0)), vec(basis.getColumn(1)), vec(basis.getColumn(2)),
          vec(pose.getOrigin())};
}

/// A force and a torque, or a linear and an angular velocity.
struct Screw {
  Vec linear{};
  Vec angular{};
};

inline Screw operator*(double factor, const Screw& a) {
  return {factor * a.linear, factor * a.angular};
}
inline Screw& operator+=(Screw& a, const Screw& b) {
  return a = {a.linear + b.linear, a.angular + b.angular};
}

}  // namespace stiction::statics
