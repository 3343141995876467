#pragma once

#include <vector>

#include "step/key_table.hpp"

namespace stiction::step {

/// Finds a step's groups and islands, and gives their bodies and constraints consecutive places.
class IslandBuilder {
 public:
  /// Sizes the problem's arrays, and fills those of groups, islands and articulations. Of a body or
  /// a constraint, it sets only the source.
  template <class T>
  void build(const Input<T>& input, Problem& problem, KeyTable& table);

  /// Each is -1 for what no island holds.
  [[nodiscard]] int place_of_body(int body) const { return body < 0 ? kGround : places_[body]; }
  [[nodiscard]] int island_of_body(int body) const {
    return places_[body] < 0 ? -1 : islands_[parents_[body]];
  }
  [[nodiscard]] int place_of_contact(int contact) const { return of_constraints_[contact]; }
  [[nodiscard]] int place_of_row(int row) const { return of_constraints_[contacts_ + row]; }

 private:
  template <class Element>
  void find_groups(std::span<const Element> elements, bool of_rows, Problem& problem,
                   KeyTable& table);
  template <class T>
  void join(const Input<T>& input, const Problem& problem);
  template <class T>
  void count(const Input<T>& input, Problem& problem);
  void place_bodies(std::span<const Articulation> articulations, Problem& problem);
  void place_constraints(Problem& problem);

  /// kGround for a body that cannot move. In the end, each holds its root.
  std::vector<int> parents_;
  /// By root.
  std::vector<int> islands_;
  std::vector<int> places_;
  /// Of the contacts and then the rows: first the group, and in the end the place.
  std::vector<int> of_constraints_;
  int contacts_ = 0;
};

}  // namespace stiction::step
