#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "cpu/range.hpp"
#include "math/bodies/crowd.hpp"

namespace stiction::kernels::cpu {

/// The order of one world's runs in a sweep. It does not depend on the number of threads.
///
/// Small islands are bundled into shards, each of which one thread sweeps without ever waiting.
/// The runs of large islands follow colour by colour, and last comes the crowd.
class SweepPlan {
 public:
  /// Runs that one thread takes at once.
  struct Group {
    Range runs;
    /// They are of one colour and kind, and have a vector lane each. Otherwise they go in turn.
    bool in_lanes = false;
  };

  /// After this, no plan of a world within these sizes allocates.
  void reserve(int bodies, int constraints);

  /// The most groups with empty lanes in a plan.
  static std::size_t most_ragged_groups(int constraints);

  /// Plans the open islands of an admitted world, for vectors of `width` lanes.
  template <class T>
  void make(const math::BodyState<T>& state, int width) {
    found_.clear();
    for (int first = 0; first < state.form.constraint_count();) {
      const math::Run run = math::run_from(state, first);
      first += run.count;
      if (!state.islands.is_open(run.first)) continue;
      run.moves_any() ? found_.push_back(run) : math::drop_impulses(state, run);
    }
    colour(state.form.body_count);
    const int shards = state.form.constraint_count() > kShardSize ? find_shards() : 0;
    sort(shards);
    divide(width);
  }

  [[nodiscard]] std::span<const math::Run> runs(Range range) const {
    return std::span(runs_).subspan(range.begin, range.size());
  }
  [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }
  /// Both are ranges of groups.
  [[nodiscard]] const std::vector<Range>& shards() const { return shards_; }
  [[nodiscard]] const std::vector<Range>& colours() const { return colours_; }
  [[nodiscard]] std::span<const math::Run> crowd() const { return runs(crowd_); }

  /// Calls `visit(run, colour)` for each.
  template <class Visit>
  void for_each_run(const Visit& visit) const {
    for (const Place& place : places_) visit(found_[place.run], place.colour);
  }

 private:
  /// In constraints: enough to fill most lanes, and few enough to stay in a core's own cache.
  static constexpr int kShardSize = 2048;
  static constexpr int kShared = 0;

  struct Place {
    int run = 0;  // in found_
    int shard = kShared;
    int colour = 0;
  };

  struct Block {
    math::ColourSet taken = 0;
    math::Degrees degrees{};
    // Of the island, at its root.
    int constraints = 0;
    int shard = -1;
  };

  void colour(int bodies);
  int find_shards();
  void sort(int shards);
  void divide(int width);
  [[nodiscard]] int colour_end(int first) const;
  void add_groups(Range runs, int width);

  std::vector<math::Run> found_;
  std::vector<Block> blocks_;
  std::vector<int> parents_;
  std::vector<Place> places_;
  std::vector<Place> spare_;
  std::vector<int> starts_;
  std::vector<math::Run> runs_;
  std::vector<Group> groups_;
  std::vector<Range> shards_;
  std::vector<Range> colours_;
  Range crowd_;
};

}  // namespace stiction::kernels::cpu
