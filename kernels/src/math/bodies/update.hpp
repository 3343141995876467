#pragma once

// The update of one group, by one thread.

#include "graph/constraint_groups.hpp"

namespace stiction::kernels::math {

/// Where an update takes its velocities from, and where it leaves them and its impulses.
template <class T>
struct InPlace {
  static constexpr bool kStreamsContacts = false;

  const BodyData<T>& data;

  [[nodiscard]] STICTION_HD Twists<T> take(const ConstraintGroup& group) const {
    return {data.velocity(group.bodies[0]), data.velocity(group.bodies[1])};
  }

  STICTION_HD void keep(int constraint, const Aligned<Impulse<T>>& impulse) const {
    data.impulses[constraint] = impulse;
  }

  STICTION_HD void give(const ConstraintGroup& group, const Twists<T>& v) const {
    if (group.moves(0)) data.velocities[group.bodies[0]].store(v[0]);
    if (group.moves(1)) data.velocities[group.bodies[1]].store(v[1]);
  }
};

// Δv = G Δq, for those of the two bodies that are links
template <class T>
STICTION_HD void follow_links(const BodyData<T>& data, const std::array<int, 2>& bodies,
                              Twists<T>& v) {
  for (int side = 0; side < 2; ++side) {
    if (!data.is_link(bodies[side])) continue;
    v[side] = {};
    Link<T>(data, bodies[side]).follow(v[side], data.joint_changes);
  }
}

template <class T>
STICTION_HD void drive_links(const BodyData<T>& data, const std::array<int, 2>& bodies,
                             const Twists<T>& p) {
  for (int side = 0; side < 2; ++side) {
    if (data.is_link(bodies[side])) {
      Link<T>(data, bodies[side]).drive(data.joint_changes, p[side]);
    }
  }
}

/// Updates a group's constraints in turn, while its two bodies stay in registers. Returns its share
/// of SolveState::step, squared. The first block is fetched before `exchange` may wait for the
/// bodies.
template <class T, class Exchange>
STICTION_HD T update_group(const BodyData<T>& data, const ConstraintGroup& group,
                           ConstraintOffset offset, T scale, const Exchange& exchange) {
  const InverseMasses<T> inverse_mass{data.inverse_mass(group.bodies[0]),
                                      data.inverse_mass(group.bodies[1])};
  Twists<T> v;
  T squared_step = 0;
  const auto apply = [&](const Update<T>& change) {
    accelerate(v, inverse_mass, change.wrenches);
    squared_step += change.squared_step;
  };
  const auto cone_at = [&](int depth) {
    return data.template packed_contact<Exchange::kStreamsContacts>(offset.after(depth));
  };
  const auto update_row = [&](int index, Impulse<T>& impulse) {
    const Aligned<RowBlock<T>> row = data.row_blocks[index - data.form.contact_count];
    return update(row.box, impulse.value[0], data.anchor(row), v, scale);
  };

  if (group.of_rows || group.linked) {
    v = exchange.take(group);
    for (int depth = 0; depth < group.count; ++depth) {
      Aligned<Impulse<T>> impulse = data.impulses[group.first + depth];
      if (group.linked) follow_links(data, group.bodies, v);
      const Update<T> change = group.of_rows ? update_row(group.first + depth, impulse)
                                             : update<T>(cone_at(depth), impulse, v, scale);
      if (group.linked) drive_links(data, group.bodies, change.wrenches);
      apply(change);
      exchange.keep(group.first + depth, impulse);
    }
  } else {
    // Each contact is on its way while the one before is worked on.
    ContactConstraint<T> next = cone_at(0);
    Aligned<Impulse<T>> next_impulse = data.impulses[group.first];
    v = exchange.take(group);
    for (int depth = 0; depth < group.count; ++depth) {
      const ContactConstraint<T> contact = next;
      Aligned<Impulse<T>> impulse = next_impulse;
      if (depth + 1 < group.count) {
        next = cone_at(depth + 1);
        next_impulse = data.impulses[group.first + depth + 1];
      }
      apply(update<T>(contact, impulse, v, scale));
      exchange.keep(group.first + depth, impulse);
    }
  }
  exchange.give(group, v);
  return squared_step;
}

}  // namespace stiction::kernels::math
