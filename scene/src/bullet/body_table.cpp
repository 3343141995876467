#include "bullet/body_table.hpp"

#include <BulletCollision/CollisionShapes/btCollisionShape.h>
#include <LinearMath/btTransformUtil.h>

#include <algorithm>

#include "math/bodies/faults.hpp"
#include "step/parallel.hpp"

namespace stiction::solver {
namespace {

using Kind = Member::Kind;

// The square of 1e-3: a row that is this close to a locked axis counts as on it.
constexpr Real kLeastFreedom = 1e-6;

btVector3 gyroscopic_change(const btRigidBody& body, const btContactSolverInfo& info) {
  btVector3 change(0, 0, 0);
  const btVector3& inverse = body.getInvInertiaDiagLocal();
  const bool isotropic = inverse.x() == inverse.y() && inverse.y() == inverse.z();
  if (isotropic || body.getAngularVelocity().isZero()) return change;
  if ((body.getFlags() & BT_ENABLE_GYROSCOPIC_FORCE_EXPLICIT) != 0) {
    const btVector3 torque = body.computeGyroscopicForceExplicit(info.m_maxGyroscopicForce);
    change -= body.getInvInertiaTensorWorld() * torque * info.m_timeStep;
  }
  if ((body.getFlags() & BT_ENABLE_GYROSCOPIC_FORCE_IMPLICIT_WORLD) != 0) {
    change += body.computeGyroscopicImpulseImplicit_World(info.m_timeStep);
  }
  if ((body.getFlags() & BT_ENABLE_GYROSCOPIC_FORCE_IMPLICIT_BODY) != 0) {
    change += body.computeGyroscopicImpulseImplicit_Body(info.m_timeStep);
  }
  return change;
}

// With the angular factors F, the inverse inertia is √F I⁻¹ √F, which stays symmetric. Bullet has
// already scaled the force and the torque by the factors.
RigidBody<Real> moving_state(const btRigidBody& body, const btContactSolverInfo& info) {
  const Real h = info.m_timeStep;
  const btMatrix3x3& inverse = body.getInvInertiaTensorWorld();
  const btVector3& factor = body.getAngularFactor();
  const btVector3 root(std::sqrt(factor.x()), std::sqrt(factor.y()), std::sqrt(factor.z()));
  const auto entry = [&](int i, int j) { return root[i] * inverse[i][j] * root[j]; };
  btVector3 turn = inverse * body.getTotalTorque() * h + gyroscopic_change(body, info);
  for (int axis = 0; axis < 3; ++axis) {
    if (factor[axis] == 0) turn[axis] *= 0;
  }
  return {
      .inverse_mass = plain(body.getLinearFactor() * body.getInvMass()),
      .inverse_inertia = {entry(0, 0), entry(1, 1), entry(2, 2), entry(0, 1), entry(0, 2),
                          entry(1, 2)},
      .centre = plain(body.getCenterOfMassPosition()),
      .velocity = {plain(body.getLinearVelocity() + body.getTotalForce() * (body.getInvMass() * h)),
                   plain(body.getAngularVelocity() + turn)}};
}

RigidBody<Real> driven_state(const btRigidBody& body) {
  return {.centre = plain(body.getCenterOfMassPosition()),
          .velocity = {plain(body.getLinearVelocity()), plain(body.getAngularVelocity())}};
}

/// Null for a sound state.
const char* flaw_of(const RigidBody<Real>& state) {
  if (taint(state.centre) != 0) return " has a position that is not finite";
  const auto& [x, y, z] = state.inverse_mass;
  const std::array<Real, 6>& angular = state.inverse_inertia;
  if (taint(state.inverse_mass) + taint(angular) != 0 || std::min({x, y, z}) < 0 ||
      !kernels::math::is_semidefinite(kernels::math::as<double>(angular))) {
    return " has a mass, inertia, axis factor or orientation that is negative or not finite";
  }
  return taint(state.velocity) != 0 ? " has a velocity or force that is not finite" : nullptr;
}

StepFault fault_of(const Member& member, const RigidBody<Real>& state) {
  return {member.object, name_of(*member.object) + flaw_of(state)};
}

}  // namespace

std::string name_of(const btCollisionObject& object) {
  const int index = object.getWorldArrayIndex();
  return index >= 0 ? "body " + std::to_string(index) : "a body outside the world";
}

Real free_mobility_along(const btRigidBody& body, const Twist<Real>& row) {
  const btVector3 angular = bullet(row.angular);
  return body.getInvMass() * bullet(row.linear).length2() +
         angular.dot(body.getInvInertiaTensorWorld() * angular);
}

void BodyTable::gather(std::span<btCollisionObject* const> objects, const btContactSolverInfo& info,
                       int threads, Faults& faults) {
  columns_.clear();
  members_.resize(objects.size());
  states_.resize(objects.size());
  step::for_each_index(
      size(), threads,
      [&](int index) {
        btCollisionObject* object = objects[index];
        // Without islands, Bullet passes every object. Those that no impulse moves keep an empty
        // entry.
        members_[index] = {.leader = index, .kind = Kind::driven};
        if (!can_move(*object) || is_shared(*object)) return;
        members_[index].object = object;
        object->setCompanionId(index);
        read(index, info);
      },
      step::kBodiesPerThread);
  for (int index = 0; index < size(); ++index) {
    if (is(index, Kind::faulty)) faults.push_back(fault_of(members_[index], states_[index]));
  }
}

int BodyTable::enlist(const btCollisionObject& object, const btContactSolverInfo& info,
                      Faults& faults) {
  if (const int found = find(object); found != kUnlisted) return found;
  // A manifold shows its bodies as constant, but they are the solver's to move.
  const int index = add({.object = const_cast<btCollisionObject*>(&object), .leader = size()}, {});
  read(index, info);
  if (is(index, Kind::faulty)) faults.push_back(fault_of(members_[index], states_[index]));
  return index;
}

int BodyTable::add(const Member& member, const RigidBody<Real>& state) {
  states_.push_back(state);
  members_.push_back(member);
  if (member.object != nullptr && is_shared(*member.object)) {
    shared_.emplace(member.object, size() - 1);
  } else if (member.object != nullptr) {
    member.object->setCompanionId(size() - 1);
  }
  return size() - 1;
}

std::span<LinkColumn<Real>> BodyTable::add_columns(int count, Member& link) {
  link.columns = {static_cast<int>(columns_.size()), count};
  columns_.resize(columns_.size() + count);
  return part(columns_, link.columns);
}

void BodyTable::drop_columns(Member& link) {
  columns_.resize(link.columns.first);
  link.columns = {};
  link.kind = Kind::driven;
}

bool BodyTable::unite(int first) {
  Real sum = 0;
  int leader = size();
  for (int index = first; index < size(); ++index) {
    if (moves(index)) leader = std::min(leader, index);
    members_[index].leader = leader;
    sum += taint(states_[index].centre) + taint(states_[index].velocity);
    for (const LinkColumn<Real>& column : columns(index)) {
      sum += taint(column.jacobian) + taint(column.response);
    }
  }
  for (int index = first; index < size() && sum != 0; ++index) members_[index].kind = Kind::faulty;
  return sum == 0;
}

// A multibody's velocity has already taken this step's forces. The one before survives in the
// transform that Bullet predicted for each link.
StepBody<Real> BodyTable::step_body(int member, Real time_step) const {
  const Member& own = members_[member];
  if (own.kind == Kind::faulty || (own.kind == Kind::driven && own.object == nullptr)) return {};
  const auto& [inverse_mass, inverse_inertia, centre, velocity] = states_[member];
  StepBody<Real> body{inverse_mass, inverse_inertia, centre, velocity, {}, 0, !own.awake};
  if (own.kind == Kind::driven || own.object == nullptr) return body;
  btVector3 linear;
  btVector3 angular;
  if (const btRigidBody* rigid = btRigidBody::upcast(own.object)) {
    linear = rigid->getLinearVelocity();
    angular = rigid->getAngularVelocity();
  } else {
    const auto& link = *btMultiBodyLinkCollider::upcast(own.object);
    btTransformUtil::calculateVelocity(pose_of(link), link.getInterpolationWorldTransform(),
                                       time_step, linear, angular);
  }
  const Twist<Real> acceleration{plain((bullet(velocity.linear) - linear) / time_step),
                                 plain((bullet(velocity.angular) - angular) / time_step)};
  if (taint(acceleration) == 0) {
    body.velocity = {plain(linear), plain(angular)};
    body.acceleration = acceleration;
  }
  const btCollisionShape* shape = own.object->getCollisionShape();
  if ((own.kind == Kind::link || own.restricted) && shape != nullptr) {
    const Real reach = shape->getAngularMotionDisc();
    body.size = reach > 0 && reach < BT_LARGE_FLOAT ? reach : 0;
  }
  return body;
}

void BodyTable::list_bodies(Real time_step, int threads, std::vector<StepBody<Real>>& bodies) {
  places_.resize(size());
  articulations_.clear();
  freedoms_ = 0;
  int next = 0;
  for (int member = 0; member < size(); ++member) {
    if (!is(member, Kind::link)) places_[member] = next++;
  }
  for (int member = 0; next < size(); ++member) {
    if (!is(member, Kind::link)) continue;
    if (const Slice own = members_[member].columns; members_[member].leader == member) {
      articulations_.push_back({{next, 0}, {freedoms_, own.count}, own.first});
      freedoms_ += own.count;
    }
    ++articulations_.back().links.count;
    places_[member] = next++;
  }
  bodies.resize(size());
  step::for_each_index(
      size(), threads, [&](int member) { bodies[places_[member]] = step_body(member, time_step); },
      step::kBodiesPerThread);
}

void BodyTable::dismiss(int threads) {
  step::for_each_index(
      size(), threads,
      [this](int index) {
        btCollisionObject* object = members_[index].object;
        if (object != nullptr && !is_shared(*object)) object->setCompanionId(-1);
      },
      step::kBodiesPerThread);
  shared_.clear();
  members_.clear();
}

bool BodyTable::is_locked(const std::array<int, 2>& members,
                          const std::array<Twist<Real>, 2>& row) const {
  Real left = 0;
  Real whole = 0;
  for (int side = 0; side < 2; ++side) {
    if (!is(members[side], Kind::rigid)) continue;
    left += mobility_along(states_[members[side]], row[side]);
    whole += free_mobility_along(*btRigidBody::upcast(members_[members[side]].object), row[side]);
  }
  return left <= kLeastFreedom * whole && link_mobility(members, row) <= SIMD_EPSILON;
}

// J G M⁻¹ Gᵀ Jᵀ, which has cross terms if both links are of one multibody.
Real BodyTable::link_mobility(const std::array<int, 2>& members,
                              const std::array<Twist<Real>, 2>& row) const {
  Real sum = 0;
  for (int p = 0; p < 2; ++p) {
    for (int q = 0; q < 2; ++q) {
      if (!is(members[p], Kind::link) || !is(members[q], Kind::link)) continue;
      const Member& pushed = members_[members[p]];
      const Member& moved = members_[members[q]];
      for (int j = 0; j < pushed.columns.count && pushed.leader == moved.leader; ++j) {
        sum += dot(row[p], columns_[pushed.columns.first + j].response) *
               dot(row[q], columns_[moved.columns.first + j].jacobian);
      }
    }
  }
  return sum;
}

void BodyTable::read(int index, const btContactSolverInfo& info) {
  Member& member = members_[index];
  const btRigidBody& body = *btRigidBody::upcast(member.object);
  const btVector3 ones(1, 1, 1);
  const bool driven = body.isStaticOrKinematicObject();
  states_[index] = driven ? driven_state(body) : moving_state(body, info);
  member.kind = driven ? Kind::driven : Kind::rigid;
  if (flaw_of(states_[index]) != nullptr) member.kind = Kind::faulty;
  member.awake = body.isActive();
  member.restricted =
      !(body.getLinearFactor() - ones).isZero() || !(body.getAngularFactor() - ones).isZero();
}

}  // namespace stiction::solver
