#pragma once

// The rank of S in joint_space/staircase.hpp. The rows that close loops go down the stairs, and
// lose their held freedoms on the way. What is left holds loose ones if it exceeds the drift of its
// loop, times the loop's speed. That errs towards doubt, so the rank is a lower bound.

#include <numbers>

#include "joint_space/stair_elimination.hpp"

namespace stiction::kernels::joint {

template <class Team>
class StairLoops {
 public:
  /// It overwrites `speeds`, which has an entry for each freedom.
  STICTION_HD StairLoops(StairElimination<Team>& stairs, double* speeds)
      : stairs_(stairs), team_(stairs.team), a_(stairs.a), speeds_(speeds), held_(stairs.rank) {}

  /// Adds to the stairs' rank, and makes the other closing rows redundant. If that is in doubt, it
  /// finds the gauge, which is otherwise 0.
  STICTION_HD void close() const {
    const auto admit = [this](int& found, int at) {
      if (stairs_.rows[at].role != Role::closing) return;
      stairs_.rows[at].role = Role::spare;
      ++found;
    };
    if (team_.template reduce<int>(stairs_.count, admit) == 0) return;
    const double speed = find_motion();
    stairs_.width = 0;
    STICTION_UNROLL(1)
    for (int k = held_; k >= 0; --k) {
      if (k < held_) descend(stairs_.pivot(k));
      const int width = stairs_.width;
      stairs_.choose_columns([&](int j) {
        return stairs_.freedom(j).state == State::loose && stairs_.freedom(j).level >= k;
      });
      if (k == 0 || stairs_.width > width) stairs_.eliminate(speed, k == 0 ? 0 : kFirmPivot);
    }
    team_.for_each(stairs_.count, [this](int at) { keep_drift(at); });
    if (stairs_.largest_drift() > kRankOfRigid) find_gauge();
  }

 private:
  using Role = StairRow::Role;
  using State = StairFreedom::State;

  /// Numbers from 1 to 2 with irrational ratios, so that nothing cancels by chance.
  static STICTION_HD double irregular(int index) {
    const double turns = std::sqrt(std::numbers::pi + index) * 100;
    return 1 + turns - std::floor(turns);
  }

  [[nodiscard]] STICTION_HD bool is_still(int j) const {
    return stairs_.freedom(j).state == State::still;
  }

  /// Finds which freedoms are still, and returns the largest speed in a motion of the loose ones.
  [[nodiscard]] STICTION_HD double find_motion() const {
    team_.for_each(a_.columns, [this](int j) {
      speeds_[j] = stairs_.freedom(j).state == State::loose ? irregular(j) : 0;
    });
    Largest fastest{1};
    STICTION_UNROLL(1)
    for (int k = 0; k < held_; ++k) {
      const Pivot pivot = stairs_.pivot(k);
      const auto rate = team_.template reduce<double>(a_.columns, [&](double& sum, int j) {
        if (stairs_.touches(pivot.row, j)) sum += a_[pivot.row][j] * speeds_[j];
      });
      const double speed = -rate / a_[pivot.row][pivot.column];
      if (team_.leads()) {
        speeds_[pivot.column] = speed;
        if (speed == 0) stairs_.freedom(pivot.column).state = State::still;
      }
      team_.sync();
      fastest.add(std::abs(speed));
    }
    return fastest.value;
  }

  /// A row stops where its loop closes. Drift that went further would bend what bears the loop.
  STICTION_HD void descend(const Pivot pivot) const {
    if (is_still(pivot.column)) return;
    team_.for_each(stairs_.count, [&](int at) {
      StairRow& row = stairs_.rows[at];
      if (row.role != Role::spare || a_[at][pivot.column] == 0) return;
      if (stairs_.size_of(at) <= row.allowance()) {
        row.role = Role::redundant;
      } else {
        stairs_.subtract(pivot, at);
      }
    });
  }

  /// A loop's true load on what stands still is no drift.
  STICTION_HD void keep_drift(int at) const {
    if (stairs_.rows[at].role != Role::spare) return;
    STICTION_UNROLL(1)
    for (int j = 0; j < a_.columns; ++j) {
      if (is_still(j) && std::abs(a_[at][j]) > stairs_.rows[at].allowance()) a_[at][j] = 0;
    }
    stairs_.rows[at].role = Role::redundant;
  }

  /// Sums the stairs' rows so that each freedom which they hold has a fair entry.
  STICTION_HD void find_gauge() const {
    STICTION_UNROLL(1)
    for (int k = held_ - 1; k >= 0; --k) {
      const Pivot pivot = stairs_.pivot(k);
      const double wanted = irregular(pivot.column) * (is_still(pivot.column) ? 1 : kGaugeOfMoving);
      const double multiple =
          (wanted - stairs_.freedom(pivot.column).gauge) / a_[pivot.row][pivot.column];
      team_.sync();
      team_.for_each(a_.columns, [&](int j) {
        if (stairs_.touches(pivot.row, j)) stairs_.freedom(j).gauge += multiple * a_[pivot.row][j];
      });
    }
  }

  StairElimination<Team>& stairs_;
  const Team& team_;
  SmallMatrix<double> a_;
  double* speeds_;
  /// The stairs' own pivots.
  int held_;
};

}  // namespace stiction::kernels::joint
