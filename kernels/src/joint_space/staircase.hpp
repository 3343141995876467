#pragma once

// The rank that an island's rigid rows keep however they have drifted. A tall stack can sway with
// next to no rate in any row, so the whole of A cannot tell that from the drift of a loop. But
// drift leaves the zeros of A alone, and each support holds the next body firmly. So A is ordered
// as
//
//   A₁  0   0
//   *   A₂  0       rank A = Σ rank Aₖ + rank S
//   *   *   A₃
//
// and each stair Aₖ is judged by itself. It holds some of its freedoms, and leaves the rest loose.
// The rows that it has to spare are redundant, or they close loops and give the Schur complement S.

#include "joint_space/active_rows.hpp"
#include "joint_space/stair_loops.hpp"

namespace stiction::kernels::joint {

/// It works in the rigid rows of the algebra's `y`, and in its `work`.
template <class Team>
class Staircase {
 public:
  STICTION_HD Staircase(const Team& team, const ActiveRows& active,
                        const SmallAlgebra<double>& algebra, const StairArrays& own)
      : team_(team),
        active_(active),
        stairs_{own, team, algebra.y, active.count()},
        work_(algebra.work) {}

  /// Returns a lower bound, and leaves the rows weighed again, the redundant ones without their
  /// drift. If it `is_strict`, it removes larger drift too, and all that it leaves is to count.
  [[nodiscard]] STICTION_HD_RARE int find_rank(bool is_strict) {
    if (is_strict) active_.restart_without_drift(team_);
    team_.for_each(stairs_.a.columns, [this](int j) { stairs_.freedom(j) = {}; });
    team_.for_each(stairs_.count, [this](int at) { start(at); });
    STICTION_UNROLL(1)
    for (Pivot first; (first = next_row()).size > 0;) climb(first.row);
    StairLoops<Team>(stairs_, work_).close();
    // Cleaning only some rows would gather a loop's drift in the others, to pass for rank there.
    const bool cleans = is_strict || stairs_.largest_drift() <= kRankOfRigid;
    team_.for_each(stairs_.count, [&](int at) { finish(at, cleans); });
    return stairs_.rank;
  }

 private:
  using Role = StairRow::Role;
  using State = StairFreedom::State;

  STICTION_HD void start(int at) const {
    StairRow& row = stairs_.rows[at] = {};
    if (!active_[at].is_rigid) return;
    active_.write(at, 1 / active_[at].size);
    STICTION_UNROLL(1)
    for (int j = 0; j < stairs_.a.columns; ++j) row.ahead += stairs_.touches(at, j) ? 1 : 0;
    row.role = row.ahead > 0 ? Role::waiting : Role::redundant;
  }

  STICTION_HD void finish(int at, bool cleans) const {
    const StairRow& row = stairs_.rows[at];
    if (row.role == Role::soft) return;
    const bool loses =
        cleans && row.role == Role::redundant && stairs_.size_of(at) <= row.allowance();
    active_.write(at, active_[at].weight, loses ? active_[at].stiffness : 0);
  }

  [[nodiscard]] STICTION_HD bool may_put_off(const StairRow& row) const {
    return row.role == Role::waiting && row.ahead <= kWidestTrial &&
           failures_ < kTrialsOfFreedom * stairs_.a.columns;
  }

  /// Small stairs are tried first, and then the one that leaves the least share loose is taken. So
  /// a structure is climbed from the ground, and its stairs are its supports.
  [[nodiscard]] STICTION_HD Pivot next_row() const {
    return team_.template reduce<Pivot>(stairs_.count, [this](Pivot& found, int at) {
      const StairRow& row = stairs_.rows[at];
      if (!row.is_left()) return;
      const double loose = row.role == Role::put_off ? 1.0 * row.loose / row.ahead : 1;
      // The number ahead only breaks ties.
      found.merge({1 / ((may_put_off(row) ? 0 : loose) + 1e-6 * row.ahead), at});
    });
  }

  /// How many of the stair's freedoms a row has.
  [[nodiscard]] STICTION_HD int overlap(int at) const {
    int found = 0;
    STICTION_UNROLL(1)
    for (int k = 0; k < stairs_.width; ++k) found += stairs_.touches(at, stairs_.column(k)) ? 1 : 0;
    return found;
  }

  /// The stair has the freedoms that are ahead of the `first` row, and all rows that have no
  /// others.
  STICTION_HD void climb(int first) {
    const bool is_trial = may_put_off(stairs_.rows[first]);
    stairs_.choose_columns([&](int j) {
      return stairs_.freedom(j).state == State::ahead && stairs_.touches(first, j);
    });
    team_.for_each(stairs_.count, [&](int at) {
      StairRow& row = stairs_.rows[at];
      const bool joins = row.is_left() && row.ahead <= stairs_.width && overlap(at) == row.ahead;
      if (joins || at == first) row.role = Role::spare;
    });
    const int level = stairs_.rank;
    stairs_.eliminate();
    const int held = stairs_.rank - level;
    if (is_trial && held < stairs_.width) {
      team_.for_each(stairs_.count, [&](int at) { put_off(at, stairs_.width - held); });
      stairs_.rank = level;
      ++failures_;
      return;
    }
    team_.for_each(stairs_.width, [&](int k) {
      stairs_.freedom(stairs_.column(k)) = {.level = static_cast<std::int16_t>(level),
                                            .state = State::loose};
    });
    team_.for_each(
        held, [&](int k) { stairs_.freedom(stairs_.pivot(level + k).column).state = State::held; });
    team_.for_each(stairs_.count, [this](int at) { leave_stair(at); });
  }

  STICTION_HD void put_off(int at, int loose) const {
    StairRow& row = stairs_.rows[at];
    if (!row.takes_part()) return;
    active_.write(at, 1 / active_[at].size);
    row.variance = 1;
    row.role = Role::put_off;
    if (row.ahead == stairs_.width) row.loose = loose;
  }

  STICTION_HD void leave_stair(int at) const {
    StairRow& row = stairs_.rows[at];
    if (row.role == Role::leading) {
      row.role = Role::independent;
    } else if (row.role == Role::spare) {
      row.role = stairs_.size_of(at) <= row.noise() ? Role::redundant : Role::closing;
    } else if (const int reached = row.is_left() ? overlap(at) : 0; reached > 0) {
      row = {.ahead = static_cast<std::int16_t>(row.ahead - reached), .role = Role::waiting};
    }
  }

  const Team& team_;
  /// With a reference, a GPU would keep the caller's state out of its registers.
  ActiveRows active_;
  StairElimination<Team> stairs_;
  double* work_;
  int failures_ = 0;
};

}  // namespace stiction::kernels::joint
