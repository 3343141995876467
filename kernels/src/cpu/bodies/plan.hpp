#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "cpu/range.hpp"
#include "math/bodies/hub_jacobi.hpp"

namespace stiction::kernels::cpu {

/// The order of one world's groups in a sweep. It does not depend on the number of threads.
///
/// Small islands are bundled into shards, each of which one thread sweeps without ever waiting.
/// The groups of large islands follow colour by colour, and last come those at hubs.
class SweepPlan {
 public:
  /// Groups that one thread takes at once.
  struct Bundle {
    Range groups;
    /// They are of one colour and kind, and have a vector lane each. Otherwise they go in turn.
    bool in_lanes = false;
  };

  /// After this, no plan of a world within these sizes allocates.
  void reserve(int bodies, int constraints);

  /// The most bundles with empty lanes in a plan.
  static std::size_t most_ragged_bundles(int constraints);

  /// Plans the open islands of a valid world, for vectors of `width` lanes.
  template <class T>
  void make(const math::BodyData<T>& data, int width) {
    found_.clear();
    for (int first = 0; first < data.form.constraint_count();) {
      const math::ConstraintGroup group = math::group_from(data, first);
      first += group.count;
      if (!data.islands.is_open(group.first)) continue;
      group.moves_any() ? found_.push_back(group) : math::drop_impulses(data, group);
    }
    colour(data.form.body_count);
    const int shards = data.form.constraint_count() > kShardSize ? find_shards() : 0;
    sort(shards);
    divide(width);
  }

  [[nodiscard]] std::span<const math::ConstraintGroup> groups(Range range) const {
    return std::span(groups_).subspan(range.begin, range.size());
  }
  [[nodiscard]] const std::vector<Bundle>& bundles() const { return bundles_; }
  /// Both are ranges of bundles.
  [[nodiscard]] const std::vector<Range>& shards() const { return shards_; }
  [[nodiscard]] const std::vector<Range>& colours() const { return colours_; }
  [[nodiscard]] std::span<const math::ConstraintGroup> at_hubs() const { return groups(hubs_); }

  /// Calls `visit(group, colour)` for each.
  template <class Visit>
  void for_each_group(const Visit& visit) const {
    for (const Place& place : places_) visit(found_[place.group], place.colour);
  }

 private:
  /// In constraints: enough to fill most lanes, and few enough to stay in a core's own cache.
  static constexpr int kShardSize = 2048;
  static constexpr int kShared = 0;

  struct Place {
    int group = 0;  // in found_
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
  void add_bundles(Range groups, int width);

  std::vector<math::ConstraintGroup> found_;
  std::vector<Block> blocks_;
  std::vector<int> parents_;
  std::vector<Place> places_;
  std::vector<Place> spare_;
  std::vector<int> starts_;
  std::vector<math::ConstraintGroup> groups_;
  std::vector<Bundle> bundles_;
  std::vector<Range> shards_;
  std::vector<Range> colours_;
  Range hubs_;
};

}  // namespace stiction::kernels::cpu
