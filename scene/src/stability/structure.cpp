#include "stability/structure.hpp"

#include <BulletCollision/CollisionDispatch/btUnionFind.h>
#include <BulletDynamics/Featherstone/btMultiBodyDynamicsWorld.h>
#include <BulletDynamics/Featherstone/btMultiBodyJointLimitConstraint.h>
#include <BulletDynamics/Featherstone/btMultiBodyLinkCollider.h>
#include <fmt/format.h>

#include <algorithm>

#include "stability/joint_rows.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction::statics {
namespace {

/// A body counts as moving above this part of the speed that it would gain by falling its own size.
constexpr double kRestingSpeed = 0.05;

/// A body or link before its freedoms are known.
struct Mass {
  const btCollisionObject* object = nullptr;
  Frame frame{};
  double mass = 0;
  Vec inertia{};  ///< About the axes of `frame`.
};

class StructureReader {
 public:
  explicit StructureReader(const btDynamicsWorld& world) : world_(&world) {
    info_ = world.getSolverInfo();
    if (!(info_.m_timeStep > 0)) info_.m_timeStep = btContactSolverInfo().m_timeStep;
  }

  Structure read() && {
    for (int i = 0; i < world_->getNumCollisionObjects(); ++i) {
      read_object(*world_->getCollisionObjectArray()[i]);
    }
    if (const auto* articulated = dynamic_cast<const btMultiBodyDynamicsWorld*>(world_)) {
      read_multibodies(*articulated);
    }
    for (int i = 0; i < world_->getNumConstraints(); ++i) read_joint(i);
    find_gravity();
    return std::move(structure_);
  }

 private:
  void note(const char* notice) { note_once(structure_.notices, notice); }

  void read_object(const btCollisionObject& object) {
    const Frame frame = frame_of(object.getWorldTransform());
    if (!is_finite(frame.point({1, 1, 1})) || !std::isfinite(object.getFriction())) {
      throw InputError(fmt::format("the pose or friction of body {} is not finite",
                                   object.getWorldArrayIndex()));
    }
    if (object.getInternalType() == btCollisionObject::CO_SOFT_BODY) {
      note("soft bodies are left out");
    }
    const btRigidBody* body = btRigidBody::upcast(&object);
    if (body != nullptr && !body->isStaticOrKinematicObject() && body->getInvMass() != 0 &&
        body->getActivationState() != DISABLE_SIMULATION) {
      read_body(*body, frame);
    }
  }

  void read_body(const btRigidBody& body, const Frame& frame) {
    const Mass mass{&body, frame, 1.0 / body.getInvMass(), vec(body.getLocalInertia())};
    std::vector<int> freedoms;
    const Frame world;
    const btVector3& factor = body.getAngularFactor();
    const Frame& axes = factor.x() * factor.y() * factor.z() != 0 ? frame : world;
    for (int k = 0; k < 3; ++k) {
      if (body.getLinearFactor()[k] != 0) add_freedom({world.axis(k), {}}, frame.origin, freedoms);
    }
    for (int k = 0; k < 3; ++k) {
      // An inertia of 0 is Bullet's way to lock an axis of the body.
      const Vec axis = unit(axes.axis(k));
      const Vec response = frame.scaled(axis, vec(body.getInvInertiaDiagLocal()));
      const bool locked = dot(response, axis) * dot(frame.scaled(axis, mass.inertia), axis) < 0.5;
      if (factor[k] != 0 && !locked) add_freedom({{}, axis}, frame.origin, freedoms);
    }

    const Vec weight = mass.mass * vec(body.getGravity());
    const bool turns = (body.getFlags() & BT_DISABLE_WORLD_GRAVITY) == 0;
    const Screw load{vec(body.getTotalForce()) + (turns ? Vec{} : weight),
                     vec(body.getTotalTorque())};
    const int part = add_part(mass, freedoms, turns ? weight : Vec{}, load);
    if (part == kFixed) return;

    const double size = structure_.parts[part].gyration;
    const double speed =
        body.getLinearVelocity().length() + size * body.getAngularVelocity().length();
    if (speed > kRestingSpeed * std::sqrt(2 * size * body.getGravity().length())) {
      note("some bodies are moving; they are judged as if they were at rest");
    }
  }

  void add_freedom(const Screw& twist, const Vec& origin, std::vector<int>& freedoms) {
    freedoms.push_back(static_cast<int>(structure_.freedoms.size()));
    structure_.freedoms.push_back({twist, origin});
  }

