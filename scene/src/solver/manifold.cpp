#include "solver/manifold.hpp"

#include <LinearMath/btTransformUtil.h>

#include <algorithm>
#include <limits>

namespace stiction::solver {
namespace {

using Kind = Member::Kind;

// Distances, as shares of the one at which Bullet drops a point: 17 mm between cubes of 1 m.
constexpr Real kNoise = 5e-4;
constexpr Real kRest = 1e-3;
constexpr Real kTouching = 0.02;
constexpr Real kSmall = 0.25;

constexpr Real kLeastMeanErpScale = 0.3;
// Below this angular speed, in rad/s, the direction of rolling is noise.
constexpr Real kSlowestRoll = 1e-3;

bool has(const btManifoldPoint& point, int flags) {
  return (point.m_contactPointFlags & flags) != 0;
}

int torsion_rows(const btManifoldPoint& point) {
  return (point.m_combinedSpinningFriction > 0 ? 1 : 0) +
         (point.m_combinedRollingFriction > 0 ? 2 : 0);
}

bool resists_turning(const btCollisionObject& object) {
  return object.getRollingFriction() > 0 || object.getSpinningFriction() > 0;
}

/// How a point gives way: it removes the share `erp` of its overlap in a step, less `cfm` times
/// its force.
struct Softness {
  Real cfm = 0;
  Real erp = 0;
  bool spring = false;
};

// An implicit step of a spring k and a damper c has cfm = 1/(hk + c) and erp = hk cfm.
Softness softness_of(const btManifoldPoint& point, const btContactSolverInfo& info) {
  Softness softness{info.m_globalCfm, info.m_erp2};
  if (has(point, BT_CONTACT_FLAG_HAS_CONTACT_CFM | BT_CONTACT_FLAG_HAS_CONTACT_ERP)) {
    if (has(point, BT_CONTACT_FLAG_HAS_CONTACT_CFM)) softness.cfm = point.m_contactCFM;
    if (has(point, BT_CONTACT_FLAG_HAS_CONTACT_ERP)) softness.erp = point.m_contactERP;
  } else if (has(point, BT_CONTACT_FLAG_CONTACT_STIFFNESS_DAMPING)) {
    const Real hk = info.m_timeStep * point.m_combinedContactStiffness1;
    const Real cfm = 1 / std::max(hk + point.m_combinedContactDamping1, SIMD_EPSILON);
    softness = {cfm, hk * cfm, true};
  }
  return softness;
}

bool is_sound(const Contact<Real>& contact) {
  // Huge terms overflow the sum, and would overflow the sweeps as well.
  const btVector3 sum = bullet(contact.point) + bullet(contact.target) +
                        bullet(contact.tangents[0]) + bullet(contact.tangents[1]);
  const Real square = bullet(contact.normal).length2();
  const Real amounts = contact.mu + contact.compliance + contact.tangent_compliance + square;
  return std::isfinite(sum.x() + sum.y() + sum.z() + amounts) && square > 0 &&
         std::min({contact.mu, contact.compliance, contact.tangent_compliance}) >= 0;
}

}  // namespace

Manifold::Manifold(btPersistentManifold& manifold, const Edge& edge, const BodyTable& table,
                   const Policy& policy, Real erp_scale)
    : manifold_(manifold),
      members_{edge.a, edge.b},
      table_(table),
      info_(policy.info),
      policy_(policy),
      erp_scale_(erp_scale),
      scale_(policy.is_fixed() ? 0 : manifold.getContactBreakingThreshold()) {}

Points Manifold::survey(Edge& edge, bool quick) const {
  Points points;
  const bool responds =
      manifold_.getBody0()->hasContactResponse() && manifold_.getBody1()->hasContactResponse();
  if (!responds || !(table_.moves(edge.a) || table_.moves(edge.b)) ||
      table_.is(edge.a, Kind::faulty) || table_.is(edge.b, Kind::faulty)) {
    return points;
  }
  const auto is_free = [this](int member) {
    return table_.is(member, Kind::rigid) && !table_[member].restricted;
  };
  const bool yields = is_free(edge.a) || is_free(edge.b);
  if (quick && yields && manifold_.getContactProcessingThreshold() >= BT_LARGE_FLOAT &&
      !resists_turning(*manifold_.getBody0()) && !resists_turning(*manifold_.getBody1())) {
    edge.contacts = manifold_.getNumContacts();
    return {.live = (1U << edge.contacts) - 1};
  }
  for (int index = 0; index < manifold_.getNumContacts(); ++index) {
    const btManifoldPoint& point = manifold_.getContactPoint(index);
    if (point.getDistance() > manifold_.getContactProcessingThreshold()) continue;
    if (!yields && !can_yield(point)) continue;
    points.live |= 1U << index;
    ++edge.contacts;
    edge.rows += torsion_rows(point);
  }
  return points;
}

void Manifold::build(Points& points, const ConstraintSlice& slice, Real warm_start_factor) const {
  const bool driven = table_.is(members_[0], Kind::driven) || table_.is(members_[1], Kind::driven);
  const bool anisotropic = manifold_.getBody0()->hasAnisotropicFriction() ||
                           manifold_.getBody1()->hasAnisotropicFriction();
  int next = 0;
  int next_row = 0;
  points.bearing = 0;
  const Rest rest = policy_.is_fixed() ? Rest{} : find_rest();
  const Real touching = kTouching * scale_;
  for (int index = 0; index < manifold_.getNumContacts(); ++index) {
    if ((points.live >> index & 1U) == 0) continue;
    btManifoldPoint& point = manifold_.getContactPoint(index);
    const btVector3 at = position_of(point);
    const NormalLaw law = normal_law(point, at, rest);
    Contact<Real>& contact = slice.contacts[next];
    contact = {.a = slice.a,
               .b = slice.b,
               .point = plain(at),
               .normal = plain(point.m_normalWorldOnB),
               .target = {law.target, 0, 0},
               .compliance = law.compliance};
    add_friction(point, anisotropic, contact);
    if (driven) subtract_driven_motion(contact);
    slice.pushes[next] = law.push;
    if (point.m_appliedImpulse > 0 || point.getDistance() <= touching) points.bearing |= 1U << next;
    if (!is_sound(contact)) points.faulty = true;

    Vector3<Real> warm{warm_start_factor * point.m_appliedImpulse,
                       warm_start_factor * point.m_appliedImpulseLateral1,
                       warm_start_factor * point.m_appliedImpulseLateral2};
    if (!std::isfinite(warm[0] + warm[1] + warm[2])) warm = {};
    std::copy(warm.begin(), warm.end(), &slice.contact_impulses[3 * next]);

    if (slice.rows.empty()) {
      points.miscounted = points.miscounted || torsion_rows(point) > 0;
    } else {
      const int end = next_row + add_torsion(point, slice.rows.subspan(next_row));
      for (; next_row < end; ++next_row) {
        BoundedRow<Real>& row = slice.rows[next_row];
        row.a = slice.a;
        row.b = slice.b;
        row.scaled_by = slice.first_contact + next;
        slice.row_impulses[next_row] = 0;
      }
    }
    ++next;
  }
}

Real Manifold::parting(const ConstraintSlice& slice) const {
  btVector3 middle(0, 0, 0);
  for (const Contact<Real>& contact : slice.contacts) middle += bullet(contact.point);
  middle /= static_cast<Real>(slice.contacts.size());
  return bullet(slice.contacts[0].normal).dot(velocity_before_forces(middle)) * info_.m_timeStep /
         scale_;
}

void Manifold::write_back(const Points& points, std::span<const Real> impulses) const {
  std::size_t next = 0;
  for (int index = 0; index < manifold_.getNumContacts(); ++index) {
    btManifoldPoint& point = manifold_.getContactPoint(index);
    const bool live = (points.live >> index & 1U) != 0;
    point.m_appliedImpulse = live ? impulses[next++] : 0;
    point.m_appliedImpulseLateral1 = live ? impulses[next++] : 0;
    point.m_appliedImpulseLateral2 = live ? impulses[next++] : 0;
  }
}

bool Manifold::has_link() const {
  return table_.is(members_[0], Kind::link) || table_.is(members_[1], Kind::link);
}

bool Manifold::can_yield(const btManifoldPoint& point) const {
  return !table_.is_locked(members_, row_along(point.m_normalWorldOnB, position_of(point)));
}

// Bullet gives a point on each body. One point for both conserves angular momentum. A point that
// foresees a fast body's impact is far from its twin, and only the one on A is of use.
inline btVector3 Manifold::position_of(const btManifoldPoint& point) const {
  if (!table_.moves(members_[0])) return point.m_positionWorldOnB;
  const bool foreseen = point.m_lifeTime == 0 && point.m_localPointA.isZero();
  if (!table_.moves(members_[1]) || foreseen) return point.m_positionWorldOnA;
  return (point.m_positionWorldOnA + point.m_positionWorldOnB) / 2;
}

std::array<Twist<Real>, 2> Manifold::row_along(const btVector3& axis, const btVector3& at) const {
  const auto part = [&](int side, const btVector3& force) {
    const btVector3 arm = at - bullet(table_.state(members_[side]).centre);
    return Twist<Real>{plain(force), plain(arm.cross(force))};
  };
  return {part(0, axis), part(1, -axis)};
}

btVector3 Manifold::relative_velocity(const btVector3& at) const {
  const RigidBody<Real>& a = table_.state(members_[0]);
  const RigidBody<Real>& b = table_.state(members_[1]);
  return velocity_at(a.velocity, a.centre, at) - velocity_at(b.velocity, b.centre, at);
}

// A multibody's velocity has already taken this step's forces. The one before survives in the
// transform that Bullet predicted for each link.
btVector3 Manifold::velocity_before_forces(const btVector3& at) const {
  const auto velocity = [&](int member) {
    const RigidBody<Real>& state = table_.state(member);
    Twist<Real> twist = state.velocity;
    if (table_.is(member, Kind::rigid)) {
      const btRigidBody& body = *btRigidBody::upcast(table_[member].object);
      twist = {plain(body.getLinearVelocity()), plain(body.getAngularVelocity())};
    } else if (table_.is(member, Kind::link)) {
      const auto& link = *btMultiBodyLinkCollider::upcast(table_[member].object);
      btVector3 linear;
      btVector3 angular;
      btTransformUtil::calculateVelocity(pose_of(link), link.getInterpolationWorldTransform(),
                                         info_.m_timeStep, linear, angular);
      twist = {plain(linear), plain(angular)};
    }
    return velocity_at(twist, state.centre, at);
  };
  return velocity(members_[0]) - velocity(members_[1]);
}

// Each body scales the axes along its own. What then points out of the plane would not be friction.
Manifold::Axes Manifold::stretch(Axes axes, const btVector3& normal, int mode) const {
  for (const btCollisionObject* object : {manifold_.getBody0(), manifold_.getBody1()}) {
    if (!object->hasAnisotropicFriction(mode)) continue;
    const btMatrix3x3& basis = object->getWorldTransform().getBasis();
    for (btVector3& axis : axes) {
      axis = basis * ((axis * basis) * object->getAnisotropicFriction());
      axis -= normal * normal.dot(axis);
    }
  }
  return axes;
}

bool Manifold::rests(const btManifoldPoint& point) const {
  const Real d = point.getDistance() + info_.m_linearSlop;
  const bool renewed = erp_scale_ < 1 && point.m_lifeTime <= 1 && d < kTouching * scale_;
  return d <= 0 || renewed || (point.m_appliedImpulse > 0 && d < kSmall * scale_);
}

// Resting points aim for a slight overlap, since Bullet finds no new points between boxes that
// rounding has parted, and a sliding box would drop.
Real Manifold::excess(const btManifoldPoint& point) const {
  return point.getDistance() + info_.m_linearSlop + kRest * scale_;
}

// The excess is a mean and a tilt about it. Part of each is noise. More may be the error of
// unfinished solves, and counts only by the scale of the ERP: above all the tilt, since
// Gauss-Seidel is far slower to stop a stack from bending than from sinking.
Manifold::Rest Manifold::find_rest() const {
  Rest rest;
  Real count = 0;
  Real least = SIMD_INFINITY;
  Real most = -SIMD_INFINITY;
  for (int index = 0; index < manifold_.getNumContacts(); ++index) {
    const btManifoldPoint& point = manifold_.getContactPoint(index);
    if (!rests(point)) continue;
    ++count;
    rest.mean += excess(point);
    least = std::min(least, excess(point));
    most = std::max(most, excess(point));
  }
  if (count == 0) return rest;
  const auto share = [this](Real size, Real erp_scale) -> Real {
    const Real small = std::min(size, kSmall * scale_);
    return size > kNoise * scale_ ? (erp_scale * (small - kNoise * scale_) + size - small) / size
                                  : 0;
  };
  rest.mean /= count;
  rest.mean_share = share(std::abs(rest.mean), std::max(erp_scale_, kLeastMeanErpScale));
  rest.tilt_share = share((most - least) / 2, erp_scale_);
  return rest;
}

// A gap d may close within the step, and an overlap shrinks by the share erp. As a velocity, that
// share would stay in the bodies and add up through a stack, so it is left to a push wherever the
// contact is no spring. A bounce that removes the overlap needs no help.
inline Manifold::NormalLaw Manifold::normal_law(const btManifoldPoint& point, const btVector3& at,
                                                const Rest& rest) const {
  const Real rate = 1 / info_.m_timeStep;
  const Real d = point.getDistance() + info_.m_linearSlop;
  const Softness softness = softness_of(point, info_);
  const Real compliance = softness.cfm * rate;
  const bool hard = !policy_.is_fixed() && softness.cfm == 0;
  Real target = -d * rate * (d > 0 ? 1 : softness.erp);
  if (hard && rests(point)) {
    target = -(rest.mean_share * rest.mean + rest.tilt_share * (excess(point) - rest.mean)) *
             softness.erp * rate;
  }
  const Real bounce = point.m_combinedRestitution > 0 ? bounce_speed(point, at) : 0;
  const bool deep = d <= info_.m_splitImpulsePenetrationThreshold && d < 0;
  const bool split = info_.m_splitImpulse != 0 && !softness.spring && (hard || !has_link());
  if (target > 0 && (deep ? split : hard)) {
    const Real leaving = std::max(bounce, point.m_normalWorldOnB.dot(relative_velocity(at)));
    return {bounce, compliance, {target - leaving, deep}};
  }
  return {bounce > 0 ? std::max(target, bounce) : target, compliance};
}

// The bounce belongs at the surface, but the step finds the bodies at a distance d from it. With
// the normal acceleration a, Bullet's integrator conserves u² - 2ad, where u = v + ah/2. So
//
//   u'² - 2ad = e² (u² - 2ad),   v' = u' + ah/2
//
// and heights above the surface shrink by e² exactly. Without forces, v' = -e v.
Real Manifold::bounce_speed(const btManifoldPoint& point, const btVector3& at) const {
  const Real h = info_.m_timeStep;
  const Real before = point.m_normalWorldOnB.dot(velocity_before_forces(at));
  const Real after = point.m_normalWorldOnB.dot(relative_velocity(at));
  // Overlap beyond the last step's travel is older than this impact.
  const Real d = std::max(point.getDistance() + info_.m_linearSlop, before * h);
  const bool hits = d <= 0 || d + after * h <= 0;
  if (before >= 0 || -before < info_.m_restitutionVelocityThreshold || !hits) return 0;
  const Real u = (before + after) / 2;
  const Real work = 2 * (after - before) / h * d;
  const Real e = point.m_combinedRestitution;
  const Real square = e * e * std::max<Real>(u * u - work, 0) + work;
  return std::max<Real>(std::sqrt(std::max<Real>(square, 0)) + (after - before) / 2, 0);
}

// When Bullet renews a point it keeps the lateral impulses, but resets their axes to those of
// btPlaneSpace1. So those are the axes in which friction can be warm-started.
inline void Manifold::add_friction(btManifoldPoint& point, bool anisotropic,
                                   Contact<Real>& contact) const {
  const btVector3& normal = point.m_normalWorldOnB;
  Axes axes{point.m_lateralFrictionDir1, point.m_lateralFrictionDir2};
  if (has(point, BT_CONTACT_FLAG_LATERAL_FRICTION_INITIALIZED) &&
      (info_.m_solverMode & SOLVER_ENABLE_FRICTION_DIRECTION_CACHING) != 0) {
    const bool both = (info_.m_solverMode & SOLVER_USE_2_FRICTION_DIRECTIONS) != 0;
    if (!both) axes[1] = normal.cross(axes[0]);
    contact.target[1] = point.m_contactMotion1;
    contact.target[2] = both ? point.m_contactMotion2 : 0;
    const auto row = row_along(axes[0], bullet(contact.point));
    contact.tangent_compliance =
        point.m_frictionCFM * (mobility_along(table_.state(members_[0]), row[0]) +
                               mobility_along(table_.state(members_[1]), row[1]));
  } else {
    btPlaneSpace1(normal, axes[0], axes[1]);
    if (anisotropic) axes = stretch(axes, normal, btCollisionObject::CF_ANISOTROPIC_FRICTION);
  }
  if (info_.m_frictionCFM != 0 && has_link()) {
    contact.tangent_compliance = info_.m_frictionCFM / info_.m_timeStep;
  }
  if (has(point, BT_CONTACT_FLAG_FRICTION_ANCHOR)) {
    const btVector3 drift = point.m_positionWorldOnA - point.m_positionWorldOnB;
    for (int t = 0; t < 2; ++t) {
      contact.target[t + 1] -= drift.dot(axes[t]) * info_.m_frictionERP / info_.m_timeStep;
    }
  }
  point.m_lateralFrictionDir1 = axes[0];
  point.m_lateralFrictionDir2 = axes[1];
  contact.tangents = {plain(axes[0]), plain(axes[1])};
  contact.mu = axes[0].isZero() && axes[1].isZero() ? 0 : point.m_combinedFriction;
}

// A driven body is the ground with another target, so islands need not share it.
void Manifold::subtract_driven_motion(Contact<Real>& contact) const {
  const int side = table_.is(members_[0], Kind::driven) ? 0 : 1;
  const RigidBody<Real>& driven = table_.state(members_[side]);
  const btVector3 velocity = velocity_at(driven.velocity, driven.centre, bullet(contact.point)) *
                             (side == 0 ? Real{1} : Real{-1});
  contact.target[0] -= velocity.dot(bullet(contact.normal));
  for (int t = 0; t < 2; ++t) contact.target[t + 1] -= velocity.dot(bullet(contact.tangents[t]));
}

BoundedRow<Real> Manifold::torsion_row(const btVector3& axis, Real friction) const {
  BoundedRow<Real> row{.jacobian_a = {.angular = plain(axis)},
                       .jacobian_b = {.angular = plain(-axis)},
                       .lower = -friction,
                       .upper = friction};
  if (table_.is(members_[0], Kind::driven)) {
    row.target -= dot(row.jacobian_a, table_.state(members_[0]).velocity);
  }
  if (table_.is(members_[1], Kind::driven)) {
    row.target -= dot(row.jacobian_b, table_.state(members_[1]).velocity);
  }
  return row;
}

// Rolling friction is a torque x = -μ λ ω/‖ω‖ that opposes the roll ω, where λ is the normal
// impulse. A row along ω carries it. Across ω it is linear, x = -(μ λ/‖ω‖) ω, which is a row with
// the compliance ‖ω‖/(μ λ). At rest, the first row lies along the roll that the slip would start.
int Manifold::add_torsion(const btManifoldPoint& point, std::span<BoundedRow<Real>> rows) const {
  const btVector3& normal = point.m_normalWorldOnB;
  int count = 0;
  if (point.m_combinedSpinningFriction > 0) {
    rows[count++] = torsion_row(normal, point.m_combinedSpinningFriction);
  }
  const Real mu = point.m_combinedRollingFriction;
  if (!(mu > 0)) return count;

  Axes axes;
  btPlaneSpace1(normal, axes[0], axes[1]);
  axes = stretch(axes, normal, btCollisionObject::CF_ANISOTROPIC_ROLLING_FRICTION);
  const auto in_plane = [&axes](const btVector3& v) {
    return btVector3(v.dot(axes[0]), v.dot(axes[1]), 0);
  };
  btVector3 roll = in_plane(bullet(table_.state(members_[0]).velocity.angular) -
                            bullet(table_.state(members_[1]).velocity.angular));
  const Real speed = roll.length();
  const bool rolls = speed >= kSlowestRoll;
  if (!rolls) roll = in_plane(normal.cross(relative_velocity(position_of(point))));
  roll.safeNormalize();

  const Real torque = mu * point.m_appliedImpulse;
  const bool known = torque > speed * SIMD_EPSILON * SIMD_EPSILON;
  rows[count++] = torsion_row(axes[0] * roll.x() + axes[1] * roll.y(), mu);
  rows[count] = torsion_row(axes[1] * roll.x() - axes[0] * roll.y(), known || !rolls ? mu : 0);
  if (rolls && known) rows[count].compliance = speed / torque;
  return count + 1;
}

}  // namespace stiction::solver
