#pragma once

// The constraints of one world of a batch that can move anything, and their islands. An island is a
// set of them that the diagonal blocks of M connect.

#include <algorithm>
#include <cstdint>
#include <limits>

#include "joint_space/tiered_arena.hpp"
#include "joint_space/unroll.hpp"
#include "joint_space/warm_newton.hpp"
#include "joint_space/world_input.hpp"

namespace stiction::kernels::joint {

class WorldGraph {
 public:
  /// The slots of the constraints that are not idle, in ascending order, and their number.
  int* slots = nullptr;
  int count = 0;
  /// Of each slot: its place among those, or -1.
  int* places = nullptr;
  /// A row of J with no larger entry is zero but for rounding.
  double zero = 0;
  /// The places of the constraints of the last island that was found, in ascending order.
  int* members = nullptr;

  STICTION_HD void plan(TieredArena& memory, const JointForm& form) {
    memory.provide(block_of_, form.freedoms);
    memory.provide(starts_block_, form.freedoms);
    const bool may_be_near = form.slots() <= kMostNearSlots;
    memory.provide(places, form.slots(), may_be_near);
    memory.provide(slots, form.slots(), may_be_near);
    memory.provide(row_sizes_, form.slots(), may_be_near);
  }

  /// Once the constraints and the blocks have been found.
  template <class Memory>
  STICTION_HD void plan_islands(Memory& memory, int constraints, int blocks) {
    count = constraints;
    words_ = (blocks + kBits - 1) / kBits;
    memory.provide(members, count);
    memory.provide(states_, count);
    memory.provide(reached_, words_);
    memory.provide(touches_, std::size_t{1} * count * words_);
  }

  /// Returns their number, or -1 for a bad value.
  template <class Team>
  [[nodiscard]] STICTION_HD int find_constraints(const Team& team, const WorldInput& input) {
    const double share = std::sqrt(input.in_float() ? kZeroDiagonal<float> : kZeroDiagonal<double>);
    const auto largest =
        team.template reduce<Largest>(input.slots(), [&](Largest& found, int slot) {
          row_sizes_[slot] = 0;
          places[slot] = -1;
          // A normal that may be only rounding cannot set the scale, so its tangents do.
          int rows = input.is_used(slot) ? 1 : 0;
          STICTION_UNROLL(1)
          for (int k = 0; k < rows; ++k) {
            const double size = size_of_row(input, slot, k);
            found.add(size);
            if (k > 0) continue;
            row_sizes_[slot] = size;
            if (size > 0 && size <= share) rows = input.layout().width_of(slot);
          }
        });
    if (largest.value != 0 && !is_fair_scale(largest.value)) return -1;
    // As among bodies, unit axes set the scale of J, and a long lever arm must not raise it.
    const double least = math::smaller(largest.value, 1.0) * share;
    if (team.leads()) zero = least;
    const auto can_move = [&](int slot) {
      if (!(row_sizes_[slot] > least)) return false;
      const int anchor = input.anchor_of(slot);
      return anchor < 0 || row_sizes_[anchor] > least;
    };
    return compact(team, input.slots(), can_move, [this](int slot, int place) {
      slots[place] = slot;
      places[slot] = place;
    });
  }

  /// Returns their number. A block starts where no later freedom is coupled with an earlier one.
  template <class Team>
  [[nodiscard]] STICTION_HD int find_blocks(const Team& team, const int* first_coupled,
                                            int freedoms) const {
    const int blocks = team.template reduce<int>(freedoms, [&](int& found, int i) {
      int first = i;
      STICTION_UNROLL(1)
      for (int j = i; j < freedoms; ++j) first = std::min(first_coupled[j], first);
      starts_block_[i] = first == i ? 1 : 0;
      found += starts_block_[i];
    });
    team.for_each(freedoms, [&](int i) {
      int block = 0;
      STICTION_UNROLL(1)
      for (int j = 1; j <= i && blocks > 1; ++j) block += starts_block_[j];
      block_of_[i] = block;
    });
    return blocks;
  }

  /// Notes the blocks that each constraint touches. Returns false for an entry that is not finite.
  template <class Team>
  [[nodiscard]] STICTION_HD bool link(const Team& team, const WorldInput& input) const {
    const int faults = team.template reduce<int>(count, [&](int& found, int place) {
      states_[place] = State::waiting;
      const int slot = slots[place];
      STICTION_UNROLL(1)
      for (int word = 0; word < words_; ++word) touches_[place * words_ + word] = 0;
      for (int k = 0; k < input.layout().width_of(slot); ++k) {
        found += touch(input, place, input.layout().first_row_of(slot) + k) ? 0 : 1;
      }
      if (const int anchor = input.anchor_of(slot); anchor >= 0) touch(input, place, 3 * anchor);
    });
    return faults == 0;
  }

