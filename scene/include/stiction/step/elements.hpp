#pragma once

// What an engine tells a Stepper. They are plain data, and every vector is in world axes.

#include <array>
#include <cstdint>

#include "stiction/kernels/bodies.hpp"

namespace stiction {

/// With no inverse mass or inertia, a body is static or kinematic, or a link of an articulation.
template <class T>
struct StepBody {
  Vector3<T> inverse_mass{};           ///< Along each axis, so that 0 locks one.
  std::array<T, 6> inverse_inertia{};  ///< xx, yy, zz, xy, xz, yz
  Vector3<T> centre{};                 ///< Its centre of mass.
  Twist<T> velocity{};                 ///< At the start of the step.
  Twist<T> acceleration{};             ///< By gravity, applied forces and gyroscopic terms.
  /// About its width. With 0, it is that of a cube with the same mass and inertia.
  T size = 0;
  /// An island is left alone while all its bodies sleep.
  bool asleep = false;
};

/// A point with Coulomb friction. The fields after `id` are for engines with laws of their own.
template <class T>
struct StepContact {
  int a = kGround;
  int b = kGround;
  Vector3<T> point{};
  Vector3<T> normal{};  ///< From `b` towards `a`, of any length but 0.
  T gap = 0;            ///< Negative for an overlap.
  T mu = 0;
  T restitution = 0;
  /// Force for each length of overlap, and for each unit of its rate. With neither, it is hard.
  T stiffness = 0;
  T damping = 0;
  /// Names the point, or all those of its manifold, from step to step. With 0, `a` and `b` do.
  std::uint64_t id = 0;

  /// These three are those of a Contact. The compliance is a velocity for each unit of force.
  Vector3<T> target{};
  std::array<Vector3<T>, 2> tangents{};
  T tangent_compliance = 0;
  /// The share of an overlap that a step removes, unless there is a stiffness.
  T erp = T{1} / 5;
  /// Removes the overlap by a velocity that stays in the bodies, and not by moving them.
  bool baumgarte = false;
  /// A force along the normal and the tangents to start from, if the stepper remembers none.
  Vector3<T> warm_start{};
};

/// One row of a joint, limit or motor. Its force lies between the bounds, and drives
/// jacobian_a·v_a + jacobian_b·v_b towards `target`. The fields after `id` are as for a contact.
template <class T>
struct StepRow {
  int a = kGround;
  int b = kGround;
  Twist<T> jacobian_a{};
  Twist<T> jacobian_b{};
  /// The position whose rate the Jacobians give, less what it should be. For a limit, which has one
  /// bound of 0, an error on the free side is room to move.
  T error = 0;
  T target = 0;
  T compliance = 0;  ///< A velocity for each unit of force.
  T lower = -kNoBound<T>;
  T upper = kNoBound<T>;
  /// A contact between the same bodies, whose normal force multiplies the finite bounds, or -1.
  int scaled_by = -1;
  /// Names the joint from step to step. Its rows keep their order. With 0, `a` and `b` name it.
  std::uint64_t id = 0;

  T erp = T{1} / 5;
  /// Removes the error by a velocity, as far as that adds no energy. There is then no curvature
  /// term.
  bool baumgarte = false;
  T warm_start = 0;
  /// While its island is unsolved, the rows that ask for more sweeps go on alone up to this many.
  int sweeps = 0;
};

}  // namespace stiction
