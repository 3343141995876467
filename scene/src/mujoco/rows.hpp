#pragma once

// MuJoCo's constraint rows as those of a joint-space problem, and our impulses as its forces.

#include <span>
#include <vector>

#include "joint_step/joint_step.hpp"
#include "mujoco/engine.hpp"
#include "mujoco/mocap.hpp"

namespace stiction::mujoco {

/// The rows of the problem that one of MuJoCo's contacts has.
struct ContactRows {
  int contact = 0;
  /// The normal, which the two tangents follow if the contact has friction.
  int first = 0;
  /// Those of spinning and rolling.
  int first_angular = 0;

  /// The row of one of its `dim` directions.
  [[nodiscard]] int row(int direction) const {
    return direction < 3 ? first + direction : first_angular + direction - 3;
  }
};

/// A round cone serves for two coefficients if the second tangent's row is multiplied by this.
inline double scale_of(const mjContact& contact, int direction) {
  return direction == 2 ? contact.friction[1] / contact.friction[0] : 1;
}

class RowMap {
 public:
  /// Fills all of the step's problem but M and the velocity, and the step's positions.
  void read(const mjModel& m, const mjData& d, bool soft, const MovedMocap& mocap,
            joint_step::JointStep& step);

  /// Fills efc_force, efc_state and qfrc_constraint.
  void write_forces(const mjModel& m, mjData& d, const joint_step::JointStep& step) const;

  [[nodiscard]] std::span<const ContactRows> contacts() const { return contacts_; }
  /// MuJoCo's equalities, dry friction and limits keep their order, from this row on.
  [[nodiscard]] int first_joint_row() const { return first_joint_row_; }
  [[nodiscard]] int joint_rows() const { return joint_rows_; }

 private:
  /// A row of J as a sum of one or two of MuJoCo's.
  struct Mix {
    int row = 0;
    double weight = 1;
    double weight_of_next = 0;
  };

  [[nodiscard]] Mix mix_of(const mjContact& contact, int direction) const;
  void append(const mjModel& m, const mjData& d, const Mix& mix);
  void append_normal(const mjModel& m, const mjData& d, const mjContact& contact);
  void append_friction(const mjModel& m, const mjData& d, const mjContact& contact, int direction);
  void append_joint_row(const mjModel& m, const mjData& d, int row);
  void soften(const mjModel& m, const mjData& d, const Mix& mix, double compliance);
  void write_contact(mjData& d, const ContactRows& rows, const double* impulses, double rate) const;

  joint_step::JointStep* step_ = nullptr;
  const MovedMocap* mocap_ = nullptr;
  bool soft_ = false;
  bool pyramidal_ = false;
  bool sparse_ = false;
  std::vector<ContactRows> contacts_;
  int first_joint_row_ = 0;
  int joint_rows_ = 0;
};

}  // namespace stiction::mujoco
