// The end of a step: what it writes back to Bullet, and what it reports.

#include <LinearMath/btTransformUtil.h>

#include "bullet/sliding.hpp"
#include "bullet/step.hpp"

namespace stiction::solver {

void Step::write_manifold(int index) {
  const Edge& edge = edges_[index];
  if (!took_part(edge)) {
    // The points of a sleeping island keep their impulses for when it wakes.
    if (edge.is_empty() && edge.a != edge.b) manifold(index).write_back({}, {});
    return;
  }
  manifold(index).write_back(points_[index], slice(edge).contact_impulses);
  if (policy_.is_fixed()) return;
  const auto velocity_of = [this](int member, const btVector3& at) {
    if (member == kGround) return btVector3(0, 0, 0);
    return velocity_at(velocities_[table_.place(member)], table_.state(member).centre, at);
  };
  carry_sliding_points(*manifolds_[index], policy_.info.m_timeStep, [&](const btVector3& at) {
    return velocity_of(edge.b, at) - velocity_of(edge.a, at);
  });
}

void Step::write_body(int member) {
  if (!table_.is(member, Member::Kind::rigid) || !(table_[member].awake || took_part(member))) {
    return;
  }
  btRigidBody& body = *btRigidBody::upcast(table_[member].object);
  const Twist<Real>& velocity = velocities_[table_.place(member)];
  body.setLinearVelocity(bullet(velocity.linear));
  body.setAngularVelocity(bullet(velocity.angular));

  const Twist<Real>& correction = corrections_[table_.place(member)];
  if (correction == Twist<Real>{}) return;
  btTransform moved;
  btTransformUtil::integrateTransform(body.getWorldTransform(), bullet(correction.linear),
                                      bullet(correction.angular), 1, moved);
  body.setWorldTransform(moved);
}

void Step::write_multibodies() {
  const Real time_step = policy_.info.m_timeStep;
  for (int index = 0; index < manifold_count(); ++index) {
    if (took_part(edges_[index])) {
      report_link_forces(*manifolds_[index], slice(edges_[index]), time_step);
    }
  }
  for (int row = 0; row < multibodies_.row_count(); ++row) {
    if (!took_part(link_row_edge(row))) continue;
    multibodies_.write_row(row, slice(link_row_edge(row)).row_impulses[0], time_step);
  }
  for (int index = 0; index < std::ssize(table_.articulations()); ++index) {
    const Articulation& whole = table_.articulations()[index];
    if (body_islands_[whole.links.first] < 0) continue;
    multibodies_.write_velocities(index, part(joint_changes_, whole.freedoms),
                                  part(joint_corrections_, whole.freedoms), time_step);
  }
}

void Step::write_back() {
  for_each_manifold([this](int index) { write_manifold(index); });
  step::for_each_index(
      table_.size(), threads_, [this](int member) { write_body(member); }, step::kBodiesPerThread);
  for (int joint = 0; joint < joint_count(); ++joint) {
    if (!took_part(joint_edge(joint))) continue;
    joints_.write_back(joint, slice(joint_edge(joint)).row_impulses, policy_.info.m_timeStep);
  }
  if (articulated_) write_multibodies();
}

void Step::summarise(const StepResult& result) {
  report_.status = result.status;
  report_.backend = result.backend;
  report_.error = result.error;
  report_.iterations = result.iterations;
  report_.islands = static_cast<int>(result.islands.size());
  report_.device_failure = result.device_failure;
  report_.factorisations = result.factorisations;
  report_.work = result.work;
  islands_.resize(result.islands.size());
  for (std::size_t index = 0; index < islands_.size(); ++index) {
    islands_[index] = {nullptr, result.islands[index]};
    report_.handed_on += result.islands[index].method != Method::pgs ? 1 : 0;
  }
  for (int member = table_.size() - 1; member >= 0; --member) {
    if (!took_part(member) || table_[member].object == nullptr) continue;
    islands_[body_islands_[table_.place(member)]].object = table_[member].object;
  }
  for (const auto& [object, island] : islands_) {
    if (island.status != Status::diverged) continue;
    report_.faults.push_back(
        {object, (object != nullptr ? "the island of " + name_of(*object) : "an island") +
                     " has values that overflow"});
  }
  if (!report_.faults.empty()) report_.status = Status::invalid_input;
}

BodyProblem<Real> Step::problem() {
  return has_solved_ ? stepper_.last_problem() : BodyProblem<Real>{};
}

}  // namespace stiction::solver
