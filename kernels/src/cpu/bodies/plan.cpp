#include "cpu/bodies/plan.hpp"

#include <algorithm>

#include "cpu/bodies/counting_sort.hpp"

namespace stiction::kernels::cpu {
namespace {

// Within a colour, contacts sort from the longest group down, then rows likewise, and then links.
constexpr int kLengths = 2 * math::kGroupGrain;
constexpr int kClasses = 2 * kLengths + 1;

int class_of(const math::ConstraintGroup& group, int colour) {
  if (colour >= math::kOverflowColour) return 0;
  if (group.linked) return kClasses - 1;
  return (group.of_rows ? 2 : 1) * kLengths - group.count;
}

}  // namespace

void SweepPlan::reserve(int bodies, int constraints) {
  blocks_.reserve(bodies);
  parents_.reserve(bodies);
  found_.reserve(constraints);
  places_.reserve(constraints);
  spare_.reserve(constraints);
  groups_.reserve(constraints);
  bundles_.reserve(constraints);
  shards_.reserve(constraints / kShardSize + 1);
  colours_.reserve(math::kColourCount);
  starts_.reserve(math::kColourCount * kClasses + shards_.capacity() + 2);
}

// One of contacts and one of rows, in each colour of each shard and of the shared groups.
std::size_t SweepPlan::most_ragged_bundles(int constraints) {
  const std::size_t parts = constraints / kShardSize + 2;
  return std::min<std::size_t>(constraints, parts * 2 * math::kOverflowColour);
}

// Greedy, in the caller's order.
void SweepPlan::colour(int bodies) {
  blocks_.assign(bodies, {});
  for (const math::ConstraintGroup& group : found_) {
    for (const int block : group.blocks) {
      if (block != math::kFixed) ++blocks_[block].degrees[math::kind_of(group)];
    }
  }
  places_.resize(found_.size());
  for (int index = 0; index < std::ssize(found_); ++index) {
    const math::ConstraintGroup& group = found_[index];
    int colour = math::kHubColour;
    if (!math::is_at_hub(group, [this](int block) { return blocks_[block].degrees; })) {
      math::ColourSet& at_a = blocks_[group.moving_block()].taken;
      math::ColourSet& at_b = group.moves(1) ? blocks_[group.blocks[1]].taken : at_a;
      colour = math::first_free(at_a | at_b);
      const math::ColourSet bit = colour < math::kOverflowColour ? math::ColourSet{1} << colour : 0;
      at_a |= bit;
      at_b |= bit;
    }
    places_[index] = {.group = index, .colour = colour};
  }
}

// Groups past the last true colour come after all shards, so they join no islands: the grains on a
// tray stay apart. Returns the number of shards.
int SweepPlan::find_shards() {
  const auto each_coloured = [this](auto visit) {
    for (Place& place : places_) {
      if (place.colour < math::kOverflowColour) visit(place, found_[place.group]);
    }
  };
  const UnionFind sets = UnionFind::apart(parents_, blocks_.size());
  each_coloured([&](Place& /*place*/, const math::ConstraintGroup& group) {
    if (group.moves(0) && group.moves(1)) sets.unite(group.blocks[0], group.blocks[1]);
  });
  each_coloured([&](Place& /*place*/, const math::ConstraintGroup& group) {
    blocks_[sets.find(group.moving_block())].constraints += group.count;
  });

  int shards = 0;
  int filled = kShardSize;
  each_coloured([&](Place& place, const math::ConstraintGroup& group) {
    Block& island = blocks_[sets.find(group.moving_block())];
    if (island.constraints > kShardSize) return;
    if (island.shard < 0) {
      if (filled >= kShardSize) {
        ++shards;
        filled = 0;
      }
      island.shard = shards;
      filled += island.constraints;
    }
    place.shard = island.shard;
  });
  return shards;
}

void SweepPlan::sort(int shards) {
  int colours = 0;
  for (const Place& place : places_) colours = std::max(colours, place.colour + 1);
  counting_sort(places_, spare_, starts_, colours * kClasses, [this](const Place& place) {
    return place.colour * kClasses + class_of(found_[place.group], place.colour);
  });
  if (shards == 0) {
    places_.swap(spare_);
  } else {
    counting_sort(spare_, places_, starts_, shards + 1,
                  [](const Place& place) { return place.shard; });
  }
  groups_.resize(places_.size());
  std::transform(places_.begin(), places_.end(), groups_.begin(),
                 [this](const Place& place) { return found_[place.group]; });
}

int SweepPlan::colour_end(int first) const {
  const Place own = places_[first];
  const auto end = std::partition_point(places_.begin() + first, places_.end(), [own](Place other) {
    return other.shard == own.shard && other.colour == own.colour;
  });
  return static_cast<int>(end - places_.begin());
}

void SweepPlan::add_bundles(Range groups, int width) {
  for (int first = groups.begin, end = first; first < groups.end; first = end) {
    const math::ConstraintGroup& lead = groups_[first];
    const int last = lead.linked ? first + 1 : std::min(first + width, groups.end);
    for (++end; end < last && !groups_[end].linked && groups_[end].of_rows == lead.of_rows;) ++end;
    bundles_.push_back({{first, end}, !lead.linked});
  }
}

void SweepPlan::divide(int width) {
  bundles_.clear();
  shards_.clear();
  colours_.clear();
  hubs_ = {};
  for (Range groups; groups.end < std::ssize(groups_);) {
    groups = {groups.end, colour_end(groups.end)};
    const Place place = places_[groups.begin];
    if (place.colour == math::kHubColour) {
      hubs_ = groups;
      continue;
    }
    const auto first = static_cast<int>(bundles_.size());
    place.colour == math::kOverflowColour ? bundles_.push_back({groups})
                                          : add_bundles(groups, width);
    const Range added{first, static_cast<int>(bundles_.size())};
    if (place.shard == kShared) {
      colours_.push_back(added);
    } else if (place.shard > std::ssize(shards_)) {
      shards_.push_back(added);
    } else {
      shards_.back().end = added.end;
    }
  }
}

}  // namespace stiction::kernels::cpu
