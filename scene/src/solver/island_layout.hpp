#pragma once

#include <array>
#include <span>
#include <vector>

#include "solver/body_table.hpp"

namespace stiction::solver {

inline constexpr std::array kSlices{&World::bodies, &World::contacts, &World::rows,
                                    &World::articulations, &World::freedoms};

/// A manifold or a joint: constraints between two members. With none, it joins nothing.
struct Edge {
  int a = kGround;
  int b = kGround;
  int contacts = 0;
  int rows = 0;
  /// From the layout. An edge of a sleeping island has no world.
  int world = -1;
  int first_contact = 0;
  int first_row = 0;
};

/// Consecutive worlds that go to the solver in one call, with their own run of the impulses.
struct Batch {
  Slice worlds{};
  World span{};
  /// An upper bound on the constraints of each world.
  int world_size = 0;

  [[nodiscard]] int contact_impulse(int contact) const { return 3 * contact + span.rows.first; }
  [[nodiscard]] int row_impulse(int row) const {
    return 3 * (span.contacts.first + span.contacts.count) + row;
  }

  /// The two runs of impulses of some of its contacts and rows.
  [[nodiscard]] Slice contact_impulses(const World& part) const {
    return {contact_impulse(part.contacts.first), 3 * part.contacts.count};
  }
  [[nodiscard]] Slice row_impulses(const World& part) const {
    return {row_impulse(part.rows.first), part.rows.count};
  }
};

/// An island's part of the arrays, and the world that it is solved in.
struct Island {
  World span{};
  int world = 0;
};

/// Finds a step's islands, and gives their bodies, contacts and rows consecutive places.
class IslandLayout {
 public:
  enum class Islands : bool { together, apart };

  void plan(const BodyTable& table, std::span<Edge> edges, Islands islands);
  void clear();

  /// In the array of bodies. kGround for a member that no constraint can move.
  [[nodiscard]] int place(int member) const { return member < 0 ? kGround : places_[member]; }

  /// The same, counted from the start of a world.
  [[nodiscard]] int place_in(int world, int member) const {
    const int found = place(member);
    return found == kGround ? kGround : found - worlds_[world].bodies.first;
  }

  /// Of a multibody that has a place, in the array of joint changes.
  [[nodiscard]] int first_freedom(int leader) const { return first_freedoms_[leader]; }

  /// With the slices that their worlds know them by.
  [[nodiscard]] std::span<const Articulation> articulations() const { return articulations_; }
  [[nodiscard]] std::span<const World> worlds() const { return worlds_; }
  [[nodiscard]] std::span<const Island> islands() const { return islands_; }
  [[nodiscard]] std::span<const Batch> batches() const { return batches_; }
  [[nodiscard]] const Batch& batch_of(int world) const { return batches_[batch_of_[world]]; }
  [[nodiscard]] const World& whole() const { return whole_; }
  [[nodiscard]] int island_count() const { return static_cast<int>(order_.size()); }

 private:
  struct Component {
    /// Holds the counts at first, and then the next free places in `first`.
    World tally{};
    bool awake = false;
    int world = -1;

    [[nodiscard]] int constraints() const { return tally.contacts.count + tally.rows.count; }
  };

  void join(const BodyTable& table, std::span<const Edge> edges);
  void count(const BodyTable& table, std::span<Edge> edges);
  void line_up(Islands islands);
  void assign_places(const BodyTable& table, std::span<Edge> edges);
  void place_link(const BodyTable& table, int member, Component& island);

  std::vector<int> parents_;
  std::vector<Component> components_;  ///< By their root members.
  std::vector<Island> islands_;
  std::vector<int> order_;  ///< The roots of those that will be solved.
  std::vector<int> places_;
  std::vector<int> first_freedoms_;
  std::vector<Articulation> articulations_;
  std::vector<World> worlds_;
  std::vector<int> batch_of_;
  std::vector<Batch> batches_;
  World whole_;
};

}  // namespace stiction::solver
