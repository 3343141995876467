#include "bullet/manifold.hpp"

#include <algorithm>
#include <new>

namespace stiction::solver {
namespace {

using Kind = Member::Kind;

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

bool is_sound(const StepContact<Real>& contact) {
  // Huge terms overflow the sum, and would overflow the sweeps as well.
  const btVector3 sum = bullet(contact.point) + bullet(contact.target) +
                        bullet(contact.tangents[0]) + bullet(contact.tangents[1]);
  const Real square = bullet(contact.normal).length2();
  const Real amounts = contact.mu + contact.restitution + contact.stiffness + contact.damping +
                       contact.erp + contact.tangent_compliance + square;
  return std::isfinite(sum.x() + sum.y() + sum.z() + contact.gap + amounts) && square > 0 &&
         std::min({contact.mu, contact.stiffness, contact.damping, contact.erp,
                   contact.tangent_compliance}) >= 0;
}

StepRow<Real> torsion_row(const btVector3& axis, Real friction) {
  return {.jacobian_a = {.angular = plain(axis)},
          .jacobian_b = {.angular = plain(-axis)},
          .lower = -friction,
          .upper = friction};
}

}  // namespace

Manifold::Manifold(btPersistentManifold& manifold, const Edge& edge, const BodyTable& table,
                   const Policy& policy)
    : manifold_(manifold),
      members_{edge.a, edge.b},
      table_(table),
      info_(policy.info),
      policy_(policy) {}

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
    edge.contacts.count = manifold_.getNumContacts();
    return {.live = (1U << edge.contacts.count) - 1};
  }
  for (int index = 0; index < manifold_.getNumContacts(); ++index) {
    const btManifoldPoint& point = manifold_.getContactPoint(index);
    if (point.getDistance() > manifold_.getContactProcessingThreshold()) continue;
    if (!yields && !can_yield(point)) continue;
    points.live |= 1U << index;
    ++edge.contacts.count;
    edge.rows.count += torsion_rows(point);
  }
  return points;
}

