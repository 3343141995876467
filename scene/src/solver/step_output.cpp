// The end of a step: what it writes back to Bullet, and what it reports.

#include <LinearMath/btTransformUtil.h>

#include <algorithm>
#include <utility>

#include "solver/sliding.hpp"
#include "solver/step.hpp"

namespace stiction::solver {
namespace {

int severity(Status status) {
  switch (status) {
    case Status::solved:
      return 0;
    case Status::unchecked:
      return 1;
    case Status::diverged:
      return 3;
    case Status::invalid_input:
      return 4;
    default:
      return 2;
  }
}

}  // namespace

void Step::write_manifold(int index) {
  const Edge& edge = edges_[index];
  const Manifold target = manifold(index);
  if (edge.world < 0) {
    // The points of a sleeping island keep their impulses for when it wakes.
    if (edge.contacts == 0 && edge.a != edge.b) target.write_back({}, {});
    return;
  }
  const ConstraintSlice slice = arrays_.slice(layout_, edge);
  target.write_back(points_[index], slice.contact_impulses);
  if (policy_.keeps_history()) {
    warm_starts_.record(index, *manifolds_[index], target.centre(), slice, is_solved(edge));
  }
  if (policy_.is_fixed()) return;
  carry_sliding_points(*manifolds_[index], policy_.info.m_timeStep, [&](const btVector3& at) {
    return velocity_at(solved_velocity(edge.b), table_.state(edge.b).centre, at) -
           velocity_at(solved_velocity(edge.a), table_.state(edge.a).centre, at);
  });
}

const Twist<Real>& Step::solved_velocity(int member) const {
  const int place = layout_.place(member);
  return place == kGround ? table_.state(member).velocity : arrays_.velocities[place];
}

void Step::write_body(int member) {
  const bool sleeps = !table_[member].awake && layout_.place(member) == kGround;
  if (!table_.is(member, Member::Kind::rigid) || sleeps) return;
  const Twist<Real>& velocity = solved_velocity(member);
  btRigidBody& body = *btRigidBody::upcast(table_[member].object);
  body.setLinearVelocity(bullet(velocity.linear));
  body.setAngularVelocity(bullet(velocity.angular));

  const int place = layout_.place(member);
  if (!correction_.moves_any() || place == kGround) return;
  const Twist<Real>& push = correction_.velocity(place);
  if (push == Twist<Real>{}) return;
  btTransform moved;
  btTransformUtil::integrateTransform(body.getWorldTransform(), bullet(push.linear),
                                      bullet(push.angular), policy_.info.m_timeStep, moved);
  body.setWorldTransform(moved);
}

void Step::write_multibodies() {
  const Real time_step = policy_.info.m_timeStep;
  for (int index = 0; index < manifold_count(); ++index) {
    if (edges_[index].world < 0) continue;
    report_link_forces(*manifolds_[index], arrays_.slice(layout_, edges_[index]), time_step);
  }
  for (int row = 0; row < multibodies_.row_count(); ++row) {
    if (link_row_edge(row).world < 0) continue;
    multibodies_.write_row(row, arrays_.slice(layout_, link_row_edge(row)).row_impulses[0],
                           time_step);
  }
  multibodies_.write_velocities(
      table_, layout_, arrays_.joint_changes,
      correction_.moves_any() ? correction_.joint_velocities() : std::span<const Real>());
}

void Step::write_back() {
  const btContactSolverInfo& info = policy_.info;
  for_each_manifold([this](int index) { write_manifold(index); });
  for (int joint = 0; joint < joint_count(); ++joint) {
    const Edge& edge = joint_edge(joint);
    if (edge.world < 0) continue;
    joints_.write_back(joint, arrays_.slice(layout_, edge).row_impulses, info.m_timeStep,
                       policy_.is_fixed() || is_solved(edge));
  }
  for_each_index(table_.size(), threads_, [this](int member) { write_body(member); });
  if (articulated_) write_multibodies();
}

void Step::summarise() {
  report_.islands = layout_.island_count();
  for (const Result& result : results_) {
    if (severity(result.status) > severity(report_.status)) report_.status = result.status;
    if (result.backend == Backend::cuda) report_.backend = Backend::cuda;
    report_.handed_on += result.method != Method::pgs ? 1 : 0;
    report_.error = std::max(report_.error, result.error);
    report_.iterations = std::max(report_.iterations, result.iterations);
  }
  if (severity(report_.status) >= severity(Status::diverged)) name_failed_islands();
  if (!report_.faults.empty()) report_.status = Status::invalid_input;
}

void Step::name_failed_islands() {
  std::vector<bool> named(results_.size());
  for (const Edge& edge : edges_) {
    if (edge.world < 0 || !has_failed(results_[edge.world]) || named[edge.world]) continue;
    const btCollisionObject* object = table_[table_.moves(edge.a) ? edge.a : edge.b].object;
    if (object == nullptr) continue;
    named[edge.world] = true;
    report_.faults.push_back({object, "the island of " + name_of(*object) +
                                          " has an impossible inertia, or values that overflow"});
  }
}

BodyProblem<Real> Step::problem() {
  if (layout_.worlds().empty()) return {};
  if (!std::exchange(merged_, true)) {
    for (const World& world : layout_.worlds()) arrays_.count_from_start(world);
  }
  return {.bodies = arrays_.bodies,
          .contacts = arrays_.contacts,
          .rows = arrays_.rows,
          .articulations = arrays_.articulations,
          .columns = arrays_.columns};
}

}  // namespace stiction::solver
