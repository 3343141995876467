#pragma once

#include <vector>

#include "mujoco/engine.hpp"

namespace stiction::mujoco {

/// The bodies' velocities for any joint velocities, once mj_comPos has run.
class BodyMotion {
 public:
  void find(const mjModel& m, const mjData& d, const double* qvel) {
    twists_.resize(m.nbody);
    for (int body = 1; body < m.nbody; ++body) {
      Twist<double> twist = twists_[m.body_parentid[body]];
      const int first = m.body_dofadr[body];
      for (int dof = first; dof < first + m.body_dofnum[body]; ++dof) {
        const Twist<double> axis{vec_at(d.cdof, 2 * dof + 1), vec_at(d.cdof, 2 * dof)};
        twist = math::plus(twist, math::times(axis, qvel[dof]));
      }
      twists_[body] = twist;
    }
  }

  [[nodiscard]] const Vec& angular(const mjModel& m, int geom) const {
    return twists_[m.geom_bodyid[geom]].angular;
  }

  /// Of the point of a geom's body that lies at `point`, in world axes.
  [[nodiscard]] Twist<double> at(const mjModel& m, const mjData& d, int geom,
                                 const Vec& point) const {
    const int body = m.geom_bodyid[geom];
    const auto& [linear, angular] = twists_[body];
    const Vec arm = math::minus(point, vec_at(d.subtree_com, m.body_rootid[body]));
    return {math::plus(linear, math::cross(angular, arm)), angular};
  }

  /// The same for `geom` as `other` sees it.
  [[nodiscard]] Twist<double> relative(const mjModel& m, const mjData& d, int geom, int other,
                                       const Vec& point) const {
    return difference_of(at(m, d, geom, point), at(m, d, other, point));
  }

 private:
  /// Each is taken at the centre of mass of its tree, as MuJoCo's `cvel` is.
  std::vector<Twist<double>> twists_;
};

}  // namespace stiction::mujoco