void Manifold::build(Points& points, const ConstraintSlice& slice, int stamp) const {
  const bool anisotropic = manifold_.getBody0()->hasAnisotropicFriction() ||
                           manifold_.getBody1()->hasAnisotropicFriction();
  // A manifold's companion id is the solver's to use, and is 0 in a new one.
  if (manifold_.m_companionIdA == 0) manifold_.m_companionIdA = stamp;
  const std::uint64_t id = id_of(&manifold_, manifold_.m_companionIdA);
  const Real rate = 1 / info_.m_timeStep;
  int next = 0;
  int next_row = 0;
  for (int index = 0; index < manifold_.getNumContacts(); ++index) {
    if ((points.live >> index & 1U) == 0) continue;
    btManifoldPoint& point = manifold_.getContactPoint(index);
    const Vector3<Real> warm{rate * point.m_appliedImpulse, rate * point.m_appliedImpulseLateral1,
                             rate * point.m_appliedImpulseLateral2};
    // An assignment would build it on the stack first, and then wait for those stores.
    StepContact<Real>& contact = *::new (&slice.contacts[next]) StepContact<Real>{
        .a = slice.a,
        .b = slice.b,
        .point = plain(position_of(point)),
        .normal = plain(point.m_normalWorldOnB),
        .gap = point.getDistance() + info_.m_linearSlop,
        .restitution = point.m_combinedRestitution > 0 ? point.m_combinedRestitution : 0,
        .id = id,
        .warm_start = taint(warm) == 0 ? warm : Vector3<Real>{}};
    add_softness(point, contact);
    add_friction(point, anisotropic, contact);
    if (!is_sound(contact)) points.faulty = true;

    if (slice.rows.empty()) {
      points.miscounted = points.miscounted || torsion_rows(point) > 0;
    } else {
      const int end = next_row + add_torsion(point, slice.rows.subspan(next_row));
      for (; next_row < end; ++next_row) {
        StepRow<Real>& row = slice.rows[next_row];
        row.a = slice.a;
        row.b = slice.b;
        row.scaled_by = slice.first_contact + next;
        row.id = id;
        if (!solver::is_sound(row)) points.faulty = true;
      }
    }
    ++next;
  }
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

// A point removes the share erp of its overlap in a step, less cfm times its force, so 1/cfm is a
// damper. In the default mode a hard point is corrected by moving its bodies, and otherwise only a
// deep one is, as by Bullet's split impulse.
inline void Manifold::add_softness(const btManifoldPoint& point, StepContact<Real>& contact) const {
  const bool has_cfm = has(point, BT_CONTACT_FLAG_HAS_CONTACT_CFM);
  const bool has_erp = has(point, BT_CONTACT_FLAG_HAS_CONTACT_ERP);
  if (!has_cfm && !has_erp && has(point, BT_CONTACT_FLAG_CONTACT_STIFFNESS_DAMPING)) {
    contact.stiffness = point.m_combinedContactStiffness1;
    contact.damping = point.m_combinedContactDamping1;
    if (contact.stiffness == 0) contact.damping = std::max(contact.damping, SIMD_EPSILON);
    contact.erp = 0;
    contact.baumgarte = true;
    return;
  }
  const Real cfm = has_cfm ? point.m_contactCFM : info_.m_globalCfm;
  contact.erp = has_erp ? point.m_contactERP : info_.m_erp2;
  contact.damping = cfm == 0 ? 0 : std::min(1 / cfm, Real{BT_LARGE_FLOAT});
  const bool hard = !policy_.is_fixed() && cfm == 0;
  const bool deep = contact.gap <= info_.m_splitImpulsePenetrationThreshold && contact.gap < 0;
  const bool split = info_.m_splitImpulse != 0 && (hard || !has_link());
  contact.baumgarte = !(deep ? split : hard);
}

// When Bullet renews a point it keeps the lateral impulses, but resets their axes to those of
// btPlaneSpace1. So those are the axes in which friction can be warm-started.
inline void Manifold::add_friction(btManifoldPoint& point, bool anisotropic,
                                   StepContact<Real>& contact) const {
  const btVector3& normal = point.m_normalWorldOnB;
  Axes axes{point.m_lateralFrictionDir1, point.m_lateralFrictionDir2};
  if (has(point, BT_CONTACT_FLAG_LATERAL_FRICTION_INITIALIZED) &&
      (info_.m_solverMode & SOLVER_ENABLE_FRICTION_DIRECTION_CACHING) != 0) {
    const bool both = (info_.m_solverMode & SOLVER_USE_2_FRICTION_DIRECTIONS) != 0;
    if (!both) axes[1] = normal.cross(axes[0]);
    contact.target[1] = point.m_contactMotion1;
    contact.target[2] = both ? point.m_contactMotion2 : 0;
    const auto row = row_along(axes[0], bullet(contact.point));
    contact.tangent_compliance = point.m_frictionCFM * info_.m_timeStep *
                                 (mobility_along(table_.state(members_[0]), row[0]) +
                                  mobility_along(table_.state(members_[1]), row[1]));
  } else {
    btPlaneSpace1(normal, axes[0], axes[1]);
    if (anisotropic) axes = stretch(axes, normal, btCollisionObject::CF_ANISOTROPIC_FRICTION);
  }
  if (info_.m_frictionCFM != 0 && has_link()) {
    contact.tangent_compliance = info_.m_frictionCFM;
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

// Rolling friction is a torque x = -μ λ ω/‖ω‖ that opposes the roll ω, where λ is the normal
// impulse. A row along ω carries it. Across ω it is linear, x = -(μ λ/‖ω‖) ω, which is a row with
// the compliance ‖ω‖/(μ λ). At rest, the first row lies along the roll that the slip would start.
int Manifold::add_torsion(const btManifoldPoint& point, std::span<StepRow<Real>> rows) const {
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
  if (rolls && known) rows[count].compliance = speed / torque * info_.m_timeStep;
  return count + 1;
}

}  // namespace stiction::solver