  /// Fills `members` with one more island, and returns their number, which is 0 after the last.
  template <class Team>
  [[nodiscard]] STICTION_HD int find_next_island(const Team& team) const {
    const auto first = team.template reduce<Earliest>(count, [this](Earliest& found, int place) {
      if (states_[place] == State::waiting) found.merge({place});
    });
    if (first.place >= count) return 0;
    team.for_each(words_,
                  [&](int word) { reached_[word] = touches_[first.place * words_ + word]; });
    while (grow(team)) {
    }
    return compact(
        team, count, [this](int place) { return states_[place] == State::joined; },
        [this](int place, int index) {
          members[index] = place;
          states_[place] = State::done;
        });
  }

  /// Whether the last island that was found acts on a freedom's block.
  [[nodiscard]] STICTION_HD bool island_moves(int freedom) const {
    const int block = block_of_[freedom];
    return (reached_[block / kBits] >> block % kBits & 1U) != 0;
  }

 private:
  static constexpr int kBits = 32;

  enum class State : std::uint8_t { waiting, joined, done };

  struct Earliest {
    int place = std::numeric_limits<int>::max();

    STICTION_HD void merge(const Earliest& other) { place = std::min(other.place, place); }
  };

  struct Union {
    unsigned bits = 0;

    STICTION_HD void merge(const Union& other) { bits |= other.bits; }
  };

  /// Its largest entry, which is infinite for a bad row or a bad `scaled_by`.
  static STICTION_HD double size_of_row(const WorldInput& input, int slot, int axis) {
    const double size =
        input.with_row(input.layout().first_row_of(slot) + axis, [&]<class T>(const T* row) {
          T largest = 0;
          T check = 0;
          STICTION_UNROLL(4)
          for (int j = 0; j < input.freedoms; ++j) {
            largest = math::larger(std::abs(row[j]), largest);
            check += row[j] * 0;
          }
          return check == 0 ? double{largest} : HUGE_VAL;
        });
    const int anchor = input.anchor_of(slot);
    return size > 0 && (anchor < -1 || anchor >= input.used_contacts) ? HUGE_VAL : size;
  }

  /// Returns whether the row is finite.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  STICTION_HD bool touch(const WorldInput& input, int place, int row) const {
    return input.with_row(row, [&]<class T>(const T* entries) {
      T check = 0;
      STICTION_UNROLL(1)
      for (int word = 0; word < words_; ++word) {
        unsigned bits = 0;
        STICTION_UNROLL(4)
        for (int j = 0; j < input.freedoms; ++j) {
          const auto bit = static_cast<unsigned>(block_of_[j] - word * kBits);
          if (entries[j] != 0 && bit < kBits) bits |= 1U << bit;
          check += entries[j] * 0;
        }
        touches_[place * words_ + word] |= bits;
      }
      return check == 0;
    });
  }

  /// Joins each constraint that touches a block of the island. Returns whether that adds a block.
  template <class Team>
  [[nodiscard]] STICTION_HD bool grow(const Team& team) const {
    team.for_each(count, [this](int place) {
      STICTION_UNROLL(1)
      for (int word = 0; word < words_ && states_[place] == State::waiting; ++word) {
        if ((touches_[place * words_ + word] & reached_[word]) != 0) states_[place] = State::joined;
      }
    });
    bool grew = false;
    STICTION_UNROLL(1)
    for (int word = 0; word < words_; ++word) {
      const unsigned before = reached_[word];
      const auto all = team.template reduce<Union>(count, [&](Union& found, int place) {
        if (states_[place] == State::joined) found.bits |= touches_[place * words_ + word];
      });
      grew = grew || all.bits != before;
      if (team.leads()) reached_[word] = all.bits;
    }
    team.sync();
    return grew;
  }

  int* block_of_ = nullptr;
  int* starts_block_ = nullptr;
  double* row_sizes_ = nullptr;
  State* states_ = nullptr;
  /// Sets of blocks, as bits in so many words: those of the island, and those of each constraint.
  int words_ = 0;
  unsigned* reached_ = nullptr;
  unsigned* touches_ = nullptr;
};

}  // namespace stiction::kernels::joint
