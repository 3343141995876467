#include "mujoco/near_miss.hpp"

#include <algorithm>
#include <array>

#include "mujoco/constants.hpp"

namespace stiction::mujoco {
namespace {

/// A geom's pose at the start of the step, and its velocity.
class GeomPath {
 public:
  GeomPath(const mjModel& m, const mjData& d, const BodyMotion& motion, int geom)
      : geom_(geom), centre_(vec_at(d.geom_xpos, geom)), velocity_(motion.at(m, d, geom, centre_)) {
    std::copy_n(d.geom_xquat + 4 * geom, 4, orientation_.begin());
    std::copy_n(d.geom_xmat + 9 * geom, 9, axes_.begin());
  }

  void place(mjData& d, double seconds) const {
    const Vec centre = math::plus(centre_, math::times(velocity_.linear, seconds));
    std::ranges::copy(centre, d.geom_xpos + 3 * geom_);
    double* const orientation = d.geom_xquat + 4 * geom_;
    std::ranges::copy(orientation_, orientation);
    mju_quatIntegrate(orientation, rotate_back(axes_.data(), velocity_.angular).data(), seconds);
    mju_quat2Mat(d.geom_xmat + 9 * geom_, orientation);
  }

  void restore(mjData& d) const {
    std::ranges::copy(centre_, d.geom_xpos + 3 * geom_);
    std::ranges::copy(orientation_, d.geom_xquat + 4 * geom_);
    std::ranges::copy(axes_, d.geom_xmat + 9 * geom_);
  }

 private:
  int geom_;
  Vec centre_;
  Twist<double> velocity_;
  std::array<double, 4> orientation_{};
  std::array<double, 9> axes_{};
};

/// Nothing passes a plane, and MuJoCo has no distance for the other two.
bool can_be_passed(const mjModel& m, int geom) {
  const int type = m.geom_type[geom];
  return type != mjGEOM_PLANE && type != mjGEOM_HFIELD && type != mjGEOM_SDF;
}

}  // namespace

// The distance of convex geoms is convex along a straight path, so the secant method never jumps
// over the first time at which they overlap. It aims at twice the depth that counts as a hit.
bool is_near_miss(const mjModel& m, mjData& d, const BodyMotion& motion, const mjContact& contact,
                  double approach, double size) {
  const auto [first, second] = contact.geom;
  const double horizon = kStepsAhead * m.opt.timestep;
  const double graze = kGraze * size;
  double gap = contact.dist - contact.includemargin;
  if (gap + 2 * graze >= horizon * approach) return false;
  if (!can_be_passed(m, first) || !can_be_passed(m, second)) return false;

  const std::array paths{GeomPath(m, d, motion, first), GeomPath(m, d, motion, second)};
  const double furthest = contact.dist + size;
  double seconds = 0;
  bool misses = false;
  for (int probe = 0; probe < kMostProbes && gap > -graze && !misses; ++probe) {
    const double wait = (gap + 2 * graze) / approach;
    seconds += wait;
    for (const GeomPath& path : paths) path.place(d, seconds);
    const double next =
        mj_geomDistance(&m, &d, first, second, furthest, nullptr) - contact.includemargin;
    approach = (gap - next) / wait;
    gap = next;
    misses = gap > -graze && gap + 2 * graze >= (horizon - seconds) * approach;
  }
  for (const GeomPath& path : paths) path.restore(d);
  return misses;
}

}  // namespace stiction::mujoco
