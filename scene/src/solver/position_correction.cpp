#include "solver/position_correction.hpp"

#include <algorithm>

namespace stiction::solver {

bool PositionCorrection::solve(const Arrays& step, const IslandLayout& layout,
                               std::span<const Result> results, const Policy& policy,
                               Solvers& solvers) {
  moves_any_ = std::ranges::any_of(step.pushes, [](const Push& push) { return push.speed > 0; });
  if (!moves_any_) return true;
  arrays_.bodies = step.bodies;
  for (RigidBody<Real>& body : arrays_.bodies) body.velocity = {};
  arrays_.articulations = step.articulations;
  arrays_.columns = step.columns;
  arrays_.contacts.clear();
  arrays_.velocities.assign(step.velocities.size(), {});
  arrays_.joint_changes.assign(step.joint_changes.size(), 0);

  bool finite = true;
  for (const Batch& batch : layout.batches()) {
    World span = batch.span;
    span.contacts.first = static_cast<int>(arrays_.contacts.size());
    worlds_.clear();
    turn_shares_.clear();
    for (int world = batch.worlds.first; world < batch.worlds.first + batch.worlds.count; ++world) {
      if (!has_failed(results[world])) add_world(step, layout.worlds()[world], policy);
    }
    if (worlds_.empty()) continue;
    span.contacts.count = static_cast<int>(arrays_.contacts.size()) - span.contacts.first;
    span.rows = {};
    if (worlds_.size() == 1) span = worlds_.front();
    arrays_.impulses.resize(3 * arrays_.contacts.size());
    results_.resize(worlds_.size());
    std::ranges::fill(part(arrays_.impulses, Batch{.span = span}.contact_impulses(span)), 0);
    solvers.solve(arrays_, span, worlds_,
                  policy.for_overlaps(batch.world_size, solvers.backend_for(span)), results_);

    for (std::size_t index = 0; index < worlds_.size(); ++index) {
      const bool failed = has_failed(results_[index]);
      finite = finite && !failed;
      for (Twist<Real>& push : part(arrays_.velocities, worlds_[index].bodies)) {
        push.angular = plain(bullet(push.angular) * turn_shares_[index]);
        if (failed) push = {};
      }
      if (failed) std::ranges::fill(part(arrays_.joint_changes, worlds_[index].freedoms), 0);
    }
  }
  return finite;
}

void PositionCorrection::add_world(const Arrays& step, const World& world, const Policy& policy) {
  World own = world;
  own.contacts = {static_cast<int>(arrays_.contacts.size()), 0};
  own.rows = {};
  bool deep = false;
  for (int index = world.contacts.first; index < world.contacts.first + world.contacts.count;
       ++index) {
    const Push push = step.pushes[index];
    if (!(push.speed > 0)) continue;
    const Contact<Real>& contact = step.contacts[index];
    arrays_.contacts.push_back({.a = contact.a,
                                .b = contact.b,
                                .point = contact.point,
                                .normal = contact.normal,
                                .target = {push.speed, 0, 0},
                                .compliance = contact.compliance});
    ++own.contacts.count;
    deep = deep || push.deep;
  }
  if (own.contacts.count == 0) return;
  worlds_.push_back(own);
  turn_shares_.push_back(deep ? policy.info.m_splitImpulseTurnErp : 1);
}

}  // namespace stiction::solver
