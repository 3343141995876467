#pragma once

#include <span>
#include <vector>

#include "solver/island_layout.hpp"
#include "stiction/lcp/problem.hpp"

namespace stiction::solver {

struct Wrench {
  btVector3 force{0, 0, 0};
  btVector3 torque{0, 0, 0};
};

/// How a contact's overlap is removed by moving its bodies.
struct Push {
  /// At which they should part. It is not positive where there is nothing to remove.
  Real speed = 0;
  /// Whether the overlap is past Bullet's threshold for split impulses.
  bool deep = false;
};

/// An edge's part of the arrays, and the indices by which its world knows things.
struct ConstraintSlice {
  int a = kGround;
  int b = kGround;
  int first_contact = 0;
  std::span<Contact<Real>> contacts{};
  std::span<BoundedRow<Real>> rows{};
  std::span<Real> contact_impulses{};
  std::span<Real> row_impulses{};
  std::span<Push> pushes{};
  std::span<Real> drifts{};

  /// Of the contacts' impulses on `a`.
  [[nodiscard]] Wrench resultant(const btVector3& centre) const {
    Wrench sum;
    for (std::size_t k = 0; k < contacts.size(); ++k) {
      const btVector3 impulse = bullet(contacts[k].normal) * contact_impulses[3 * k] +
                                bullet(contacts[k].tangents[0]) * contact_impulses[3 * k + 1] +
                                bullet(contacts[k].tangents[1]) * contact_impulses[3 * k + 2];
      sum.force += impulse;
      sum.torque += (bullet(contacts[k].point) - centre).cross(impulse);
    }
    return sum;
  }
};

/// A problem of bodies and its answer.
struct Arrays {
  std::vector<RigidBody<Real>> bodies;
  std::vector<Contact<Real>> contacts;
  std::vector<BoundedRow<Real>> rows;
  std::vector<Articulation> articulations;
  std::span<const LinkColumn<Real>> columns;
  std::vector<Real> impulses;
  std::vector<Twist<Real>> velocities;
  std::vector<Real> joint_changes;
  std::vector<Push> pushes;  ///< One for each contact.
  /// Of each row: the part of its target that corrects a joint's drift.
  std::vector<Real> drifts;

  void resize(const World& whole) {
    bodies.resize(whole.bodies.count);
    contacts.resize(whole.contacts.count);
    pushes.resize(whole.contacts.count);
    rows.resize(whole.rows.count);
    drifts.assign(whole.rows.count, 0);
    impulses.resize(3 * contacts.size() + rows.size());
    velocities.resize(bodies.size());
    joint_changes.resize(whole.freedoms.count);
  }

  [[nodiscard]] World whole() const {
    const auto all = [](const auto& array) { return Slice{0, static_cast<int>(array.size())}; };
    return {all(bodies), all(contacts), all(rows), all(articulations), all(joint_changes)};
  }

  /// Of one world, or of consecutive ones.
  [[nodiscard]] BodyProblem<Real> problem(const World& span) {
    return {.bodies = part(bodies, span.bodies),
            .contacts = part(contacts, span.contacts),
            .rows = part(rows, span.rows),
            .articulations = part(articulations, span.articulations),
            .columns = span.articulations.count > 0 ? columns : decltype(columns){}};
  }

  /// Makes the indices within a world count from the start of the arrays.
  void count_from_start(const World& world) {
    const auto shift = [&world](auto& constraint) {
      if (constraint.a != kGround) constraint.a += world.bodies.first;
      if (constraint.b != kGround) constraint.b += world.bodies.first;
    };
    for (Contact<Real>& contact : part(contacts, world.contacts)) shift(contact);
    for (BoundedRow<Real>& row : part(rows, world.rows)) {
      shift(row);
      if (row.scaled_by >= 0) row.scaled_by += world.contacts.first;
    }
    for (Articulation& articulation : part(articulations, world.articulations)) {
      articulation.links.first += world.bodies.first;
      articulation.freedoms.first += world.freedoms.first;
    }
  }

  /// The edge must have a world.
  [[nodiscard]] ConstraintSlice slice(const IslandLayout& layout, const Edge& edge) {
    const Batch& batch = layout.batch_of(edge.world);
    const std::span<Real> all(impulses);
    return {layout.place_in(edge.world, edge.a),
            layout.place_in(edge.world, edge.b),
            edge.first_contact - layout.worlds()[edge.world].contacts.first,
            std::span(contacts).subspan(edge.first_contact, edge.contacts),
            std::span(rows).subspan(edge.first_row, edge.rows),
            all.subspan(batch.contact_impulse(edge.first_contact), 3 * edge.contacts),
            all.subspan(batch.row_impulse(edge.first_row), edge.rows),
            std::span(pushes).subspan(edge.first_contact, edge.contacts),
            std::span(drifts).subspan(edge.first_row, edge.rows)};
  }
};

}  // namespace stiction::solver
