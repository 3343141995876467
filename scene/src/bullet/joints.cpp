#include "bullet/joints.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "bullet/dropped_arm.hpp"

namespace stiction::solver {
namespace {

using Kind = Member::Kind;

// The share of its threshold at which a joint breaks. On a body with very many joints, an impulse
// only approaches its bound.
constexpr Real kBreaking = 0.999;

/// Lets the joint fill in `rows`, and returns its damping.
Real ask_for_rows(btTypedConstraint& joint, const btContactSolverInfo& info, Real erp,
                  std::span<btSolverConstraint> rows) {
  for (btSolverConstraint& row : rows) {
    for (btVector3* part : {&row.m_contactNormal1, &row.m_relpos1CrossNormal, &row.m_contactNormal2,
                            &row.m_relpos2CrossNormal}) {
      part->setZero();
    }
    row.m_rhs = row.m_cfm = 0;
    row.m_lowerLimit = -SIMD_INFINITY;
    row.m_upperLimit = SIMD_INFINITY;
  }
  btSolverConstraint& first = rows.front();
  first.m_cfm = info.m_globalCfm;
  btTypedConstraint::btConstraintInfo2 request{.fps = 1 / info.m_timeStep,
                                               .erp = erp,
                                               .m_J1linearAxis = first.m_contactNormal1,
                                               .m_J1angularAxis = first.m_relpos1CrossNormal,
                                               .m_J2linearAxis = first.m_contactNormal2,
                                               .m_J2angularAxis = first.m_relpos2CrossNormal,
                                               .rowskip = sizeof(first) / sizeof(Real),
                                               .m_constraintError = &first.m_rhs,
                                               .cfm = &first.m_cfm,
                                               .m_lowerLimit = &first.m_lowerLimit,
                                               .m_upperLimit = &first.m_upperLimit,
                                               .m_numIterations = info.m_numIterations,
                                               .m_damping = info.m_damping};
  joint.getInfo2(&request);
  return request.m_damping;
}

int proxy_of(const btRigidBody& body) {
  return body.getBroadphaseHandle() != nullptr ? body.getBroadphaseHandle()->getUid() : 0;
}

void clear_results(btTypedConstraint& joint) {
  joint.internalSetAppliedImpulse(0);
  if (btJointFeedback* feedback = joint.getJointFeedback()) {
    feedback->m_appliedForceBodyA = feedback->m_appliedTorqueBodyA = btVector3(0, 0, 0);
    feedback->m_appliedForceBodyB = feedback->m_appliedTorqueBodyB = btVector3(0, 0, 0);
  }
}

}  // namespace

Joints::Whereabouts Joints::Whereabouts::after(const btRigidBody& body, Real time_step) {
  constexpr Real kRoundings = 4;
  const btVector3 position = body.getCenterOfMassPosition() + body.getLinearVelocity() * time_step;
  return {proxy_of(body), plain(position), kRoundings * SIMD_EPSILON * position.length()};
}

bool Joints::Whereabouts::holds_for(const btRigidBody& body) const {
  return proxy == proxy_of(body) &&
         (body.isStaticOrKinematicObject() ||
          body.getCenterOfMassPosition().distance2(bullet(position)) <= slack * slack);
}

void Joints::gather(std::span<btTypedConstraint* const> joints, const btContactSolverInfo& info,
                    int stamp, BodyTable& table, std::vector<Edge>& edges, Faults& faults) {
  std::swap(now_, last_);
  forget();
  rows_.clear();
  last_by_address_.clear();
  for (btTypedConstraint* joint : joints) {
    const Entry* earlier = recall(static_cast<int>(now_.size()), joint);
    const bool remembered = earlier != nullptr &&
                            earlier->applied == joint->internalGetAppliedImpulse() &&
                            earlier->bodies[0].holds_for(joint->getRigidBodyA()) &&
                            earlier->bodies[1].holds_for(joint->getRigidBodyB());
    joint->buildJacobian();
    clear_results(*joint);

    const int first = static_cast<int>(rows_.size());
    Edge edge;
    if (joint->isEnabled()) {
      edge.a = table.enlist(joint->getRigidBodyA(), info, faults);
      edge.b = table.enlist(joint->getRigidBodyB(), info, faults);
    }
    const bool usable = (table.moves(edge.a) || table.moves(edge.b)) &&
                        !table.is(edge.a, Kind::faulty) && !table.is(edge.b, Kind::faulty);
    if (usable && (edge.a == edge.b || !read_rows(*joint, edge, table, info))) {
      rows_.resize(first);
      faults.push_back({&joint->getRigidBodyA(),
                        "the joint between " + name_of(joint->getRigidBodyA()) + " and " +
                            name_of(joint->getRigidBodyB()) +
                            " needs two bodies, finite terms, a cfm that is not negative, and a "
                            "lower bound on each force that is not above the upper"});
    }
    edge.rows.count = static_cast<int>(rows_.size()) - first;
    edges.push_back(edge);
    now_.push_back({joint, remembered ? earlier->stamp : stamp, {first, edge.rows.count}});
  }
}

// Bullet's row is J v' = error + (1 - damping) J v - cfm (J M⁻¹ Jᵀ) x, for velocities v before
// the impulses and v' after.
bool Joints::read_rows(btTypedConstraint& joint, const Edge& edge, const BodyTable& table,
                       const btContactSolverInfo& info) {
  btTypedConstraint::btConstraintInfo1 size{};
  joint.getInfo1(&size);
  if (size.m_numConstraintRows <= 0) return true;
  scratch_.resize(size.m_numConstraintRows);
  // Only a second call tells a motor's target from the correction of drift.
  ask_for_rows(joint, info, 0, scratch_);
  const std::size_t first = rows_.size();
  for (const btSolverConstraint& given : scratch_) {
    rows_.push_back({.target = given.m_rhs,
                     .erp = std::max<Real>(info.m_erp, 0),
                     .baumgarte = true,
                     .sweeps = joint.getOverrideNumSolverIterations()});
  }
  const Real damping = ask_for_rows(joint, info, info.m_erp, scratch_);
  const DroppedArm arm(joint);
  for (btSolverConstraint& row : scratch_) {
    arm.restore(row.m_contactNormal1, row.m_relpos1CrossNormal, row.m_contactNormal2,
                row.m_relpos2CrossNormal);
  }
  const Real strength = joint.getBreakingImpulseThreshold();
  const bool restricted =
      (edge.a >= 0 && table[edge.a].restricted) || (edge.b >= 0 && table[edge.b].restricted);

  for (std::size_t k = 0; k < scratch_.size(); ++k) {
    const btSolverConstraint& given = scratch_[k];
    StepRow<Real>& row = rows_[first + k];
    const bool rigid =
        std::isinf(bound(given.m_lowerLimit)) || std::isinf(bound(given.m_upperLimit));
    const Real bias = given.m_rhs - row.target;
    if (rigid && row.erp > 0 && std::isfinite(bias)) {
      row.error = -bias * info.m_timeStep / row.erp;
    } else {
      row.target = given.m_rhs;
    }
    row.jacobian_a = {plain(given.m_contactNormal1), plain(given.m_relpos1CrossNormal)};
    row.jacobian_b = {plain(given.m_contactNormal2), plain(given.m_relpos2CrossNormal)};
    row.target += (1 - damping) * (dot(row.jacobian_a, table.state(edge.a).velocity) +
                                   dot(row.jacobian_b, table.state(edge.b).velocity));
    if (given.m_cfm != 0) {
      row.compliance = given.m_cfm * (free_mobility_along(joint.getRigidBodyA(), row.jacobian_a) +
                                      free_mobility_along(joint.getRigidBodyB(), row.jacobian_b));
    }
    row.lower = bound(std::min(std::max(given.m_lowerLimit, -strength), strength));
    row.upper = bound(std::max(std::min(given.m_upperLimit, strength), -strength));
    express_in_forces(row, info.m_timeStep);
    if (!is_sound(row)) return false;
    if (restricted && table.is_locked({edge.a, edge.b}, {row.jacobian_a, row.jacobian_b})) {
      row = {};
    }
  }
  return true;
}

// Bullet keeps the joints in order while its islands stay the same.
const Joints::Entry* Joints::recall(int index, const btTypedConstraint* joint) {
  if (index < std::ssize(last_) && last_[index].joint == joint) {
    return &last_[index];
  }
  const auto precedes = [](const Entry& entry, const btTypedConstraint* address) {
    return std::less<>()(entry.joint, address);
  };
  if (last_by_address_.empty()) {
    last_by_address_ = last_;
    std::sort(last_by_address_.begin(), last_by_address_.end(),
              [&](const Entry& a, const Entry& b) { return precedes(a, b.joint); });
  }
  const auto found =
      std::lower_bound(last_by_address_.begin(), last_by_address_.end(), joint, precedes);
  return found != last_by_address_.end() && found->joint == joint ? &*found : nullptr;
}

void Joints::build(int joint, const ConstraintSlice& slice) const {
  const Entry& entry = now_[joint];
  for (std::size_t k = 0; k < slice.rows.size(); ++k) {
    StepRow<Real>& row = slice.rows[k] = rows_[entry.rows.first + k];
    row.a = slice.a;
    row.b = slice.b;
    row.id = id_of(entry.joint, entry.stamp);
  }
}

void Joints::write_back(int joint, std::span<const Real> impulses, Real time_step) {
  Entry& entry = now_[joint];
  btTypedConstraint& target = *entry.joint;
  const btRigidBody& a = target.getRigidBodyA();
  const btRigidBody& b = target.getRigidBodyB();
  const Real breaking = kBreaking * target.getBreakingImpulseThreshold();
  for (std::size_t k = 0; k < impulses.size(); ++k) {
    if (std::abs(impulses[k]) >= breaking) target.setEnabled(false);
    btJointFeedback* feedback = target.getJointFeedback();
    if (feedback == nullptr) continue;
    const StepRow<Real>& row = rows_[entry.rows.first + k];
    const Real force = impulses[k] / time_step;
    feedback->m_appliedForceBodyA += bullet(row.jacobian_a.linear) * a.getLinearFactor() * force;
    feedback->m_appliedForceBodyB += bullet(row.jacobian_b.linear) * b.getLinearFactor() * force;
    feedback->m_appliedTorqueBodyA += bullet(row.jacobian_a.angular) * a.getAngularFactor() * force;
    feedback->m_appliedTorqueBodyB += bullet(row.jacobian_b.angular) * b.getAngularFactor() * force;
  }
  entry.bodies = {Whereabouts::after(a, time_step), Whereabouts::after(b, time_step)};
  entry.applied = impulses.back();
  target.internalSetAppliedImpulse(entry.applied);
}

void Joints::forget() { now_.clear(); }

}  // namespace stiction::solver