  int add_part(const Mass& mass, const std::vector<int>& freedoms, const Vec& weight,
               const Screw& load) {
    if (freedoms.empty()) return kFixed;
    const int object = mass.object != nullptr ? mass.object->getWorldArrayIndex() : -1;
    const Vec& inertia = mass.inertia;
    if (!(std::min({mass.mass, inertia.x, inertia.y, inertia.z}) >= 0) ||
        !is_finite(mass.mass * inertia + weight + load.linear + load.angular)) {
      throw InputError(fmt::format(
          "body {} needs a finite load, and a finite mass and inertia that are not negative",
          object));
    }
    for (const int index : freedoms) {
      Freedom& freedom = structure_.freedoms[index];
      const Vec velocity = freedom.velocity_at(mass.frame.origin);
      const Vec& spin = freedom.twist.angular;
      freedom.mass += mass.mass;
      freedom.inertia +=
          mass.mass * dot(velocity, velocity) + dot(spin, mass.frame.scaled(spin, inertia));
    }
    const double gyration = mass.mass > 0 ? std::sqrt(length(inertia) / mass.mass) : 0;
    const int part = static_cast<int>(structure_.parts.size());
    structure_.parts.push_back(
        {object, mass.frame.origin, mass.mass, gyration, weight, load, freedoms});
    if (mass.object != nullptr) structure_.parts_by_object[mass.object] = part;
    return part;
  }

  void read_multibodies(const btMultiBodyDynamicsWorld& world) {
    for (int i = 0; i < world.getNumMultibodies(); ++i) read_multibody(*world.getMultiBody(i));
    for (int i = 0; i < world.getNumMultiBodyConstraints(); ++i) {
      // Its getters lack const.
      read_link_constraint(const_cast<btMultiBodyConstraint&>(*world.getMultiBodyConstraint(i)));
    }
  }

  /// A link moves with the freedoms of its own joint and of all that it hangs from.
  void read_multibody(const btMultiBody& body) {
    std::vector<int>& parts = link_parts_[&body];
    const Vec gravity = vec(world_->getGravity());
    const Frame base = frame_of(body.getBaseWorldTransform());
    std::vector<int> freedoms;
    for (int k = 0; k < 3 && !body.isBaseStaticOrKinematic() && !body.hasFixedBase(); ++k) {
      add_freedom({Frame().axis(k), {}}, base.origin, freedoms);
      add_freedom({{}, base.axis(k)}, base.origin, freedoms);
    }
    parts.push_back(add_part(
        {body.getBaseCollider(), base, body.getBaseMass(), vec(body.getBaseInertia())}, freedoms,
        body.getBaseMass() * gravity, {vec(body.getBaseForce()), vec(body.getBaseTorque())}));

    for (int i = 0; i < body.getNumLinks(); ++i) {
      const btMultibodyLink& link = body.getLink(i);
      const Frame frame =
          frame_of(btTransform(body.localFrameToWorld(i, btMatrix3x3::getIdentity()),
                               body.localPosToWorld(i, {0, 0, 0})));
      const int parent = parts[link.m_parent + 1];
      freedoms = parent == kFixed ? std::vector<int>{} : structure_.parts[parent].freedoms;
      const int own = body.isLinkKinematic(i) ? 0 : link.m_dofCount;
      for (int k = 0; k < own; ++k) {
        add_freedom(
            {frame.direction(vec(link.getAxisBottom(k))), frame.direction(vec(link.getAxisTop(k)))},
            frame.origin, freedoms);
      }
      parts.push_back(add_part({link.m_collider, frame, link.m_mass, vec(link.m_inertiaLocal)},
                               freedoms, link.m_mass * gravity,
                               {vec(link.m_appliedForce), vec(link.m_appliedTorque)}));
      for (int k = 0; k < own; ++k) {
        if (const double torque = link.m_jointTorque[k]; torque != 0) {
          tie_link(body, i, k, torque, torque);
        }
      }
    }
  }

  void tie_link(const btMultiBody& body, int link, int dof, double lower, double upper) {
    if (body.isLinkKinematic(link) || dof >= body.getLink(link).m_dofCount) return;
    const int part = link_parts_.at(&body)[link + 1];
    const std::vector<int>& freedoms = structure_.parts[part].freedoms;
    const int freedom = freedoms[freedoms.size() - body.getLink(link).m_dofCount + dof];
    structure_.ties.push_back({.a = part, .lower = lower, .upper = upper, .freedom = freedom});
  }

