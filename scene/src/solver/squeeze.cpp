#include "solver/squeeze.hpp"

#include <utility>

namespace stiction::solver {
namespace {

// A normal this close to a right angle with the way out does not open along it.
constexpr Real kLeastCosine = 1e-3;

/// `side_of(contact)` is 1 or -1 for the contacts to look at, so that all their normals point into
/// the same bodies, and 0 for the rest.
template <class SideOf>
void press_if_opposed(std::span<Contact<Real>> contacts, std::span<Push> pushes, SideOf side_of) {
  const auto for_each_overlap = [&](auto visit) {
    for (std::size_t k = 0; k < contacts.size(); ++k) {
      const Real side = side_of(contacts[k]);
      if (side != 0 && pushes[k].speed > 0) visit(k, bullet(contacts[k].normal) * side);
    }
  };
  // If every contact opens along the sum of the normals, that is a way out.
  btVector3 way_out(0, 0, 0);
  for_each_overlap([&](std::size_t /*k*/, const btVector3& normal) { way_out += normal; });
  bool opposed = false;
  for_each_overlap([&](std::size_t /*k*/, const btVector3& normal) {
    opposed = opposed || normal.dot(way_out) <= kLeastCosine;
  });
  if (!opposed) return;
  for_each_overlap([&](std::size_t k, const btVector3& /*normal*/) {
    if (!pushes[k].deep) contacts[k].target[0] += std::exchange(pushes[k].speed, 0);
  });
}

Real side_of_moving_body(const Contact<Real>& contact) {
  if (contact.b == kGround) return 1;
  return contact.a == kGround ? -1 : 0;
}

}  // namespace

void press_squeezed_bodies(Arrays& arrays, const IslandLayout& layout) {
  for (const Island& island : layout.islands()) {
    const std::span<Contact<Real>> contacts = part(arrays.contacts, island.span.contacts);
    const std::span<Push> pushes = part(arrays.pushes, island.span.contacts);
    press_if_opposed(contacts, pushes, side_of_moving_body);

    // A compound can squeeze another body by itself. The manifolds of a pair are consecutive.
    for (std::size_t first = 0, end = 0; first < contacts.size(); first = end) {
      const Contact<Real>& lead = contacts[first];
      while (end < contacts.size() && contacts[end].a == lead.a && contacts[end].b == lead.b) ++end;
      if (end - first == 1 || contacts[end - 1].normal == lead.normal) continue;
      press_if_opposed(contacts.subspan(first, end - first), pushes.subspan(first, end - first),
                       [](const Contact<Real>& /*contact*/) { return Real{1}; });
    }
  }
}

}  // namespace stiction::solver
