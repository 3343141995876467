#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "mujoco/engine.hpp"

namespace stiction::mujoco {

/// Which mocap bodies the user has moved since the last reset. Nothing can stop such a body, so a
/// hard contact with it would crush what it presses on the floor with an unbounded force.
class MovedMocap {
 public:
  void clear() { poses_.clear(); }

  void update(const mjModel& m, const mjData& d) {
    const bool is_first = std::ssize(poses_) != m.nmocap;
    poses_.resize(m.nmocap);
    for (int index = 0; index < m.nmocap; ++index) {
      Pose& old = poses_[index];
      Pose now{vec_at(d.mocap_pos, index)};
      std::copy_n(d.mocap_quat + 4 * index, 4, now.orientation.begin());
      const bool differs = now.position != old.position || now.orientation != old.orientation;
      now.has_moved = !is_first && (old.has_moved || differs);
      old = now;
    }
  }

  /// Whether either geom is carried by one.
  [[nodiscard]] bool drives(const mjModel& m, const mjContact& contact) const {
    return m.nmocap > 0 && std::ranges::any_of(contact.geom, [&](int geom) {
             const int index = m.body_mocapid[m.body_rootid[m.geom_bodyid[geom]]];
             return index >= 0 && poses_[index].has_moved;
           });
  }

 private:
  struct Pose {
    Vec position{};
    std::array<double, 4> orientation{};
    bool has_moved = false;
  };

  std::vector<Pose> poses_;
};

}  // namespace stiction::mujoco
