#include "bullet/groups.hpp"

#include <algorithm>

namespace stiction::solver {
namespace {

template <class Element>
Slice next_slice(const std::vector<Element>& all, std::span<const Element> more) {
  return {static_cast<int>(all.size()), static_cast<int>(more.size())};
}

}  // namespace

void Groups::Lists::clear() {
  objects.clear();
  manifolds.clear();
  joints.clear();
  link_constraints.clear();
}

void Groups::Lists::append(const Group& group) {
  objects.insert(objects.end(), group.objects.begin(), group.objects.end());
  manifolds.insert(manifolds.end(), group.manifolds.begin(), group.manifolds.end());
  joints.insert(joints.end(), group.joints.begin(), group.joints.end());
  link_constraints.insert(link_constraints.end(), group.link_constraints.begin(),
                          group.link_constraints.end());
}

void Groups::clear() {
  entries_.clear();
  arrived_.clear();
}

void Groups::add(const Group& group) {
  Entry entry{.key = {},
              .slices = {next_slice(arrived_.objects, group.objects),
                         next_slice(arrived_.manifolds, group.manifolds),
                         next_slice(arrived_.joints, group.joints),
                         next_slice(arrived_.link_constraints, group.link_constraints)}};
  if (!group.objects.empty()) {
    const btCollisionObject& first = *group.objects.front();
    const Vector3<Real> position = plain(first.getWorldTransform().getOrigin());
    entry.key = {first.getWorldArrayIndex(), taint(position) == 0 ? position : Vector3<Real>{}};
  }
  arrived_.append(group);
  entries_.push_back(entry);
}

Group Groups::merged() {
  std::ranges::sort(entries_, {}, &Entry::key);
  sorted_.clear();
  for (const Entry& entry : entries_) {
    const auto& [objects, manifolds, joints, link_constraints] = entry.slices;
    sorted_.append({part(arrived_.objects, objects), part(arrived_.manifolds, manifolds),
                    part(arrived_.joints, joints),
                    part(arrived_.link_constraints, link_constraints)});
  }
  return {sorted_.objects, sorted_.manifolds, sorted_.joints, sorted_.link_constraints};
}

}  // namespace stiction::solver
