#pragma once

// The elements of a BodyProblem. They are plain data, so that a simulator's own kernels can fill
// them. Every vector is in world axes.

#include <array>
#include <limits>

namespace stiction {

template <class T>
using Vector3 = std::array<T, 3>;

/// In place of a body's index: the immovable surroundings.
inline constexpr int kGround = -1;

/// A body's velocity at its centre of mass, or the coefficients of one in a row of J.
template <class T>
struct Twist {
  Vector3<T> linear{};
  Vector3<T> angular{};

  bool operator==(const Twist&) const = default;
};

/// With no inverse mass or inertia, a body is static or kinematic: it keeps its velocity.
template <class T>
struct RigidBody {
  Vector3<T> inverse_mass{};           ///< Along each axis, so that 0 locks one.
  std::array<T, 6> inverse_inertia{};  ///< xx, yy, zz, xy, xz, yz
  Vector3<T> centre{};                 ///< The centre of mass.
  Twist<T> velocity{};                 ///< With this step's forces, and without its impulses.
};

/// A point with Coulomb friction. Its three rows are the normal and the two tangents. Their
/// velocity is that of `a` relative to `b`, less `target`, plus compliance times impulse.
template <class T>
struct Contact {
  int a = kGround;
  int b = kGround;
  Vector3<T> point{};
  Vector3<T> normal{};  ///< From `b` towards `a`, of any length but 0.
  T mu = 0;
  Vector3<T> target{};  ///< For bounce, the removal of overlap, and belts.
  T compliance = 0;
  T tangent_compliance = 0;
  /// Used as they are, so a tangent's length scales the friction along it. If both are zero, they
  /// are made from the normal by the rule in docs/bodies.md.
  std::array<Vector3<T>, 2> tangents{};
};

// GCC 12 can crash on a call in a member's default.
template <class T>
inline constexpr T kNoBound = std::numeric_limits<T>::infinity();

/// One row of a joint, motor, limit, or rolling or spinning friction. Its impulse x lies between
/// the bounds, and drives jacobian_a·v_a + jacobian_b·v_b - target + compliance x towards 0.
template <class T>
struct BoundedRow {
  int a = kGround;
  int b = kGround;
  Twist<T> jacobian_a{};
  Twist<T> jacobian_b{};
  T target = 0;
  T compliance = 0;
  T lower = -kNoBound<T>;
  T upper = kNoBound<T>;
  /// A contact between the same bodies, whose normal impulse multiplies the finite bounds, or -1.
  int scaled_by = -1;
};

/// Consecutive elements of an array.
struct Slice {
  int first = 0;
  int count = 0;
};

/// A mechanism in joint coordinates, whose n joint velocities are one wide block of M.
///
/// Its links are entries of `bodies` with no inverse mass or inertia of their own. Contacts and
/// rows act on them as on any body, and a change Δq of the joint velocities adds G Δq to a link's.
struct Articulation {
  Slice links{};     ///< In `bodies`.
  Slice freedoms{};  ///< In the joint changes that a solve returns.
  /// The first of its links.count × freedoms.count columns, link by link. It counts from the start
  /// of the whole array, also in a world.
  int first_column = 0;
};

/// How one link and one joint velocity j act on each other.
template <class T>
struct LinkColumn {
  Twist<T> jacobian{};  ///< Column j of G, at the link's `centre`.
  Twist<T> response{};  ///< Row j of M⁻¹Gᵀ.
};

/// The part of each array that makes one independent problem. Indices within a world count from
/// the start of its own slices.
struct World {
  Slice bodies{};
  Slice contacts{};
  Slice rows{};
  Slice articulations{};
  Slice freedoms{};
};

}  // namespace stiction
