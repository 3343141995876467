#pragma once

// What every method needs of a problem of bodies: its validation, its islands and its velocities.

#include "exec/team.hpp"
#include "math/bodies/faults.hpp"
#include "math/bodies/row_scale.hpp"
#include "operators/law.hpp"

namespace stiction::kernels::math {

/// The block of a body that does not move.
inline constexpr int kFixed = -1;

/// The block of velocities that a body moves with. A rigid body is its own, and an articulation
/// goes by its first link.
template <class T>
STICTION_HD int block_of(const BodySystem<T>& system, int body) {
  if (system.is_link(body)) {
    return system.form.articulations[system.articulations[body]].links.first;
  }
  return can_move(system.inverse_mass(body)) ? body : kFixed;
}

template <class T>
STICTION_HD bool continues_pair(const BodyForm<T>& form, int constraint) {
  if (constraint == 0 || constraint == form.contact_count) return false;
  const std::array<int, 2> own = bodies_of(form, constraint);
  const std::array<int, 2> previous = bodies_of(form, constraint - 1);
  return own[0] == previous[0] && own[1] == previous[1];
}

/// The part of an operator of operators/law.hpp that needs no product. Its bodies are its nodes.
template <class T>
struct BodyGraph : BodySystem<T> {
  using BodySystem<T>::form;

  [[nodiscard]] STICTION_HD int contacts() const { return form.contact_count; }
  [[nodiscard]] STICTION_HD int constraints() const { return form.constraint_count(); }
  [[nodiscard]] STICTION_HD int nodes() const { return form.body_count; }

  [[nodiscard]] STICTION_HD int node_of(int constraint, const Islands& islands) const {
    return islands.labels[constraint];
  }

  [[nodiscard]] STICTION_HD T& impulse(int row) const {
    const int bounded = row - 3 * form.contact_count;
    return form.impulses[bounded < 0 ? row : form.first_row_impulse + bounded];
  }

  /// A barrier must follow before any row is used.
  template <class Team>
  [[nodiscard]] STICTION_HD Validation validate(const Team& team) const {
    auto fault =
        team.template accumulate<Fault>(form.articulation_count, [this](Fault& found, int index) {
          if (!articulation_fits(form, index)) found.merge({Fault::Kind::articulation, index});
        });
    fault.merge(team.template accumulate<Fault>(form.body_count, [this](Fault& found, int body) {
      found.merge({validate_body(body), body});
    }));
    fault.merge(team.template accumulate<Fault>(
        constraints(), [this](Fault& found, int index) { found.merge(fault_of(index)); }));
    fault = team.combine(fault);
    team.distribute(fault.kind == Fault::Kind::none ? form.row_count : 0,
                    [this](int row) { measure_row(*this, row); });
    return {fault};
  }

  /// A pass over the caller's constraints is bound by their size. So the first one leaves a body of
  /// each in its label, and the complement where it has two to join.
  template <class Team>
  STICTION_HD void link(const Team& team, const Islands& islands) const {
    const UnionFind sets{islands.roots};
    const bool hooks = team.size() > kMostUncontended;
    team.for_each(constraints(), [&](int index) {
      const auto [a, b] = bodies_of(form, index);
      const bool a_moves = block_of(*this, a) != kFixed;
      const bool joins = a_moves && !continues_pair(form, index) && block_of(*this, b) != kFixed;
      const int node = a_moves || b == kGround ? a : b;
      islands.labels[index] = joins && hooks ? ~a : node;
      if (joins) hooks ? sets.hook(a, b) : sets.unite(a, b);
    });
    if (hooks) team.for_each(form.body_count, [&](int body) { sets.flatten(body); });
    team.distribute(form.articulation_count > 0 ? form.body_count : 0, [&](int body) {
      if (this->is_link(body)) sets.unite(body, block_of(*this, body));
    });
    team.for_each(hooks ? constraints() : 0, [&](int index) {
      if (islands.labels[index] >= 0) return;
      const int a = islands.labels[index] = ~islands.labels[index];
      const int b = bodies_of(form, index)[1];
      // Most have one parent by now, and need not queue at their root to learn that.
      if (load_relaxed(islands.roots[a]) != load_relaxed(islands.roots[b])) sets.unite(a, b);
    });
  }

  /// Hands the caller the velocities of a check, in those islands that it has improved.
  template <class Team>
  STICTION_HD void deliver(const Team& team, const Islands& islands) const {
    team.distribute(form.freedom_count, [&](int freedom) {
      const int whole = articulation_with(form, &Articulation::freedoms, freedom);
      if (whole != kRigid && !islands.of_node(form.articulations[whole].links.first).improved) {
        return;
      }
      form.joint_changes[freedom] = static_cast<T>(this->exact_changes[freedom]);
    });
    team.distribute(form.body_count, [&](int body) {
      if (!islands.of_node(body).improved) return;
      form.velocities[body] =
          as<T>(plus<double>(as<double>(form.bodies[body].velocity), this->exact[body]));
    });
  }

 private:
  [[nodiscard]] STICTION_HD Fault::Kind validate_body(int index) const {
    const RigidBody<T>& body = form.bodies[index];
    const InverseMass<T> inverse_mass{body.inverse_mass, body.inverse_inertia};
    this->inverse_masses[index].store(inverse_mass);
    // The normals of contacts are unit axes.
    if (index == 0) *this->jacobian_scale = form.contact_count > 0 ? 1 : 0;
    const Fault::Kind flaw = flaw_of(body);
    if (form.articulation_count == 0) return flaw;
    const int whole = articulation_with(form, &Articulation::links, index);
    this->articulations[index] = whole;
    if (flaw != Fault::Kind::none || whole == kRigid || !articulation_fits(form, whole)) {
      return flaw;
    }
    if (can_move(inverse_mass)) return Fault::Kind::link_mass;
    return flaw_of(Link<T>(form, form.articulations[whole], index));
  }

  /// A bad warm start is reported under the index of its constraint.
  [[nodiscard]] STICTION_HD Fault fault_of(int constraint) const {
    const int row = constraint - form.contact_count;
    const Fault::Kind flaw =
        row >= 0 ? flaw_of(form, form.rows[row]) : flaw_of(form, form.contacts[constraint]);
    if (flaw != Fault::Kind::none) return {flaw, row >= 0 ? row : constraint};
    return {all_finite(warm_start_of(form, constraint)) ? Fault::Kind::none : Fault::Kind::impulse,
            constraint};
  }
};

}  // namespace stiction::kernels::math
