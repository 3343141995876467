#include "collision_detection.hpp"

#include <algorithm>
#include <limits>
#include <stiction/kernels/errors.hpp>
#include <string>

#include "narrow_phase.hpp"

namespace device_boxes {
namespace {

/// No list is empty, so that each scan has a last number, which is its total.
std::size_t checked_capacity(std::int64_t wanted) {
  if (wanted > std::numeric_limits<int>::max()) {
    throw stiction::InputError("a list of " + std::to_string(wanted) + " is too long to index");
  }
  return std::max<std::int64_t>(wanted, 1);
}

const std::int64_t* total_of(const Vector<std::int64_t>& ends) {
  return ends.data() + ends.size() - 1;
}

}  // namespace

CollisionDetection::CollisionDetection(Queue& queue, std::size_t bodies,
                                       const WorldSettings& settings)
    : queue_(queue),
      settings_(settings),
      proxies_(queue.device(), bodies),
      unsorted_(queue.device(), bodies),
      sorted_(queue.device(), bodies),
      reaches_(queue.device(), bodies),
      pair_ends_(queue.device(), bodies),
      pairs_(queue.device()),
      manifolds_(queue.device()),
      contact_ends_(queue.device()),
      contacts_(queue.device(),
                checked_capacity(settings.contacts_per_body * std::ssize(proxies_))),
      contact_count_(queue.device(), 1) {
  reserve_pairs(checked_capacity(settings.pairs_per_body * std::ssize(proxies_)));
}

void CollisionDetection::enqueue(const Vector<Body>& bodies) {
  enqueue_broad_phase(bodies);
  enqueue_narrow_phase(bodies);
}

void CollisionDetection::enqueue_broad_phase(const Vector<Body>& bodies) {
  queue_.for_each(bodies.size(), BoundBody{.bodies = bodies.data(),
                                           .gravity = settings_.gravity,
                                           .seconds = settings_.step_seconds,
                                           .proxies = proxies_.data(),
                                           .keys = unsorted_.keys.data(),
                                           .bodies_of_keys = unsorted_.bodies.data()});
  queue_.sort(unsorted_, sorted_);

  const Grid grid{sorted_.keys.data(), sorted_.bodies.data(), static_cast<int>(bodies.size())};
  const PairSearch search{proxies_.data(), grid};
  queue_.for_each(bodies.size(), CountPairs{search, pair_ends_.data(), reaches_.data()});
  queue_.inclusive_scan(pair_ends_);
  queue_.for_each(bodies.size(),
                  WritePairs{search, pair_ends_.data(), std::ssize(pairs_), pairs_.data()});
}

void CollisionDetection::enqueue_narrow_phase(const Vector<Body>& bodies) {
  queue_.for_each(pairs_.size(), CollidePair{.bodies = bodies.data(),
                                             .reaches = reaches_.data(),
                                             .pairs = pairs_.data(),
                                             .pair_count = total_of(pair_ends_),
                                             .seconds = settings_.step_seconds,
                                             .manifolds = manifolds_.data(),
                                             .counts = contact_ends_.data()});
  queue_.inclusive_scan(contact_ends_);
  queue_.for_each(pairs_.size(), WriteContacts{.bodies = bodies.data(),
                                               .pairs = pairs_.data(),
                                               .pair_count = total_of(pair_ends_),
                                               .pair_capacity = std::ssize(pairs_),
                                               .manifolds = manifolds_.data(),
                                               .ends = contact_ends_.data(),
                                               .friction = settings_.friction,
                                               .capacity = std::ssize(contacts_),
                                               .contacts = contacts_.data(),
                                               .contact_count = contact_count_.data()});
}

void CollisionDetection::grow() {
  const auto with_spare = [](std::int64_t count) { return checked_capacity(count + count / 2); };
  const std::int64_t pairs = pair_ends_.to_host().back();
  const std::int64_t contacts = contact_ends_.to_host().back();
  if (pairs > std::ssize(pairs_)) reserve_pairs(with_spare(pairs));
  if (contacts > std::ssize(contacts_)) {
    contacts_ = Vector<stiction::StepContact<float>>(queue_.device(), with_spare(contacts));
  }
}

std::vector<Pair> CollisionDetection::pairs() const {
  std::vector<Pair> pairs = pairs_.to_host();
  pairs.resize(std::min<std::size_t>(pair_ends_.to_host().back(), pairs.size()));
  return pairs;
}

// If memory runs out, the old arrays stay.
void CollisionDetection::reserve_pairs(std::size_t capacity) {
  Vector<Pair> pairs(queue_.device(), capacity);
  Vector<Manifold> manifolds(queue_.device(), capacity);
  contact_ends_ = Vector<std::int64_t>(queue_.device(), capacity);
  pairs_ = std::move(pairs);
  manifolds_ = std::move(manifolds);
}

}  // namespace device_boxes
