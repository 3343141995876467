// Bullet's joints give a limit its row only once it is passed, even on an axis that is locked. A
// scene that has not been stepped is exactly at such limits, so their rows are added here.

#include "stability/joint_rows.hpp"

#include <cstdint>

#include "bullet/dropped_arm.hpp"

namespace stiction::statics {
namespace {

constexpr int kAxes = 6;

enum class Stop : std::uint8_t { none, lower, upper };

/// The limit that a coordinate has reached without passing it.
Stop stop_reached(btScalar place, btScalar lower, btScalar upper) {
  if (!(place >= lower && place <= upper)) return Stop::none;
  if (place < lower + kAtLimit) return Stop::lower;
  return place > upper - kAtLimit ? Stop::upper : Stop::none;
}

/// `row` pushes the coordinate up.
void add_stop(JointRow row, btScalar place, btScalar lower, btScalar upper,
              std::vector<JointRow>& rows) {
  const Stop stop = stop_reached(place, lower, upper);
  if (stop == Stop::none) return;
  if (lower < upper) (stop == Stop::lower ? row.lower : row.upper) = 0;
  rows.push_back(row);
}

void add_stops(btHingeConstraint& hinge, std::vector<JointRow>& rows) {
  const btVector3 along = hinge.getRigidBodyA().getWorldTransform().getBasis() *
                          hinge.getAFrame().getBasis().getColumn(2);
  const btVector3 axis = hinge.getUseReferenceFrameA() ? -along : along;
  // Each limit is wrapped into ±π on its own, and a locked hinge denies having any.
  const btScalar lower = hinge.getLowerLimit();
  const btScalar range = btNormalizeAngle(hinge.getUpperLimit() - lower - SIMD_PI) + SIMD_PI;
  const bool locked = hinge.getUpperLimit() == lower && !hinge.hasLimit();
  if (!locked && !hinge.hasLimit()) return;
  const btScalar middle = locked ? 0 : range / 2;
  const btScalar place = btNormalizeAngle(hinge.getHingeAngle() - lower - middle);
  const bool whole_turn = !locked && (range < kAtLimit || range > SIMD_2_PI - kAtLimit);
  if (!whole_turn) add_stop({.torque_a = axis, .torque_b = -axis}, place, -middle, middle, rows);
}

void add_stops(btSliderConstraint& slider, std::vector<JointRow>& rows) {
  const btVector3 axis = slider.getCalculatedTransformA().getBasis().getColumn(0);
  add_stop({.torque_a = -axis, .torque_b = axis}, slider.getAngularPos(), slider.getLowerAngLimit(),
           slider.getUpperAngLimit(), rows);

  const btVector3 push = slider.getUseLinearReferenceFrameA() ? axis : -axis;
  const btVector3& pivot = slider.getCalculatedTransformB().getOrigin();
  const auto torque_on = [&](const btRigidBody& body) {
    return (pivot - body.getCenterOfMassPosition()).cross(push);
  };
  add_stop({-push, -torque_on(slider.getRigidBodyA()), push, torque_on(slider.getRigidBodyB())},
           slider.getLinearPos(), slider.getLowerLinLimit(), slider.getUpperLinLimit(), rows);
}

void add_angular_stops(btGeneric6DofConstraint& joint, std::vector<JointRow>& rows) {
  for (int k = 0; k < 3; ++k) {
    const btRotationalLimitMotor& limit = *joint.getRotationalLimitMotor(k);
    if (limit.m_hiLimit - limit.m_loLimit >= SIMD_2_PI - kAtLimit) continue;
    add_stop({.torque_a = joint.getAxis(k), .torque_b = -joint.getAxis(k)}, limit.m_currentPosition,
             limit.m_loLimit, limit.m_hiLimit, rows);
  }
}

/// The joint makes these rows itself, from the states that getInfo1 has just set.
void engage_linear_stops(btGeneric6DofConstraint& joint) {
  constexpr int kBelow = 2;
  constexpr int kAbove = 1;
  btTranslationalLimitMotor& limits = *joint.getTranslationalLimitMotor();
  for (int k = 0; k < 3; ++k) {
    const Stop stop =
        stop_reached(limits.m_currentLinearDiff[k], limits.m_lowerLimit[k], limits.m_upperLimit[k]);
    if (stop != Stop::none) limits.m_currentLimit[k] = stop == Stop::lower ? kBelow : kAbove;
  }
}

/// Some joints give a row to a limit that is still far off, with a target that lets it approach.
bool is_slack(const JointRow& row, const btContactSolverInfo& info) {
  const btScalar near = kAtLimit * info.m_erp / info.m_timeStep;
  return (row.lower == 0 && row.target < -near) || (row.upper == 0 && row.target > near);
}

}  // namespace

std::vector<JointRow> rows_of(btTypedConstraint& joint, const btContactSolverInfo& info) {
  btTypedConstraint::btConstraintInfo1 size{};
  joint.getInfo1(&size);
  auto* const six_dof = dynamic_cast<btGeneric6DofConstraint*>(&joint);
  if (six_dof != nullptr) {
    engage_linear_stops(*six_dof);
    size.m_numConstraintRows = kAxes;
  }
  if (size.m_numConstraintRows <= 0) return {};

  std::vector<JointRow> rows(size.m_numConstraintRows);
  JointRow& first = rows.front();
  btTypedConstraint::btConstraintInfo2 request{1 / info.m_timeStep,
                                               info.m_erp,
                                               first.force_a,
                                               first.torque_a,
                                               first.force_b,
                                               first.torque_b,
                                               sizeof(JointRow) / sizeof(btScalar),
                                               &first.target,
                                               &first.softness,
                                               &first.lower,
                                               &first.upper,
                                               info.m_numIterations,
                                               info.m_damping};
  joint.getInfo2(&request);
  std::erase_if(rows, [&](const JointRow& row) {
    const bool unused = row.force_a.isZero() && row.torque_a.isZero() && row.force_b.isZero() &&
                        row.torque_b.isZero();
    return unused || is_slack(row, info);
  });

  const solver::DroppedArm arm(joint);
  for (JointRow& row : rows) arm.restore(row.force_a, row.torque_a, row.force_b, row.torque_b);

  if (auto* hinge = dynamic_cast<btHingeConstraint*>(&joint)) add_stops(*hinge, rows);
  if (auto* slider = dynamic_cast<btSliderConstraint*>(&joint)) add_stops(*slider, rows);
  if (six_dof != nullptr) add_angular_stops(*six_dof, rows);
  return rows;
}

}  // namespace stiction::statics
