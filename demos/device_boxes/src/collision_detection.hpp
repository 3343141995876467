#pragma once

#include "broad_phase.hpp"
#include "device_boxes/world.hpp"
#include "manifold.hpp"
#include "queue.hpp"

namespace device_boxes {

/// Finds the contacts of a fixed number of bodies. All its arrays are in the memory of the queue's
/// device, and keep their places until grow().
class CollisionDetection {
 public:
  CollisionDetection(Queue& queue, std::size_t bodies, const WorldSettings& settings);

  void enqueue(const Vector<Body>& bodies);

  /// Makes room for the list that the last detection overflowed, with some to spare. It waits.
  void grow();

  /// A copy of those that the last detection found, as far as they fit. It waits.
  [[nodiscard]] std::vector<Pair> pairs() const;

  /// At their capacity.
  [[nodiscard]] const Vector<stiction::StepContact<float>>& contacts() const { return contacts_; }

  /// One number: how many contacts there are, or -1 if a list has overflowed.
  [[nodiscard]] const Vector<int>& contact_count() const { return contact_count_; }

 private:
  void enqueue_broad_phase(const Vector<Body>& bodies);
  void enqueue_narrow_phase(const Vector<Body>& bodies);
  void reserve_pairs(std::size_t capacity);

  Queue& queue_;
  WorldSettings settings_;

  // One of each for a body.
  Vector<Proxy> proxies_;
  KeyedBodies unsorted_;
  KeyedBodies sorted_;
  Vector<float> reaches_;
  Vector<std::int64_t> pair_ends_;

  // One of each for a pair.
  Vector<Pair> pairs_;
  Vector<Manifold> manifolds_;
  Vector<std::int64_t> contact_ends_;

  Vector<stiction::StepContact<float>> contacts_;
  Vector<int> contact_count_;
};

}  // namespace device_boxes
