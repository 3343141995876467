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
// and each stair Aₖ is judged by itself, in Gauss-Jordan elimination with complete pivoting. The
// rows that it has to spare are redundant, or they close loops and give the Schur complement S.

#include <cstdint>
#include <numbers>

#include "joint_space/active_rows.hpp"
#include "joint_space/pivoting.hpp"

namespace stiction::kernels::joint {

/// Numbers from 1 to 2 with irrational ratios, so that nothing cancels by chance.
STICTION_HD double irregular(int index) {
  const double turns = std::sqrt(std::numbers::pi + index) * 100;
  return 1 + turns - std::floor(turns);
}

struct StairArrays {
  enum class Role : std::uint8_t {
    soft,
    waiting,
    /// Its stair would not hold all of its freedoms, so others go first.
    put_off,
    /// These two are in the current stair.
    spare,
    leading,
    independent,
    closing,
    /// What is left of it is drift.
    redundant,
  };

  struct Row {
    /// The square of how much of the given rows' drift it has gathered.
    float variance = 1;
    /// How many of its freedoms no stair has reached.
    std::int16_t ahead = 0;
    Role role = Role::soft;
    /// If it is put off, how many its stair would leave loose.
    std::uint8_t loose = 0;
  };

  enum class Freedom : std::uint8_t { ahead, loose, held, still };

  /// Four lists side by side, since a world has little room for pointers.
  struct Lists {
    Pivot pivot{};
    /// One of the current stair's freedoms.
    int column = 0;
    Freedom freedom = Freedom::ahead;
    std::int16_t level = 0;
    double gauge = 0;
  };

  Row* rows = nullptr;
  Lists* lists = nullptr;

  STICTION_HD void plan(TieredArena& memory, int freedoms, int island_rows) {
    memory.provide(rows, island_rows);
    memory.provide(lists, freedoms);
  }

  [[nodiscard]] STICTION_HD Pivot& pivot(int k) const { return lists[k].pivot; }
  /// A row that has no rate in any motion which the stairs allow.
  [[nodiscard]] STICTION_HD double& gauge(int j) const { return lists[j].gauge; }
  /// How many pivots come before a freedom's stair.
  [[nodiscard]] STICTION_HD std::int16_t& level(int j) const { return lists[j].level; }
  [[nodiscard]] STICTION_HD int& column(int k) const { return lists[k].column; }
  [[nodiscard]] STICTION_HD Freedom& freedom(int j) const { return lists[j].freedom; }
};

/// It works in the rigid rows of the algebra's `y`, and in its `work`.
template <class Team>
class Staircase {
 public:
  STICTION_HD Staircase(const Team& team, const ActiveRows& active,
                        const SmallAlgebra<double>& algebra, const StairArrays& own)
      : team_(team), active_(active), a_(algebra.y), speeds_(algebra.work), own_(own) {}

  /// Returns the rank, and leaves the rows weighed again, the redundant ones without their drift.
  /// If it `is_strict`, it removes the drift of long loops too, and all that it leaves is to count.
  [[nodiscard]] STICTION_HD_RARE int find_rank(bool is_strict) {
    if (is_strict) active_.restart_without_drift(team_);
    team_.for_each(a_.columns, [this](int j) { own_.lists[j] = {}; });
    team_.for_each(active_.count(), [this](int at) { start(at); });
    STICTION_UNROLL(1)
    for (Pivot first; (first = next_row()).size > 0;) climb(first.row);
    close_loops();
    finish(is_strict);
    return rank_;
  }

 private:
  using Role = StairArrays::Role;
  using Row = StairArrays::Row;
  using Freedom = StairArrays::Freedom;

  [[nodiscard]] STICTION_HD bool touches(int at, int j) const {
    return std::abs(a_[at][j]) > kRounding;
  }

  static STICTION_HD bool is_left(const Row& row) {
    return row.role == Role::waiting || row.role == Role::put_off;
  }

  static STICTION_HD bool is_in_stair(const Row& row) {
    return row.role == Role::spare || row.role == Role::leading;
  }

  static STICTION_HD double noise_of(const Row& row) {
    return kRankOfRigid * std::sqrt(row.variance);
  }

  STICTION_HD void start(int at) const {
    Row& row = own_.rows[at] = {};
    if (!active_[at].is_rigid) return;
    active_.write(at, 1 / active_[at].size);
    STICTION_UNROLL(1)
    for (int j = 0; j < a_.columns; ++j) row.ahead += touches(at, j) ? 1 : 0;
    row.role = row.ahead > 0 ? Role::waiting : Role::redundant;
  }

  /// Small stairs are tried first, and then the one that leaves the least share loose is taken.
  /// So a structure is climbed from the ground, and its stairs are its supports.
  [[nodiscard]] STICTION_HD Pivot next_row() const {
    return team_.template reduce<Pivot>(active_.count(), [this](Pivot& found, int at) {
      const Row& row = own_.rows[at];
      if (!is_left(row)) return;
      const double loose = row.role == Role::put_off ? 1.0 * row.loose / row.ahead : 1;
      // The number ahead only breaks ties.
      found.merge({1 / ((may_put_off(row) ? 0 : loose) + 1e-6 * row.ahead), at});
    });
  }

