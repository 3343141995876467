#include "bullet/multibodies.hpp"

#include <BulletCollision/NarrowPhaseCollision/btPersistentManifold.h>
#include <BulletDynamics/Featherstone/btMultiBodyLinkCollider.h>

#include <algorithm>
#include <numeric>
#include <tuple>

namespace stiction::solver {
namespace {

using Kind = Member::Kind;

constexpr int kBaseFreedoms = 6;
constexpr int kTwistSize = 6;
// Bullet makes a limit's row only once it is exceeded, so a joint that rested exactly on its limit
// would chatter. In metres or radians.
constexpr Real kLimitOverlap = 2e-5;

Real& component(Twist<Real>& twist, int k) {
  return k < 3 ? twist.linear[k] : twist.angular[k - 3];
}

btMultiBodyLinkCollider* as_link(const btCollisionObject* object) {
  // A manifold shows its bodies as constant, but they are the solver's to move.
  return btMultiBodyLinkCollider::upcast(const_cast<btCollisionObject*>(object));
}

/// Bullet's vectors of joint velocities begin with the base's, even if that cannot be moved.
int vector_size(const btMultiBody& body) { return kBaseFreedoms + body.getNumDofs(); }
int first_freedom(const btMultiBody& body) {
  return body.isBaseStaticOrKinematic() ? kBaseFreedoms : 0;
}

Real speed_along(const btMultiBody& body, const Real* jacobian) {
  return std::inner_product(jacobian, jacobian + vector_size(body), body.getVelocityVector(),
                            Real{0});
}

bool is_zero(std::span<const Real> values) {
  return std::all_of(values.begin(), values.end(), [](Real value) { return value == 0; });
}

/// Its first collision object that passes the test, or null.
template <class Test>
const btCollisionObject* find_collider(const btMultiBody& body, const Test& test) {
  for (int link = -1; link < body.getNumLinks(); ++link) {
    const btCollisionObject* collider =
        link < 0 ? body.getBaseCollider() : body.getLink(link).m_collider;
    if (collider != nullptr && test(*collider)) return collider;
  }
  return nullptr;
}

/// Adds to the k-th rows of G and of (M⁻¹Gᵀ)ᵀ.
void add_direction(std::span<LinkColumn<Real>> columns, int k, const btMultiBody& body,
                   const Real* jacobian, const Real* response) {
  for (std::size_t j = 0; j < columns.size(); ++j) {
    component(columns[j].jacobian, k) += jacobian[first_freedom(body) + j];
    component(columns[j].response, k) += response[first_freedom(body) + j];
  }
}

void add_constraint_force(btMultiBody& body, int link, const Wrench& impulse, Real time_step) {
  if (link < 0) {
    body.addBaseConstraintForce(impulse.force / time_step);
    body.addBaseConstraintTorque(impulse.torque / time_step);
  } else {
    body.addLinkConstraintForce(link, impulse.force / time_step);
    body.addLinkConstraintTorque(link, impulse.torque / time_step);
  }
}

/// One of the two sides of Bullet's row.
struct Side {
  btMultiBody* body;
  int link;
  int vectors;  ///< Where its Jacobian and response begin, for a multibody.
  int member;   ///< For a rigid body.
  Twist<Real> jacobian;
};

Side side_of(const btMultiBodySolverConstraint& row, int side) {
  if (side == 0) {
    return {row.m_multiBodyA,
            row.m_linkA,
            row.m_jacAindex,
            row.m_solverBodyIdA,
            {plain(row.m_contactNormal1), plain(row.m_relpos1CrossNormal)}};
  }
  return {row.m_multiBodyB,
          row.m_linkB,
          row.m_jacBindex,
          row.m_solverBodyIdB,
          {plain(row.m_contactNormal2), plain(row.m_relpos2CrossNormal)}};
}

}  // namespace

void Multibodies::gather(std::span<btPersistentManifold* const> manifolds,
                         std::span<btMultiBodyConstraint* const> constraints,
                         const btContactSolverInfo& info, BodyTable& table, Faults& faults) {
  uses_.clear();
  rows_.clear();
  mechanisms_.clear();
  ask_for_rows(constraints, info, table);
  for (int row = 0; row < given_rows_.size(); ++row) read_row(given_rows_[row], info, table);
  for (btMultiBodyConstraint* constraint : constraints) {
    for (int row = 0; row < constraint->getNumRows(); ++row) {
      constraint->internalSetAppliedImpulse(row, 0);
    }
  }
  for (const btPersistentManifold* manifold : manifolds) {
    if (manifold->getNumContacts() == 0) continue;
    for (const btCollisionObject* object : {manifold->getBody0(), manifold->getBody1()}) {
      if (btMultiBodyLinkCollider* link = as_link(object)) {
        use({.body = link->m_multiBody, .link = link});
      }
    }
  }

  const auto rank = [](const Use& u) {
    return std::tuple(u.order, u.row, u.side, u.link != nullptr ? u.link->m_link : 0);
  };
  std::sort(uses_.begin(), uses_.end(),
            [&](const Use& a, const Use& b) { return rank(a) < rank(b); });
  for (auto first = uses_.begin(); first != uses_.end();) {
    const auto end =
        std::find_if(first, uses_.end(), [&](const Use& u) { return u.body != first->body; });
    first->body->setCompanionId(-1);
    enlist({first, end}, table, faults);
    first = end;
  }
  std::erase_if(rows_, [&](const Row& row) {
    if (table.is(row.law.a, Kind::faulty) || table.is(row.law.b, Kind::faulty)) return true;
    if (is_sound(row.law)) return row.law.a == row.law.b;
    faults.push_back(
        {nullptr,
         "a multibody constraint needs finite terms, and a largest impulse that is not negative"});
    return true;
  });
}

// A constraint finds a rigid body by its companion id, which is -1 or -2 for a static one.
void Multibodies::ask_for_rows(std::span<btMultiBodyConstraint* const> constraints,
                               const btContactSolverInfo& info, const BodyTable& table) {
  constexpr int kStaticIds = 2;
  given_rows_.resize(0);
  if (constraints.empty()) return;
  solver_bodies_.resize(kStaticIds + table.size());
  for (int id = -kStaticIds; id < table.size(); ++id) {
    btSolverBody& body = solver_bodies_[kStaticIds + id];
    body.m_originalBody =
        id >= 0 && table[id].object != nullptr ? btRigidBody::upcast(table[id].object) : nullptr;
    body.m_worldTransform = body.m_originalBody != nullptr
                                ? body.m_originalBody->getWorldTransform()
                                : btTransform::getIdentity();
  }
  btAlignedObjectArray<btSolverBody> pool;
  pool.initializeFromBuffer(solver_bodies_.data() + kStaticIds, table.size(), table.size());
  data_.m_solverBodyPool = &pool;
  data_.m_fixedBodyId = kGround;
  data_.m_jacobians.resize(0);
  data_.m_deltaVelocitiesUnitImpulse.resize(0);
  data_.m_deltaVelocities.resize(0);
  for (btMultiBodyConstraint* constraint : constraints) {
    constraint->createConstraintRows(given_rows_, data_, info);
  }
  data_.m_solverBodyPool = nullptr;
}

// Bullet's row holds the impulse (target - J v)/d for the diagonal d, where v lacks this step's
// forces on a rigid body. A limit that is far exceeded keeps its correction apart, and Bullet never
// uses it.
void Multibodies::read_row(const btMultiBodySolverConstraint& given,
                           const btContactSolverInfo& info, const BodyTable& table) {
  const int index = row_count();
  const bool idle = given.m_jacDiagABInv == 0;
  Row row{&given};
  StepRow<Real>& law = row.law;
  if (!idle) {
    law.target = (given.m_rhs + given.m_rhsPenetration) / given.m_jacDiagABInv;
    law.compliance = given.m_cfm / given.m_jacDiagABInv;
  }
  if (given.m_orgConstraint != nullptr &&
      given.m_orgConstraint->getConstraintType() == MULTIBODY_CONSTRAINT_LIMIT) {
    law.target -= kLimitOverlap * info.m_erp / info.m_timeStep;
  }
  law.lower = bound(given.m_lowerLimit);
  law.upper = bound(given.m_upperLimit);
  express_in_forces(law, info.m_timeStep);
  for (int k = 0; k < 2; ++k) {
    const Side side = side_of(given, k);
    if (side.body != nullptr) {
      use({.body = side.body, .row = index, .side = k});
    } else if (side.member >= 0 && table.moves(side.member) && !idle) {
      const btRigidBody& body = *btRigidBody::upcast(table[side.member].object);
      law.target +=
          dot(side.jacobian, {plain(body.getLinearVelocity()), plain(body.getAngularVelocity())});
      (k == 0 ? law.a : law.b) = side.member;
      (k == 0 ? law.jacobian_a : law.jacobian_b) = side.jacobian;
    } else if (table.is(side.member, Kind::faulty)) {
      (k == 0 ? law.a : law.b) = side.member;
    }
  }
  if ((info.m_solverMode & SOLVER_USE_WARMSTARTING) != 0 && given.m_orgConstraint != nullptr) {
    const Real last = given.m_orgConstraint->getAppliedImpulse(given.m_orgDofIndex);
    if (std::isfinite(last)) row.warm_start = last * info.m_articulatedWarmstartingFactor;
  }
  rows_.push_back(row);
}

// Until it is enlisted, a multibody's companion id is the index of its first use.
void Multibodies::use(const Use& wanted) {
  const int id = wanted.body->getCompanionId();
  const int next = static_cast<int>(uses_.size());
  const bool known = id >= 0 && id < next && uses_[id].body == wanted.body;
  uses_.push_back(wanted);
  uses_.back().order = known ? uses_[id].order : next;
  wanted.body->setCompanionId(uses_.back().order);
}

void Multibodies::enlist(std::span<const Use> uses, BodyTable& table, Faults& faults) {
  btMultiBody& body = *uses.front().body;
  const auto sleeps = [](const btCollisionObject& collider) {
    return collider.getActivationState() == ISLAND_SLEEPING;
  };
  const Member member{.kind = Kind::link, .awake = find_collider(body, sleeps) == nullptr};
  const int first = table.size();
  for (; !uses.empty() && uses.front().link != nullptr; uses = uses.subspan(1)) {
    if (table.find(*uses.front().link) < 0) enlist_link(*uses.front().link, member, table);
  }
  enlist_rows(uses, member, table);

  if (!table.unite(first)) {
    const btCollisionObject* named = find_collider(body, [](const auto&) { return true; });
    faults.push_back(
        {named, (named != nullptr ? "the multibody of " + name_of(*named) : "a multibody") +
                    " has a position, velocity, force or inertia that is not finite"});
  }
  for (int index = first; index < table.size(); ++index) {
    if (table.moves(index)) return mechanisms_.push_back(&body);
  }
}

// A link that no joint can move is driven. Floors are often such links, and must join no islands.
void Multibodies::enlist_link(btMultiBodyLinkCollider& link, Member member, BodyTable& table) {
  const btMultiBody& body = *link.m_multiBody;
  const btVector3 centre = pose_of(link).getOrigin();
  RigidBody<Real> state{.centre = plain(centre)};
  const std::span<LinkColumn<Real>> columns =
      table.add_columns(vector_size(body) - first_freedom(body), member);
  jacobian_.resize(vector_size(body));
  bool moves = false;
  for (int k = 0; k < kTwistSize; ++k) {
    Twist<Real> unit;
    component(unit, k) = 1;
    body.fillConstraintJacobianMultiDof(link.m_link, centre, bullet(unit.angular),
                                        bullet(unit.linear), jacobian_.data(), data_.scratch_r,
                                        data_.scratch_v, data_.scratch_m);
    response_.assign(jacobian_.size(), 0);
    body.calcAccelerationDeltasMultiDof(jacobian_.data(), response_.data(), data_.scratch_r,
                                        data_.scratch_v);
    component(state.velocity, k) = speed_along(body, jacobian_.data());
    add_direction(columns, k, body, jacobian_.data(), response_.data());
    moves = moves || !is_zero(response_);
  }
  member.object = &link;
  if (!moves) table.drop_columns(member);
  table.add(member, state);
}

// The two sides of a row share a direction if they are on one multibody, as for a motor or a gear.
void Multibodies::enlist_rows(std::span<const Use> uses, const Member& member, BodyTable& table) {
  int link = kGround;
  int direction = kTwistSize - 1;
  int last_row = -1;
  for (const Use& wanted : uses) {
    const btMultiBody& body = *wanted.body;
    Row& row = rows_[wanted.row];
    const int vectors = side_of(*row.given, wanted.side).vectors;
    const Real* jacobian = &data_.m_jacobians[vectors];
    const Real* response = &data_.m_deltaVelocitiesUnitImpulse[vectors];
    const bool moves = !is_zero({response, static_cast<std::size_t>(vector_size(body))});
    // Bullet also idles a row whose diagonal is NaN, and that multibody must still be named.
    if (!moves ||
        (row.given->m_jacDiagABInv == 0 && std::isfinite(response[vector_size(body) - 1]))) {
      continue;
    }
    if (wanted.row != last_row) {
      direction = (direction + 1) % kTwistSize;
      if (direction == 0) {
        Member made = member;
        table.add_columns(vector_size(body) - first_freedom(body), made);
        link = table.add(made, {});
      }
      (wanted.side == 0 ? row.law.a : row.law.b) = link;
      component(wanted.side == 0 ? row.law.jacobian_a : row.law.jacobian_b, direction) = 1;
      last_row = wanted.row;
    }
    const Real speed = speed_along(body, jacobian);
    row.law.target += speed;
    component(table.velocity(link), direction) += speed;
    add_direction(table.columns(link), direction, body, jacobian, response);
  }
}

void Multibodies::append_edges(std::vector<Edge>& edges) const {
  for (const Row& row : rows_) edges.push_back({.a = row.law.a, .b = row.law.b, .rows = {0, 1}});
}

// Bullet remembers these impulses itself, so each row is new to the stepper.
void Multibodies::build(int row, const ConstraintSlice& slice, const Policy& policy,
                        int stamp) const {
  StepRow<Real>& law = slice.rows[0] = rows_[row].law;
  law.a = slice.a;
  law.b = slice.b;
  law.id = id_of(&rows_[row], stamp);
  const Real force = rows_[row].warm_start / (policy.warm_start_factor() * policy.info.m_timeStep);
  law.warm_start = std::isfinite(force) ? force : 0;
}

void Multibodies::write_row(int row, Real impulse, Real time_step) const {
  const btMultiBodySolverConstraint& given = *rows_[row].given;
  if (given.m_orgConstraint != nullptr) {
    given.m_orgConstraint->internalSetAppliedImpulse(given.m_orgDofIndex, impulse);
  }
  for (int k = 0; k < 2; ++k) {
    const Side side = side_of(given, k);
    if (side.body == nullptr) continue;
    add_constraint_force(
        *side.body, side.link,
        {bullet(side.jacobian.linear) * impulse, bullet(side.jacobian.angular) * impulse},
        time_step);
  }
}

void Multibodies::write_velocities(int articulation, std::span<const Real> changes,
                                   std::span<const Real> corrections, Real time_step) {
  btMultiBody& body = *mechanisms_[articulation];
  const auto padded = [&](std::span<const Real> own) {
    response_.assign(vector_size(body), 0);
    std::ranges::copy(own, response_.begin() + first_freedom(body));
    return response_.data();
  };
  body.applyDeltaVeeMultiDof2(padded(changes), 1);
  body.applyDeltaSplitVeeMultiDof(padded(corrections), 1 / time_step);
  body.setPosUpdated(false);
}

void report_link_forces(const btPersistentManifold& manifold, const ConstraintSlice& slice,
                        Real time_step) {
  for (const btCollisionObject* object : {manifold.getBody0(), manifold.getBody1()}) {
    const btMultiBodyLinkCollider* link = as_link(object);
    if (link == nullptr) continue;
    Wrench impulse;
    for (std::size_t k = 0; k < slice.contacts.size(); ++k) {
      const StepContact<Real>& contact = slice.contacts[k];
      const std::span<const Real> x = slice.contact_impulses.subspan(3 * k);
      const btVector3 own = bullet(contact.normal) * x[0] + bullet(contact.tangents[0]) * x[1] +
                            bullet(contact.tangents[1]) * x[2];
      impulse.force += own;
      impulse.torque += (bullet(contact.point) - pose_of(*link).getOrigin()).cross(own);
    }
    for (std::size_t k = 0; k < slice.rows.size(); ++k) {
      impulse.torque += bullet(slice.rows[k].jacobian_a.angular) * slice.row_impulses[k];
    }
    if (object == manifold.getBody1()) impulse = {-impulse.force, -impulse.torque};
    add_constraint_force(*link->m_multiBody, link->m_link, impulse, time_step);
  }
}

}  // namespace stiction::solver
