#pragma once

// Finds each group's forerunner in the memory, and writes the memory anew.

#include <limits>

#include "exec/atomic.hpp"
#include "step/queued/world.hpp"

namespace stiction::step::queued {

inline constexpr int kNoGroup = -1;

/// The slots of a table for so many groups, of which at most half are taken.
STICTION_HD int slots_for(int groups) {
  int slots = 2;
  while (slots < 2 * groups) slots *= 2;
  return slots;
}

/// The first group under this key, or kNoGroup.
STICTION_HD int look_up(const KeptArrays& memory, const Key& key) {
  for (std::size_t probe = key.hash();; ++probe) {
    const int found = memory.table[probe & (memory.header->slots - 1)];
    if (found == kNoGroup || memory.groups[found].key == key) return found;
  }
}

/// Sets each group's `earlier`. A manifold whose points are scattered makes several
/// groups with one key, and only one of those may have an old group's forces: the one that is in
/// its place, or else the first. It ends with a barrier.
template <class Team>
STICTION_HD void match_groups(const Team& team, const QueuedWorld& world) {
  const KeptArrays& memory = world.memory;
  const int known = world.step.settings.warm_start > 0 ? memory.header->groups : 0;
  const int count = known > 0 ? world.control->groups : 0;
  int* const heirs = world.places;
  team.for_each(known, [&](int old) { heirs[old] = std::numeric_limits<int>::max(); });
  const auto claim_of = [](const Group& group, int index) {
    return group.earlier == index ? -1 : index;
  };
  team.for_each(count, [&](int index) {
    Group& group = world.groups[index];
    const bool in_place = index < known && memory.groups[index].key == group.key;
    group.earlier = in_place ? index : look_up(memory, group.key);
    if (group.earlier != kNoGroup) kernels::lower_to(heirs[group.earlier], claim_of(group, index));
  });
  team.for_each(count, [&](int index) {
    Group& group = world.groups[index];
    if (group.earlier == kNoGroup) return;
    const KeptGroup& old = memory.groups[group.earlier];
    if (heirs[group.earlier] != claim_of(group, index) || old.contacts.count == 0) {
      group.earlier = kNoGroup;
    }
  });
}

/// The share of a group's impulses that the next step is to start from.
STICTION_HD double trust_in(const QueuedWorld& world, const Group& group) {
  const QueuedIsland& island = world.islands[group.island];
  if (world.step.is_rigid() || world.is_solved(island)) return 1;
  // Targets that cannot be met would raise the load without bound.
  const Stock& stock = island.stock;
  const double most = kYieldLoad * stock.mass * larger(stock.demand.need, stock.pull);
  return group.load > most ? kOverloadedWarmStart : 1;
}

/// It ends with a barrier.
template <class Team>
STICTION_HD void remember(const Team& team, const QueuedWorld& world) {
  const KeptArrays& memory = world.memory;
  const int count = world.control->groups;
  const int slots = slots_for(count);
  if (team.leads()) {
    memory.header->groups = count;
    memory.header->slots = slots;
  }
  team.distribute(slots, [&](int slot) { memory.table[slot] = kNoGroup; });
  team.for_each(count, [&](int index) {
    const Group& group = world.groups[index];
    const bool is_kept = world.is_active(group.island);
    memory.groups[index] = {group.key, is_kept ? group.constraints : Slice{},
                            is_kept ? world.islands[group.island].standing : 0};
    if (!is_kept) return;
    const QueuedIsland& island = world.islands[group.island];
    keep_contacts(world.step, group, world.contacts_of(group),
                  {trust_in(world, group) / world.step.seconds, island.stock.pull, island.error,
                   island.divisor},
                  part(memory.contacts, group.constraints));
  });
  team.for_each(count, [&](int index) {
    const Key key = memory.groups[index].key;
    for (std::size_t probe = key.hash();; ++probe) {
      int& slot = memory.table[probe & (slots - 1)];
      const int found = kernels::fetch_store_if(slot, kNoGroup, index);
      if (found == kNoGroup) return;
      if (memory.groups[found].key == key) return kernels::lower_to(slot, index);
    }
  });
}

}  // namespace stiction::step::queued
