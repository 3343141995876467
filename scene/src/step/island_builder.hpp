#pragma once

#include <vector>

#include "step/key_table.hpp"

namespace stiction::step {

/// Finds a step's groups and islands, and gives their bodies and constraints consecutive places.
class IslandBuilder {
 public:
  /// Sizes the problem's arrays, and fills those of islands and articulations. Of a body, it sets
  /// only the source and the articulation.
  template <class T>
  void build(const Input<T>& input, Problem& problem, KeyTable& table);

  /// Each is -1 for what no island holds.
  [[nodiscard]] int place_of_body(int body) const { return body < 0 ? kGround : places_[body]; }
  [[nodiscard]] int island_of_body(int body) const {
    return places_[body] < 0 ? -1 : islands_[parents_[body]];
  }
  [[nodiscard]] int place_of_contact(int contact) const { return of_constraints_[contact]; }
  [[nodiscard]] int place_of_row(int row) const { return of_constraints_[contacts_ + row]; }

  [[nodiscard]] const GroupPlace& place_of_group(int group) const { return groups_[group]; }

  /// The caller's index of the contact, or the row, at a place.
  [[nodiscard]] int source_of_contact(int place) const { return sources_[place]; }
  [[nodiscard]] int source_of_row(int place) const {
    return sources_[contacts_ + place] - contacts_;
  }

 private:
  /// Consecutive elements of one group, with the rows counted on from the contacts. What cannot be
  /// done on threads is done for these, and not for each element.
  struct Run {
    Slice elements{};
    Key key{};
    std::array<int, 2> ends{};
    int group = 0;
    int place = -1;
  };

  template <class Element>
  void find_runs(std::span<const Element> elements, bool of_rows, int threads);
  void find_groups(KeyTable& table);
  template <class T>
  void join(const Input<T>& input);
  template <class T>
  void count(const Input<T>& input, Problem& problem);
  void place_bodies(std::span<const Articulation> articulations, Problem& problem);
  void place_constraints(Problem& problem);

  /// kGround for a body that cannot move. In the end, each holds its root.
  std::vector<int> parents_;
  /// By root.
  std::vector<int> islands_;
  std::vector<int> places_;
  std::vector<std::uint8_t> starts_run_;
  std::vector<Run> runs_;
  std::vector<GroupPlace> groups_;
  /// The places of the contacts and then the rows, and the reverse.
  std::vector<int> of_constraints_;
  std::vector<int> sources_;
  int contacts_ = 0;
};

}  // namespace stiction::step