  void read_link_constraint(btMultiBodyConstraint& constraint) {
    const btMultiBody* body = constraint.getMultiBodyA();
    if (!link_parts_.contains(body)) return;
    const int link = constraint.getLinkA();
    const double strength = constraint.getMaxAppliedImpulse() / info_.m_timeStep;
    if (constraint.getConstraintType() == MULTIBODY_CONSTRAINT_1DOF_JOINT_MOTOR) {
      tie_link(*body, link, 0, -strength, strength);
    } else if (const auto* limit = dynamic_cast<btMultiBodyJointLimitConstraint*>(&constraint)) {
      const double place = body->getJointPos(link);
      if (place < limit->getLowerBound() + kAtLimit) tie_link(*body, link, 0, 0, strength);
      if (place > limit->getUpperBound() - kAtLimit) tie_link(*body, link, 0, -strength, 0);
    } else {
      note("of the constraints on multibodies, only motors and limits of one axis are modelled");
      structure_.complete = false;
    }
  }

  void read_joint(int index) {
    auto& joint = const_cast<btTypedConstraint&>(*world_->getConstraint(index));
    const int a = structure_.part_of(joint.getRigidBodyA());
    const int b = structure_.part_of(joint.getRigidBodyB());
    if (!joint.isEnabled() || a == b) return;
    const double strength = force_of(joint.getBreakingImpulseThreshold());
    for (const JointRow& row : rows_of(joint, info_)) {
      const Tie tie{.a = a,
                    .b = b,
                    .on_a = {vec(row.force_a), vec(row.torque_a)},
                    .on_b = {vec(row.force_b), vec(row.torque_b)},
                    .lower = std::min(std::max(force_of(row.lower), -strength), strength),
                    .upper = std::max(std::min(force_of(row.upper), strength), -strength),
                    .joint = index};
      if (!is_finite(tie.on_a.linear + tie.on_a.angular + tie.on_b.linear + tie.on_b.angular) ||
          !(tie.lower <= tie.upper)) {
        throw InputError(
            fmt::format("joint {} needs finite terms, and bounds that do not cross", index));
      }
      structure_.ties.push_back(tie);
    }
  }

  /// Bullet bounds the impulse of a step, and writes an absent bound as the largest number.
  [[nodiscard]] double force_of(double impulse) const {
    if (std::abs(impulse) >= BT_LARGE_FLOAT) return std::copysign(kNoLimit, impulse);
    return impulse / info_.m_timeStep;
  }

  void find_gravity() {
    Vec weight;
    double mass = 0;
    double loads = 0;
    for (const Part& part : structure_.parts) {
      weight += part.weight;
      mass += part.mass;
      loads += length(part.load.linear);
    }
    const double measure = length(weight) > 0 ? length(weight) : loads;
    if (measure > 0 && mass > 0) structure_.gravity = measure / mass;
    structure_.down = unit(length(weight) > 0 ? weight : vec(world_->getGravity()));
  }

  const btDynamicsWorld* world_;
  btContactSolverInfo info_;
  Structure structure_;
  /// The base comes first.
  std::unordered_map<const btMultiBody*, std::vector<int>> link_parts_;
};

}  // namespace

Structure read_structure(const btDynamicsWorld& world) { return StructureReader(world).read(); }

std::vector<Island> islands_of(const Structure& structure) {
  // The parts of one multibody that move together share their first freedom.
  btUnionFind sets;
  sets.reset(static_cast<int>(structure.freedoms.size()));
  const auto set_of = [&](int part) { return sets.find(structure.parts[part].freedoms[0]); };
  const auto join = [&](int a, int b) {
    if (a != kFixed && b != kFixed) sets.unite(set_of(a), set_of(b));
  };
  for (const Touch& touch : structure.touches) join(touch.a, touch.b);
  for (const Tie& tie : structure.ties) join(tie.a, tie.b);

  std::vector<Island> islands;
  std::vector<int> places(structure.freedoms.size(), -1);
  const auto island_of = [&](int part) -> Island& {
    int& place = places[set_of(part)];
    if (place < 0) {
      place = static_cast<int>(islands.size());
      islands.emplace_back();
    }
    return islands[place];
  };
  for (int i = 0; i < std::ssize(structure.parts); ++i) island_of(i).parts.push_back(i);
  for (int i = 0; i < std::ssize(structure.touches); ++i) {
    island_of(std::max(structure.touches[i].a, structure.touches[i].b)).touches.push_back(i);
  }
  for (int i = 0; i < std::ssize(structure.ties); ++i) {
    island_of(std::max(structure.ties[i].a, structure.ties[i].b)).ties.push_back(i);
  }
  return islands;
}

}  // namespace stiction::statics