  [[nodiscard]] STICTION_HD bool may_put_off(const Row& row) const {
    return row.role == Role::waiting && row.ahead <= kWidestTrial &&
           failures_ < kTrialsOfFreedom * a_.columns;
  }

  /// How many of the stair's freedoms a row has.
  [[nodiscard]] STICTION_HD int overlap(int at) const {
    int found = 0;
    STICTION_UNROLL(1)
    for (int k = 0; k < width_; ++k) found += touches(at, own_.column(k)) ? 1 : 0;
    return found;
  }

  template <class Keep>
  STICTION_HD void choose_columns(const Keep& keep) {
    width_ = compact(team_, a_.columns, keep, [this](int j, int k) { own_.column(k) = j; });
  }

  /// The stair has the freedoms that are ahead of the `first` row, and all rows that have no
  /// others.
  STICTION_HD void climb(int first) {
    const bool is_trial = may_put_off(own_.rows[first]);
    choose_columns([&](int j) { return own_.freedom(j) == Freedom::ahead && touches(first, j); });
    team_.for_each(active_.count(), [&](int at) {
      Row& row = own_.rows[at];
      const bool joins = is_left(row) && row.ahead <= width_ && overlap(at) == row.ahead;
      if (joins || at == first) row.role = Role::spare;
    });
    const int below = rank_;
    eliminate();
    if (is_trial && rank_ - below < width_) {
      put_off(width_ - (rank_ - below));
      rank_ = below;
      ++failures_;
      return;
    }
    team_.for_each(width_, [&](int k) {
      own_.freedom(own_.column(k)) = Freedom::loose;
      own_.level(own_.column(k)) = static_cast<std::int16_t>(below);
    });
    team_.for_each(rank_ - below,
                   [&](int k) { own_.freedom(own_.pivot(below + k).column) = Freedom::held; });
    team_.for_each(active_.count(), [this](int at) { leave_stair(at); });
  }

  STICTION_HD void put_off(int loose) const {
    team_.for_each(active_.count(), [&](int at) {
      Row& row = own_.rows[at];
      if (!is_in_stair(row)) return;
      active_.write(at, 1 / active_[at].size);
      row.variance = 1;
      row.role = Role::put_off;
      if (row.ahead == width_) row.loose = loose;
    });
  }

  STICTION_HD void leave_stair(int at) const {
    Row& row = own_.rows[at];
    if (row.role == Role::leading) {
      row.role = Role::independent;
    } else if (row.role == Role::spare) {
      row.role = largest_in_row(a_, at, 0).size <= noise_of(row) ? Role::redundant : Role::closing;
    } else if (const int reached = is_left(row) ? overlap(at) : 0; reached > 0) {
      row = {.ahead = static_cast<std::int16_t>(row.ahead - reached), .role = Role::waiting};
    }
  }

  /// Clears the pivot's column in another row.
  STICTION_HD void subtract(const Pivot& pivot, int at) const {
    const double multiple = a_[at][pivot.column] / a_[pivot.row][pivot.column];
    if (multiple == 0) return;
    a_.add_row(at, -multiple, a_.packed(pivot.row), 0);
    a_[at][pivot.column] = 0;
    float& variance = own_.rows[at].variance;
    variance = in_float(variance + multiple * multiple * own_.rows[pivot.row].variance);
  }

  static STICTION_HD float in_float(double variance) {
    return variance < 1e30 ? static_cast<float>(variance) : HUGE_VALF;
  }

  STICTION_HD void eliminate(double speed = 1, double least = 0) {
    const auto search = [&](Pivot& found, int at) {
      if (own_.rows[at].role != Role::spare) return;
      const double noise = math::larger(speed * noise_of(own_.rows[at]), least);
      STICTION_UNROLL(1)
      for (int k = 0; k < width_; ++k) {
        const double entry = std::abs(a_[at][own_.column(k)]);
        if (entry > noise) found.merge({entry, at, own_.column(k)});
      }
    };
    STICTION_UNROLL(1)
    for (Pivot pivot; (pivot = team_.template reduce<Pivot>(active_.count(), search)).size > 0;) {
      if (team_.leads()) own_.pivot(rank_) = pivot;
      ++rank_;
      team_.for_each(active_.count(), [&](int at) {
        if (at == pivot.row) {
          own_.rows[at].role = Role::leading;
        } else if (is_in_stair(own_.rows[at])) {
          subtract(pivot, at);
        }
      });
    }
  }

  /// Finds a motion that the stairs allow, and returns its largest speed.
  [[nodiscard]] STICTION_HD double find_motion() const {
    team_.for_each(a_.columns, [this](int j) {
      speeds_[j] = own_.freedom(j) == Freedom::loose ? irregular(j) : 0;
    });
    Largest fastest{1};
    STICTION_UNROLL(1)
    for (int k = 0; k < rank_; ++k) {
      const Pivot pivot = own_.pivot(k);
      const auto rate = team_.template reduce<double>(a_.columns, [&](double& sum, int j) {
        if (touches(pivot.row, j)) sum += a_[pivot.row][j] * speeds_[j];
      });
      const double speed = -rate / a_[pivot.row][pivot.column];
      if (team_.leads()) speeds_[pivot.column] = speed;
      team_.sync();
      fastest.add(std::abs(speed));
    }
    return fastest.value;
  }

