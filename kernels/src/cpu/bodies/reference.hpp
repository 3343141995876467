#pragma once

#include "exec/thread_team.hpp"
#include "math/bodies/packing.hpp"
#include "math/bodies/update.hpp"

namespace stiction::kernels::cpu {

/// Sweeps and checks one world in the caller's order, on one thread, as plainly as it can be
/// written. The other variants make the same updates in the order of their colours.
template <class T>
struct ReferenceSweep {
  const math::BodyData<T>& data;

  /// Fills the blocks of a valid world.
  void pack(const ThreadTeam& team) const {
    team.in_order(constraints(), [&](int index) {
      math::pack_constraints(data, {index, 1}, math::offset_of(index));
    });
  }

  /// Returns the sweep's squared step.
  [[nodiscard]] double sweep(const ThreadTeam& team, T scale) const {
    double squared_step = 0;
    team.in_order(constraints(), [&](int index) {
      if (!data.islands.is_open(index)) return;
      const auto [a, b] = math::bodies_of(data.form, index);
      math::Twists<T> v{data.velocity(a), data.velocity(b)};
      math::follow_links(data, {a, b}, v);
      const math::Update<T> change = update(index, v, scale);
      math::drive_links(data, {a, b}, change.wrenches);
      math::accelerate(v, {data.inverse_mass(a), data.inverse_mass(b)}, change.wrenches);
      if (a != kGround) data.velocities[a].store(v[0]);
      if (b != kGround) data.velocities[b].store(v[1]);
      squared_step += change.squared_step;
    });
    return squared_step;
  }

  /// Adds Jᵀx to the workspace's exact sums, and leaves x in its impulses.
  void add_wrenches(const ThreadTeam& team) const {
    team.in_order(constraints(), [&](int index) {
      if (!data.islands.is_open(index)) return;
      const auto [a, b] = math::bodies_of(data.form, index);
      const math::Twists<double> terms = math::exact_wrenches(data, {a, b}, {index, 1});
      if (a != kGround) data.exact[a].store(math::plus<double>(data.exact[a], terms[0]));
      if (b != kGround) data.exact[b].store(math::plus<double>(data.exact[b], terms[1]));
    });
  }

  /// Needs every body settled.
  [[nodiscard]] math::Certificate certify(const ThreadTeam& team, ErrorMeasure measure) const {
    math::Certificate sum;
    team.in_order(constraints(),
                  [&](int index) { math::certify_constraint(sum, data, measure, index); });
    return sum;
  }

 private:
  [[nodiscard]] int constraints() const { return data.form.constraint_count(); }

  [[nodiscard]] math::Update<T> update(int index, const math::Twists<T>& v, T scale) const {
    math::Impulse<T>& impulse = data.impulses[index];
    const int row = index - data.form.contact_count;
    if (row < 0) {
      return math::update(data.packed_contact(math::offset_of(index)), impulse, v, scale);
    }
    const math::RowBlock<T>& block = data.row_blocks[row];
    return math::update(block.box, impulse.value[0], data.anchor(block), v, scale);
  }
};

}  // namespace stiction::kernels::cpu
