#pragma once

#include <vector>

#include "step/key_table.hpp"

namespace stiction::step {

/// Finds a step's groups and islands, and gives their bodies and constraints consecutive places.
class IslandBuilder {
 public:
  /// Sizes the problem's arrays, and fills those of islands and articulations. Of a body, it sets
  /// only the source and the articulation. Every call must be for the same problem.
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

  struct Role {
    bool can_move = false;
    bool is_asleep = false;

    bool operator==(const Role&) const = default;
  };

  /// All that a build sets of an Island.
  struct Extent {
    World span{};
    Slice groups{};
    int threads = 1;
  };

  template <class T>
  static Role role_of(const StepBody<T>& body);
  template <class T>
  [[nodiscard]] bool is_unchanged(const Input<T>& input, int threads) const;
  template <class T>
  void rebuild(const Input<T>& input, Problem& problem);
  template <class Element>
  void find_runs(std::span<const Element> elements, bool of_rows, int threads);
  void find_groups();
  void join(std::span<const Articulation> articulations);
  void count(std::span<const Articulation> articulations, Problem& problem);
  void place_bodies(std::span<const Articulation> articulations, Problem& problem);
  void place_constraints(Problem& problem);
  void list_incident_groups(Problem& problem) const;

  /// The last build is whole, and holds for any input with the same roles and runs.
  bool is_reusable_ = false;
  std::vector<Role> roles_;
  std::vector<Extent> extents_;
  KeyTable table_;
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
