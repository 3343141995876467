#pragma once

// What one mjData's steps remember: impulses to start from, and drift.
//
// A step moves the joints in a straight line, so bodies that stick to each other on a curved path
// part by a drift δ of the order of h², which adds up. MuJoCo's contacts have no J̇ to foretell it
// by, but the next step can measure it: δ is how far two geoms have moved on each other, less
// h J v. Each step aims at minus the last δ, and makes up for what the one before has missed by
// that rule. The sum of all the slip is then one change of δ. A mocap body that moves steadily has
// such a drift too, and so carries what rests on it.

#include <array>
#include <vector>

#include "mujoco/body_motion.hpp"
#include "mujoco/rows.hpp"

namespace stiction::mujoco {

/// The drift of a pair of geoms, or of the rows of an equality.
struct Drift {
  Twist<double> measured{};
  Twist<double> foreseen{};
  bool is_steady = true;
  bool has_trend = false;

  /// Takes the drift of the last step, and returns what this step should make up for. `radius`
  /// turns an angle into a length, and `lead` is the multiple of its change that is foreseen.
  Twist<double> update(const Twist<double>& latest, double radius, bool was_held, double lead);
};

struct Memory {
  struct Pair {
    /// The smaller geom is seen from the other's frame.
    int geom = 0;
    int other = 0;
    int first_contact = 0;
    int contacts = 0;
    Vec position{};
    std::array<double, 4> orientation{};
    /// h J v, at the smaller geom's centre.
    Twist<double> expected{};
    /// The angle by which the other geom turns in that step.
    double turn_of_other = 0;
    Drift drift{};
    bool sticks = false;

    [[nodiscard]] std::pair<int, int> key() const { return {geom, other}; }
  };

  /// Its vectors are in the frame of the smaller geom.
  struct Contact {
    Vec point{};
    double normal = 0;
    Vec friction{};
    Vec torque{};
  };

  struct JointRow {
    /// MuJoCo's type and id, which ascend.
    std::pair<int, int> key{};
    double impulse = 0;
  };

  struct Equality {
    int id = 0;
    int first_row = 0;
    int rows = 0;
    /// The positions of its rows that h J v leads to.
    Twist<double> expected{};
    Drift drift{};
    /// Much of its motion removed a deep error, so its drift says nothing of the next.
    bool was_recovering = false;
  };

  /// By their keys.
  std::vector<Pair> pairs;
  std::vector<Contact> contacts;
  std::vector<JointRow> joint_rows;
  std::vector<Equality> equalities;
  MovedMocap mocap;
  /// The last step removed a deep overlap, so the drift of a pair says nothing of the next.
  bool was_recovering = false;

  /// As the last step left them. Any others mean a reset.
  std::vector<double> qpos;
  double time = 0;
  double timestep = 0;

  /// Forgets the forces and the drift.
  void clear();
  /// Forgets all if the data is not where `mark` has left it.
  void notice_reset(const mjModel& m, const mjData& d);
  void mark(const mjModel& m, const mjData& d);
};

/// Carries a memory through one step.
class Recall {
 public:
  /// Sets the step's impulses, and adds to its targets. It spoils the memory.
  void before(const mjModel& m, const mjData& d, const RowMap& rows, Memory& memory,
              joint_step::JointStep& step);

  /// Replaces the memory, while the data still has the positions of the step's start.
  void after(const mjModel& m, const mjData& d, const RowMap& rows,
             const joint_step::JointStep& step, Memory& memory);

 private:
  void list_pairs(const mjModel& m, const mjData& d, const RowMap& rows);
  void recall_joint_rows(const mjData& d, const RowMap& rows, const Memory& memory,
                         joint_step::JointStep& step);
  void recall_equalities(const mjModel& m, const mjData& d, const RowMap& rows,
                         const Memory& memory, joint_step::JointStep& step);

  Memory next_;
  BodyMotion motion_;
};

}  // namespace stiction::mujoco
