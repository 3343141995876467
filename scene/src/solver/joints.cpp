#include "solver/joints.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>

namespace stiction::solver {
namespace {

using Kind = Member::Kind;

// Rows come and go with limits and motors. One whose Jacobian has turned further than this cosine
// is taken for another.
constexpr Real kSameRow = 0.9;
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

Real product(const BoundedRow<Real>& a, const BoundedRow<Real>& b) {
  return dot(a.jacobian_a, b.jacobian_a) + dot(a.jacobian_b, b.jacobian_b);
}

void clear_results(btTypedConstraint& joint) {
  joint.internalSetAppliedImpulse(0);
  if (btJointFeedback* feedback = joint.getJointFeedback()) {
    feedback->m_appliedForceBodyA = feedback->m_appliedTorqueBodyA = btVector3(0, 0, 0);
    feedback->m_appliedForceBodyB = feedback->m_appliedTorqueBodyB = btVector3(0, 0, 0);
  }
}

}  // namespace

void Joints::gather(std::span<btTypedConstraint* const> joints, const btContactSolverInfo& info,
                    BodyTable& table, std::vector<Edge>& edges, Faults& faults) {
  std::swap(now_, last_);
  forget();
  last_by_address_.clear();
  for (btTypedConstraint* joint : joints) {
    const Entry* earlier = recall(static_cast<int>(now_.entries.size()), joint);
    const bool remembered =
        earlier != nullptr && earlier->applied == joint->internalGetAppliedImpulse();
    joint->buildJacobian();
    clear_results(*joint);

    const int first = static_cast<int>(now_.rows.size());
    Edge edge;
    if (joint->isEnabled()) {
      edge.a = table.enlist(joint->getRigidBodyA(), info, faults);
      edge.b = table.enlist(joint->getRigidBodyB(), info, faults);
    }
    const bool usable = (table.moves(edge.a) || table.moves(edge.b)) &&
                        !table.is(edge.a, Kind::faulty) && !table.is(edge.b, Kind::faulty);
    if (usable && (edge.a == edge.b || !read_rows(*joint, edge, table, info))) {
      now_.rows.resize(first);
      faults.push_back({&joint->getRigidBodyA(),
                        "the joint between " + name_of(joint->getRigidBodyA()) + " and " +
                            name_of(joint->getRigidBodyB()) +
                            " needs two bodies, finite terms, a cfm that is not negative, and a "
                            "lower bound on each force that is not above the upper"});
    }
    edge.rows = static_cast<int>(now_.rows.size()) - first;
    edges.push_back(edge);
    now_.entries.push_back({joint, {first, edge.rows}});
    now_.impulses.resize(now_.rows.size());
    now_.drifts.resize(now_.rows.size());
    if (remembered) warm_start(now_.entries.back(), *earlier);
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
  const std::size_t first = now_.drifts.size();
  for (const btSolverConstraint& given : scratch_) now_.drifts.push_back(-given.m_rhs);
  const Real damping = ask_for_rows(joint, info, info.m_erp, scratch_);
  for (std::size_t k = 0; k < scratch_.size(); ++k) {
    const btSolverConstraint& given = scratch_[k];
    const bool rigid =
        std::isinf(bound(given.m_lowerLimit)) || std::isinf(bound(given.m_upperLimit));
    Real& drift = now_.drifts[first + k];
    drift = rigid && std::isfinite(drift) ? drift + given.m_rhs : 0;
  }
  const Real strength = joint.getBreakingImpulseThreshold();
  const bool restricted =
      (edge.a >= 0 && table[edge.a].restricted) || (edge.b >= 0 && table[edge.b].restricted);

  for (const btSolverConstraint& given : scratch_) {
    BoundedRow<Real>& row = now_.rows.emplace_back();
    row.jacobian_a = {plain(given.m_contactNormal1), plain(given.m_relpos1CrossNormal)};
    row.jacobian_b = {plain(given.m_contactNormal2), plain(given.m_relpos2CrossNormal)};
    const Real speed_a = dot(row.jacobian_a, table.state(edge.a).velocity);
    const Real speed_b = dot(row.jacobian_b, table.state(edge.b).velocity);
    row.target = given.m_rhs + (1 - damping) * (speed_a + speed_b) -
                 (table.moves(edge.a) ? 0 : speed_a) - (table.moves(edge.b) ? 0 : speed_b);
    if (given.m_cfm != 0) {
      row.compliance = given.m_cfm * (free_mobility_along(joint.getRigidBodyA(), row.jacobian_a) +
                                      free_mobility_along(joint.getRigidBodyB(), row.jacobian_b));
    }
    row.lower = bound(std::min(std::max(given.m_lowerLimit, -strength), strength));
    row.upper = bound(std::max(std::min(given.m_upperLimit, strength), -strength));
    if (!is_sound(row)) return false;
    if (restricted && table.is_locked({edge.a, edge.b}, {row.jacobian_a, row.jacobian_b})) {
      row = {};
    }
  }
  return true;
}

// Bullet keeps the joints in order while its islands stay the same.
const Joints::Entry* Joints::recall(int index, const btTypedConstraint* joint) {
  if (index < std::ssize(last_.entries) && last_.entries[index].joint == joint) {
    return &last_.entries[index];
  }
  const auto precedes = [](const Entry& entry, const btTypedConstraint* address) {
    return std::less<>()(entry.joint, address);
  };
  if (last_by_address_.empty()) {
    last_by_address_ = last_.entries;
    std::sort(last_by_address_.begin(), last_by_address_.end(),
              [&](const Entry& a, const Entry& b) { return precedes(a, b.joint); });
  }
  const auto found =
      std::lower_bound(last_by_address_.begin(), last_by_address_.end(), joint, precedes);
  return found != last_by_address_.end() && found->joint == joint ? &*found : nullptr;
}

void Joints::warm_start(const Entry& entry, const Entry& earlier) {
  for (int k = 0; k < std::min(entry.rows.count, earlier.rows.count); ++k) {
    const BoundedRow<Real>& row = now_.rows[entry.rows.first + k];
    const BoundedRow<Real>& old = last_.rows[earlier.rows.first + k];
    if (product(row, old) <= kSameRow * std::sqrt(product(row, row) * product(old, old))) continue;
    now_.impulses[entry.rows.first + k] = last_.impulses[earlier.rows.first + k];
  }
}

void Joints::build(int joint, const ConstraintSlice& slice, Real warm_start_factor) const {
  const int first = now_.entries[joint].rows.first;
  for (std::size_t k = 0; k < slice.rows.size(); ++k) {
    slice.rows[k] = now_.rows[first + k];
    slice.drifts[k] = now_.drifts[first + k];
    slice.rows[k].a = slice.a;
    slice.rows[k].b = slice.b;
    slice.row_impulses[k] = std::clamp(warm_start_factor * now_.impulses[first + k].guess(),
                                       slice.rows[k].lower, slice.rows[k].upper);
  }
}

void Joints::write_back(int joint, std::span<const Real> impulses, Real time_step, bool exact) {
  Entry& entry = now_.entries[joint];
  btTypedConstraint& target = *entry.joint;
  const btRigidBody& a = target.getRigidBodyA();
  const btRigidBody& b = target.getRigidBodyB();
  const Real breaking = kBreaking * target.getBreakingImpulseThreshold();
  for (std::size_t k = 0; k < impulses.size(); ++k) {
    now_.impulses[entry.rows.first + k].record(impulses[k], exact);
    if (std::abs(impulses[k]) >= breaking) target.setEnabled(false);
    btJointFeedback* feedback = target.getJointFeedback();
    if (feedback == nullptr) continue;
    const BoundedRow<Real>& row = now_.rows[entry.rows.first + k];
    const Real force = impulses[k] / time_step;
    feedback->m_appliedForceBodyA += bullet(row.jacobian_a.linear) * a.getLinearFactor() * force;
    feedback->m_appliedForceBodyB += bullet(row.jacobian_b.linear) * b.getLinearFactor() * force;
    feedback->m_appliedTorqueBodyA += bullet(row.jacobian_a.angular) * a.getAngularFactor() * force;
    feedback->m_appliedTorqueBodyB += bullet(row.jacobian_b.angular) * b.getAngularFactor() * force;
  }
  entry.applied = impulses.back();
  target.internalSetAppliedImpulse(entry.applied);
}

void Joints::forget() {
  now_.entries.clear();
  now_.rows.clear();
  now_.drifts.clear();
  now_.impulses.clear();
}

}  // namespace stiction::solver
