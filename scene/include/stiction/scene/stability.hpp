#pragma once

#include <btBulletDynamicsCommon.h>

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/result.hpp"

/// Whether a Bullet world stands, and how far it can tilt; see docs/stability.md.
///
/// A body is named by its place in the world's array of collision objects, and a joint by its place
/// among the world's constraints. Vectors are in world axes.
namespace stiction {

enum class Verdict : std::uint8_t {
  stands,     ///< Forces that balance gravity were found, and checked in float64.
  falls,      ///< A checked ray proves that there are none.
  undecided,  ///< Neither; a notice says why.
};

struct StabilitySettings {
  /// The sides of each friction pyramid: an even number from 4 to 64.
  int sides = 8;
  /// Surfaces this close touch. By default it is 0.5% of the least width of the bodies that move.
  std::optional<double> gap{};
  /// The acceleration, in g, that still counts as balance. Poses are rounded, and without any, a
  /// ball on a level floor would stand or fall by that rounding.
  double slack = 1e-5;
  /// The margin costs about ten times as much as the verdict.
  bool find_margin = true;
  bool find_forces = true;
  /// Turn gravity only towards this direction, and not towards every one.
  std::optional<btVector3> towards{};
  /// `automatic`, `pdhg` or `interior_point`.
  Method method = Method::automatic;
  /// In seconds.
  double time_limit = std::numeric_limits<double>::infinity();
  std::stop_token stop{};
  /// Called after each linear program, with their number so far.
  std::function<void(std::int64_t programs)> on_progress{};
};

/// `force` acts on body a at `point`, and its opposite on body b. `normal` points from b to a.
struct ContactForce {
  int body_a = 0;
  int body_b = 0;
  btVector3 point{0, 0, 0};
  btVector3 normal{0, 0, 0};
  btVector3 force{0, 0, 0};
  btVector3 torque{0, 0, 0};  ///< Of rolling and spinning friction.
};

/// What a joint exerts on its body a, with the torque about `point`, that body's centre of mass.
struct JointForce {
  int joint = 0;
  int body_a = 0;  ///< -1 for the world itself.
  int body_b = 0;
  btVector3 point{0, 0, 0};
  btVector3 force{0, 0, 0};
  btVector3 torque{0, 0, 0};
};

/// How a body starts to move.
struct BodyMotion {
  enum class Kind : std::uint8_t { drops, slides, turns };

  int body = 0;
  Kind kind = Kind::drops;
  btVector3 linear{0, 0, 0};  ///< Of the centre of mass.
  btVector3 angular{0, 0, 0};
};

struct TiltMargin {
  /// How far gravity can turn before something moves. 180 means that nothing ever does.
  double degrees = 0;
  /// The unit vector across gravity towards which it turns then. Zero without gravity.
  btVector3 towards{0, 0, 0};
  /// What gives way, as velocities in proportion to each other.
  std::vector<BodyMotion> motions{};
};

struct Stability {
  Verdict verdict = Verdict::undecided;
  /// If it stands, the margin was asked for, and no limit or failure came first.
  std::optional<TiltMargin> margin{};
  /// If it stands and they were asked for, the most even forces that hold it.
  std::vector<ContactForce> contact_forces{};
  std::vector<JointForce> joint_forces{};
  bool has_forces = false;  ///< Whether those were found before any limit or failure.
  /// If it falls, the accelerations of the bodies that move.
  std::vector<BodyMotion> motions{};

  std::int64_t contacts = 0;
  std::int64_t programs = 0;  ///< The linear and quadratic programs that were solved.
  /// What was left out or assumed, in words for the user.
  std::vector<std::string> notices{};
};

/// Judges the world as it is posed now. It need not have been stepped, and will step afterwards as
/// it would have; no other thread may use it meanwhile. Throws InputError for a bad setting, or for
/// a body or joint that is not finite.
Stability check_stability(const btDynamicsWorld& world, const StabilitySettings& settings = {},
                          const Device& device = Device::best());

std::string_view to_string(Verdict verdict);
std::string_view to_string(BodyMotion::Kind kind);

}  // namespace stiction
