#include "step/island_arrays.hpp"

#include <algorithm>

namespace stiction::step {

template <class T>
void IslandArrays<T>::clear() {
  bodies.clear();
  contacts.clear();
  rows.clear();
  articulations.clear();
  columns.clear();
  joint_changes.clear();
}

template <class T>
int IslandArrays<T>::add_bodies(const Problem& problem, const Island& island,
                                Motion Body::*velocity) {
  const int shift = static_cast<int>(bodies.size()) - island.span.bodies.first;
  for (const Body& body : part(problem.bodies, island.span.bodies)) {
    bodies.push_back(exported<T>(body, body.*velocity));
  }
  for (const Articulation& whole : part(problem.articulations, island.span.articulations)) {
    articulations.push_back({{whole.links.first + shift, whole.links.count},
                             {static_cast<int>(joint_changes.size()), whole.freedoms.count},
                             static_cast<int>(columns.size())});
    joint_changes.resize(joint_changes.size() + whole.freedoms.count);
    for (const auto& [jacobian, response] :
         part(problem.columns, {whole.first_column, whole.links.count * whole.freedoms.count})) {
      columns.push_back({as<T>(jacobian), as<T>(response)});
    }
  }
  return shift;
}

template <class T>
void IslandArrays<T>::make_room() {
  impulses.assign(3 * contacts.size() + rows.size(), 0);
  velocities.resize(bodies.size());
}

template <class T>
void IslandArrays<T>::gather(const Problem& problem, std::span<Island* const> islands,
                             int threads) {
  std::size_t contact_count = 0;
  std::size_t row_count = 0;
  for (const Island* island : islands) {
    contact_count += island->span.contacts.count;
    row_count += island->span.rows.count;
  }
  bodies.clear();
  articulations.clear();
  columns.clear();
  joint_changes.clear();
  contacts.resize(contact_count);
  rows.resize(row_count);
  impulses.resize(3 * contact_count + row_count);
  int first_contact = 0;
  int next_row = 0;
  for (const Island* island : islands) {
    const int shift = add_bodies(problem, *island, &Body::free);
    const Slice own = island->span.contacts;
    for_each_index(own.count, threads, [&](int k) {
      const ContactConstraint& contact = problem.contacts[own.first + k];
      contacts[first_contact + k] = exported<T>(contact, shift);
      std::ranges::copy(as<T>(contact.impulse), &impulses[3 * (first_contact + k)]);
    });
    for (const RowConstraint& row : part(problem.rows, island->span.rows)) {
      impulses[3 * contact_count + next_row] = static_cast<T>(row.impulse[0]);
      BoundedRow<T>& copy = rows[next_row++] = exported<T>(row, shift);
      if (row.scaled_by >= 0) copy.scaled_by = row.scaled_by - own.first + first_contact;
    }
    first_contact += own.count;
  }
  velocities.resize(bodies.size());
}

template <class T>
void IslandArrays<T>::scatter(Problem& problem, std::span<Island* const> islands) const {
  const T* of_contact = impulses.data();
  const T* of_row = impulses.data() + 3 * contacts.size();
  for (const Island* island : islands) {
    const std::span<ContactConstraint> own = part(problem.contacts, island->span.contacts);
    for_each_index(island->span.contacts.count, island->threads, [&](int k) {
      own[k].impulse = {of_contact[3 * k], of_contact[3 * k + 1], of_contact[3 * k + 2]};
    });
    of_contact += 3 * own.size();
    for (RowConstraint& row : part(problem.rows, island->span.rows)) {
      row.impulse = {*of_row++, 0, 0};
    }
  }
}

template struct IslandArrays<float>;
template struct IslandArrays<double>;

}  // namespace stiction::step