  [[nodiscard]] STICTION_HD bool moves(int at) const {
    STICTION_UNROLL(1)
    for (int j = 0; j < a_.columns; ++j) {
      if (speeds_[j] != 0 && touches(at, j)) return true;
    }
    return false;
  }

  [[nodiscard]] STICTION_HD bool is_still(const Pivot& pivot) const {
    return own_.freedom(pivot.column) == Freedom::still;
  }

  /// A loop gathers the drift of its rows, times their speeds. Rows that stand still add none, and
  /// their freedoms have no part in S.
  STICTION_HD void close_loops() {
    const auto add = [this](int& found, int at) {
      found += own_.rows[at].role == Role::closing ? 1 : 0;
    };
    if (team_.template reduce<int>(active_.count(), add) == 0) return;
    const double speed = find_motion();
    team_.for_each(rank_, [this](int k) {
      if (!moves(own_.pivot(k).row)) own_.freedom(own_.pivot(k).column) = Freedom::still;
    });
    team_.for_each(active_.count(), [this](int at) {
      if (own_.rows[at].role == Role::closing) own_.rows[at].role = Role::spare;
    });
    const int held = rank_;
    width_ = 0;
    STICTION_UNROLL(1)
    for (int k = held; k >= 0; --k) {
      if (k < held && !is_still(own_.pivot(k))) descend(own_.pivot(k));
      const int before = width_;
      choose_columns(
          [&](int j) { return own_.freedom(j) == Freedom::loose && own_.level(j) >= k; });
      if (k == 0 || width_ > before) eliminate(speed, k == 0 ? 0 : kFirmPivot);
    }
    team_.for_each(active_.count(), [this](int at) {
      if (own_.rows[at].role == Role::spare) keep_drift(at);
    });
    if (largest_drift() > kRankOfRigid) find_gauge(held);
  }

  /// Drift that went on down from where its loop closes would bend what bears the loop.
  STICTION_HD void descend(const Pivot pivot) const {
    team_.for_each(active_.count(), [&](int at) {
      Row& row = own_.rows[at];
      if (row.role != Role::spare || a_[at][pivot.column] == 0) return;
      if (largest_in_row(a_, at, 0).size <= math::smaller(noise_of(row), +kMostDrift)) {
        row.role = Role::redundant;
      } else {
        subtract(pivot, at);
      }
    });
  }

  /// Sums the stairs' rows so that each held freedom has an entry of about 1.
  STICTION_HD void find_gauge(int held) const {
    STICTION_UNROLL(1)
    for (int k = held - 1; k >= 0; --k) {
      const Pivot pivot = own_.pivot(k);
      const double wanted = irregular(pivot.column) * (is_still(pivot) ? 1 : 0.1);
      const double multiple = (wanted - own_.gauge(pivot.column)) / a_[pivot.row][pivot.column];
      team_.sync();
      team_.for_each(a_.columns, [&](int j) {
        if (touches(pivot.row, j)) own_.gauge(j) += multiple * a_[pivot.row][j];
      });
    }
  }

  [[nodiscard]] STICTION_HD double drift_of(int at) const {
    return own_.rows[at].role == Role::redundant ? largest_in_row(a_, at, 0).size : 0;
  }

  [[nodiscard]] STICTION_HD double largest_drift() const {
    const auto add = [this](Largest& found, int at) { found.add(drift_of(at)); };
    return team_.template reduce<Largest>(active_.count(), add).value;
  }

  /// A loop's true load on what stands still is no drift.
  STICTION_HD void keep_drift(int at) const {
    STICTION_UNROLL(1)
    for (int j = 0; j < a_.columns; ++j) {
      if (own_.freedom(j) == Freedom::still && std::abs(a_[at][j]) > kMostDrift) a_[at][j] = 0;
    }
    own_.rows[at].role = Role::redundant;
  }

  /// Unless it is strict, it cleans all rows or none. Cleaning some would gather a loop's drift in
  /// the others, where it could pass for rank.
  STICTION_HD void finish(bool is_strict) const {
    const bool cleans = is_strict || largest_drift() <= kRankOfRigid;
    team_.for_each(active_.count(), [&](int at) {
      if (own_.rows[at].role == Role::soft) return;
      const double drift = cleans ? drift_of(at) : 0;
      const bool loses = drift > 0 && drift <= kMostDrift;
      active_.write(at, active_[at].weight, loses ? active_[at].stiffness : 0);
    });
  }

  const Team& team_;
  /// With a reference, a GPU would keep the caller's state out of its registers.
  ActiveRows active_;
  SmallMatrix<double> a_;
  double* speeds_;
  const StairArrays& own_;
  int width_ = 0;
  int rank_ = 0;
  int failures_ = 0;
};

}  // namespace stiction::kernels::joint
