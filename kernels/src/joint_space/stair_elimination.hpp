#pragma once

// Gauss-Jordan elimination with complete pivoting among some rows and columns of A, for
// joint_space/staircase.hpp. Each row keeps count of how much drift it may have gathered.

#include <cstdint>

#include "exec/compaction.hpp"
#include "joint_space/pivoting.hpp"
#include "joint_space/tiered_arena.hpp"

namespace stiction::kernels::joint {

struct StairRow {
  enum class Role : std::uint8_t {
    soft,
    waiting,
    /// Its stair would leave freedoms loose, so others go first.
    put_off,
    /// These two take part in the current elimination.
    spare,
    leading,
    independent,
    /// It closes a loop.
    closing,
    /// What is left of it passes for drift.
    redundant,
  };

  /// The sum of the squares of the given rows' shares in it.
  float variance = 1;
  /// How many of its freedoms no stair has reached.
  std::int16_t ahead = 0;
  Role role = Role::soft;
  /// If it is put off, how many its stair would leave loose.
  std::uint8_t loose = 0;

  [[nodiscard]] STICTION_HD bool is_left() const {
    return role == Role::waiting || role == Role::put_off;
  }
  [[nodiscard]] STICTION_HD bool takes_part() const {
    return role == Role::spare || role == Role::leading;
  }
  [[nodiscard]] STICTION_HD double noise() const { return kRankOfRigid * std::sqrt(variance); }
  /// How much of it may be removed as drift.
  [[nodiscard]] STICTION_HD double allowance() const {
    return math::smaller(noise(), +kMostGatheredDrift);
  }
};

struct StairFreedom {
  /// A held freedom follows the loose ones, and a still one is held at 0.
  enum class State : std::uint8_t { ahead, loose, held, still };

  /// Its entry in a row that has no rate in any motion which the stairs allow.
  double gauge = 0;
  /// How many pivots come before its stair.
  std::int16_t level = 0;
  State state = State::ahead;
};

struct StairArrays {
  /// Three lists side by side, since a world has little room for pointers.
  struct Lists {
    StairFreedom freedom{};
    Pivot pivot{};
    int column = 0;
  };

  StairRow* rows = nullptr;
  Lists* lists = nullptr;

  STICTION_HD void plan(TieredArena& memory, int freedoms, int island_rows) {
    memory.provide(rows, island_rows);
    memory.provide(lists, freedoms);
  }

  [[nodiscard]] STICTION_HD StairFreedom& freedom(int j) const { return lists[j].freedom; }
  [[nodiscard]] STICTION_HD Pivot& pivot(int k) const { return lists[k].pivot; }
  [[nodiscard]] STICTION_HD int& column(int k) const { return lists[k].column; }
};

template <class Team>
struct StairElimination : StairArrays {
  using Role = StairRow::Role;

  const Team& team;
  /// No entry is much above 1 at first.
  SmallMatrix<double> a;
  int count = 0;
  /// How many columns and pivots are listed.
  int width = 0;
  int rank = 0;

  [[nodiscard]] STICTION_HD bool touches(int at, int j) const {
    return std::abs(a[at][j]) > kRounding;
  }

  [[nodiscard]] STICTION_HD double size_of(int at) const { return largest_in_row(a, at, 0).size; }

  template <class Keeps>
  STICTION_HD void choose_columns(const Keeps& keeps) {
    width = compact(team, a.columns, keeps, [this](int j, int k) { column(k) = j; });
  }

  /// Clears the pivot's column in another row.
  STICTION_HD void subtract(const Pivot& from, int at) const {
    const double multiple = a[at][from.column] / a[from.row][from.column];
    if (multiple == 0) return;
    a.add_row(at, -multiple, a.packed(from.row), 0);
    a[at][from.column] = 0;
    const double variance = rows[at].variance + multiple * multiple * rows[from.row].variance;
    rows[at].variance = variance < 1e30 ? static_cast<float>(variance) : HUGE_VALF;
  }

  /// Takes all pivots from the spare rows that exceed `least`, and their noise times a `speed`.
  STICTION_HD void eliminate(double speed = 1, double least = 0) {
    const auto search = [&](Pivot& found, int at) {
      if (rows[at].role != Role::spare) return;
      const double noise = math::larger(speed * rows[at].noise(), least);
      STICTION_UNROLL(1)
      for (int k = 0; k < width; ++k) {
        const double entry = std::abs(a[at][column(k)]);
        if (entry > noise) found.merge({entry, at, column(k)});
      }
    };
    STICTION_UNROLL(1)
    for (Pivot best; (best = team.template reduce<Pivot>(count, search)).size > 0; ++rank) {
      if (team.leads()) pivot(rank) = best;
      team.for_each(count, [&](int at) {
        if (at == best.row) {
          rows[at].role = Role::leading;
        } else if (rows[at].takes_part()) {
          subtract(best, at);
        }
      });
    }
  }

  [[nodiscard]] STICTION_HD double largest_drift() const {
    const auto add = [this](Largest& found, int at) {
      if (rows[at].role == Role::redundant) found.add(size_of(at));
    };
    return team.template reduce<Largest>(count, add).value;
  }
};

}  // namespace stiction::kernels::joint
