#pragma once

#include <span>
#include <vector>

#include "step/export.hpp"
#include "step/parallel.hpp"
#include "step/problem.hpp"

namespace stiction::step {

/// Some islands as one world of a BodyProblem in the precision T, with room for its answer.
template <class T>
struct IslandArrays {
  std::vector<RigidBody<T>> bodies;
  std::vector<Contact<T>> contacts;
  std::vector<BoundedRow<T>> rows;
  std::vector<Articulation> articulations;
  std::vector<LinkColumn<T>> columns;
  std::vector<T> impulses;
  std::vector<Twist<T>> velocities;
  std::vector<T> joint_changes;

  [[nodiscard]] BodyProblem<T> view() const {
    return {.bodies = bodies,
            .contacts = contacts,
            .rows = rows,
            .articulations = articulations,
            .columns = columns};
  }

  /// The islands as they stand, with their impulses for a warm start.
  void gather(const Problem& problem, std::span<Island* const> islands, int threads = 1);

  /// Hands the impulses back to the same islands.
  void scatter(Problem& problem, std::span<Island* const> islands) const;

  // The rest is for problems that are made from parts of islands.

  void clear();

  /// Returns what to add to the index of one of its bodies.
  int add_bodies(const Problem& problem, const Island& island, Motion Body::*velocity);

  /// Sizes the answer, whose impulses start as zeros.
  void make_room();
};

extern template struct IslandArrays<float>;
extern template struct IslandArrays<double>;

}  // namespace stiction::step
