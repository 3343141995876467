// The scenes with joints, motors or applied forces.

#include <BulletDynamics/Featherstone/btMultiBody.h>
#include <BulletDynamics/Featherstone/btMultiBodyDynamicsWorld.h>
#include <BulletDynamics/Featherstone/btMultiBodyJointLimitConstraint.h>
#include <BulletDynamics/Featherstone/btMultiBodyJointMotor.h>
#include <BulletDynamics/Featherstone/btMultiBodyLinkCollider.h>

#include <array>
#include <cmath>

#include "built_in/site.hpp"

namespace stiction::built_in {
namespace {

constexpr btScalar kGrippedSide = 0.2;

int grid_side(int count) { return static_cast<int>(std::ceil(std::sqrt(count))); }

/// The place of item `index` in a square grid on the ground that has room for `count`.
btVector3 in_grid(int index, int count, btScalar pitch) {
  const int side = grid_side(count);
  return {in_row(index % side, side, pitch), 0, in_row(index / side, side, pitch)};
}

/// A capsule of a ragdoll that stands upright, faces +z, and holds its arms out. It hangs from its
/// parent at `from`.
struct Bone {
  int parent;
  std::array<btScalar, 2> from;
  std::array<btScalar, 2> to;
  btScalar radius;
  btScalar mass;
  btScalar swing;  ///< The half angle of a cone, in degrees; or 0 for a hinge.
  btScalar bend;   ///< How far a hinge folds, in degrees, forwards if positive.
};

constexpr std::array<Bone, 11> kBones{{
    {-1, {0, 0.9}, {0, 1.15}, 0.12, 12, 0, 0},             // pelvis
    {0, {0, 1.15}, {0, 1.55}, 0.14, 22, 25, 0},            // chest
    {1, {0, 1.55}, {0, 1.8}, 0.1, 5, 40, 0},               // head
    {0, {-0.1, 0.92}, {-0.1, 0.48}, 0.075, 8, 55, 0},      // thigh
    {3, {-0.1, 0.48}, {-0.1, 0}, 0.055, 4, 0, -130},       // shin
    {0, {0.1, 0.92}, {0.1, 0.48}, 0.075, 8, 55, 0},        // thigh
    {5, {0.1, 0.48}, {0.1, 0}, 0.055, 4, 0, -130},         // shin
    {1, {-0.15, 1.45}, {-0.47, 1.45}, 0.05, 2.5, 80, 0},   // upper arm
    {7, {-0.47, 1.45}, {-0.85, 1.45}, 0.04, 1.5, 0, 130},  // forearm
    {1, {0.15, 1.45}, {0.47, 1.45}, 0.05, 2.5, 80, 0},     // upper arm
    {9, {0.47, 1.45}, {0.85, 1.45}, 0.04, 1.5, 0, 130},    // forearm
}};

btVector3 along(const Bone& bone) {
  return {bone.to[0] - bone.from[0], bone.to[1] - bone.from[1], 0};
}

/// At the bone's joint, with x along the bone.
btTransform joint_frame(const Bone& bone) {
  return placed({bone.from[0], bone.from[1], 0},
                about_z(btAtan2(along(bone).y(), along(bone).x())));
}

void join(const Site& site, const Bone& bone, btTransform frame, btRigidBody& parent,
          btRigidBody& child) {
  const bool hinged = bone.swing == 0;
  // A hinge turns about its frame's z, which has to lie across the doll's plane of symmetry.
  if (hinged) frame *= placed({0, 0, 0}, btQuaternion({1, 0, 0}, -SIMD_HALF_PI));
  const btTransform in_parent = parent.getWorldTransform().inverseTimes(frame);
  const btTransform in_child = child.getWorldTransform().inverseTimes(frame);
  if (hinged) {
    auto& hinge = site.scene.make<btHingeConstraint>(parent, child, in_parent, in_child);
    const btScalar bend = btRadians(bone.bend);
    hinge.setLimit(btMin(bend, btScalar{0}), btMax(bend, btScalar{0}));
    site.scene.world().addConstraint(&hinge, true);
  } else {
    auto& cone = site.scene.make<btConeTwistConstraint>(parent, child, in_parent, in_child);
    cone.setLimit(btRadians(bone.swing), btRadians(bone.swing), btRadians(20));
    site.scene.world().addConstraint(&cone, true);
  }
}

using Capsules = std::array<btCapsuleShapeX*, kBones.size()>;

void add_ragdoll(const Site& site, const Capsules& capsules, const btTransform& pose,
                 btScalar load) {
  std::array<btRigidBody*, kBones.size()> bodies{};
  for (std::size_t i = 0; i < kBones.size(); ++i) {
    const Bone& bone = kBones[i];
    const btTransform frame = pose * joint_frame(bone);
    bodies[i] =
        &site.add(*capsules[i], load * bone.mass, frame * placed({along(bone).length() / 2, 0, 0}));
    bodies[i]->setDamping(btScalar{0.05}, btScalar{0.8});
    if (bone.parent >= 0) join(site, bone, frame, *bodies[bone.parent], *bodies[i]);
  }
}

/// A box on a motor, which drives it from 0 towards the end of its travel.
struct Link {
  int parent;
  btMultibodyLink::eFeatherstoneJointType type;
  btVector3 offset;  ///< From the parent's centre.
  btVector3 extent;
  btVector3 axis;
  btScalar mass;
  btScalar travel;
  btScalar speed;
  btScalar effort;  ///< In N or N m, at the default step.
};

constexpr btScalar kGripperHeight = 0.62;

// The fingers touch the cube from the start, and press with four times its weight.
std::array<Link, 4> gripper_links() {
  constexpr auto kSlides = btMultibodyLink::ePrismatic;
  constexpr auto kTurns = btMultibodyLink::eRevolute;
  const btVector3 finger(0.04, 0.24, 0.16);
  const btScalar reach = (kGrippedSide + finger.x()) / 2 - kOverlap;
  return {{
      {-1, kSlides, {0, 0, 0.3}, {0.1, 0.6, 0.1}, {0, 1, 0}, 2, 0.5, 0.25, 200},
      {0, kTurns, {0, -0.33, 0}, {0.36, 0.06, 0.16}, {0, 1, 0}, 1, SIMD_HALF_PI, 0.5, 10},
      {1, kSlides, {-reach, -0.15, 0}, finger, {1, 0, 0}, 0.25, 0.08, 0.1, 4 * kGravity},
      {1, kSlides, {reach, -0.15, 0}, finger, {-1, 0, 0}, 0.25, 0.08, 0.1, 4 * kGravity},
  }};
}

void add_collider(const Site& site, btMultiBody& robot, int index, btCollisionShape& shape) {
  auto& collider = site.scene.make<btMultiBodyLinkCollider>(&robot, index);
  collider.setCollisionShape(&shape);
  collider.setFriction(site.body_friction);
  if (index < 0) {
    collider.setCollisionFlags(btCollisionObject::CF_STATIC_OBJECT);
    robot.setBaseCollider(&collider);
  } else {
    robot.getLink(index).m_collider = &collider;
  }
}

void add_link(const Site& site, btMultiBody& robot, int index, const Link& link) {
  btBoxShape& shape = site.box(link.extent.x(), link.extent.y(), link.extent.z());
  btVector3 inertia;
  shape.calculateLocalInertia(link.mass, inertia);
  const btQuaternion aligned = btQuaternion::getIdentity();
  if (link.type == btMultibodyLink::ePrismatic) {
    robot.setupPrismatic(index, link.mass, inertia, link.parent, aligned, link.axis, link.offset,
                         {0, 0, 0}, true);
  } else {
    robot.setupRevolute(index, link.mass, inertia, link.parent, aligned, link.axis, link.offset,
                        {0, 0, 0}, true);
  }
  add_collider(site, robot, index, shape);
}

void add_to_world(btMultiBodyDynamicsWorld& world, btMultiBody& robot) {
  btAlignedObjectArray<btQuaternion> turns;
  btAlignedObjectArray<btVector3> origins;
  robot.updateCollisionObjectWorldTransforms(turns, origins);
  world.addMultiBody(&robot);
  world.addCollisionObject(robot.getBaseCollider(), btBroadphaseProxy::StaticFilter,
                           btBroadphaseProxy::AllFilter ^ btBroadphaseProxy::StaticFilter);
  for (int i = 0; i < robot.getNumLinks(); ++i) {
    world.addCollisionObject(robot.getLink(i).m_collider, btBroadphaseProxy::DefaultFilter,
                             btBroadphaseProxy::AllFilter);
  }
}

void add_gripper(const Site& site, const btVector3& place) {
  const auto links = gripper_links();
  const int count = links.size();
  auto& robot = site.scene.make<btMultiBody>(count, btScalar{0}, btVector3(0, 0, 0),
                                             /*fixedBase=*/true, /*canSleep=*/false);
  robot.setBasePos(place + btVector3(0, kGripperHeight, -links[0].offset.z()));
  robot.setHasSelfCollision(false);
  add_collider(site, robot, -1, site.box(0.16, 2 * kGripperHeight, 0.16));
  for (int i = 0; i < count; ++i) add_link(site, robot, i, links[i]);
  robot.finalizeMultiDof();

  btMultiBodyDynamicsWorld& world = *site.scene.articulated_world();
  add_to_world(world, robot);
  for (int i = 0; i < count; ++i) {
    const Link& link = links[i];
    world.addMultiBodyConstraint(&site.scene.make<btMultiBodyJointMotor>(
        &robot, i, link.speed, link.effort * Scene::kDefaultStep));
    world.addMultiBodyConstraint(
        &site.scene.make<btMultiBodyJointLimitConstraint>(&robot, i, -link.travel, link.travel));
  }
}

}  // namespace

void pinch(const Site& site) {
  constexpr btScalar kHeight = 1;
  constexpr btScalar kPadMass = 0.1;
  constexpr btScalar kPadThickness = 0.1;
  constexpr btScalar kPitch = kGrippedSide - kOverlap;
  const btScalar width = times(site.size, kPitch) - kOverlap;
  const btScalar force = times(site.size, 2 * kGravity);

  site.add_ground(width);
  btBoxShape& pad_shape = site.box(kPadThickness, 0.4, 0.4);
  for (const btScalar side : {btScalar{-1}, btScalar{1}}) {
    btRigidBody& pad =
        site.add(pad_shape, kPadMass, placed({side * (width + kPadThickness) / 2, kHeight, 0}));
    pad.setLinearFactor({1, 0, 0});
    pad.setAngularFactor(0);
    // A gravity of its own is the one force that Bullet does not clear after each step.
    pad.setFlags(pad.getFlags() | BT_DISABLE_WORLD_GRAVITY);
    pad.setGravity({-side * force / kPadMass, 0, 0});
  }
  btBoxShape& cube = site.box(kGrippedSide, kGrippedSide, kGrippedSide);
  for (int i = 0; i < site.size; ++i) {
    site.add(cube, site.mass_ratio, placed({in_row(i, site.size, kPitch), kHeight, 0}));
  }
}

void chain(const Site& site) {
  constexpr btScalar kPitch = 0.5;
  const btVector3 up(0, kPitch / 2, 0);
  site.add_ground(0);
  auto& sphere = site.scene.make<btSphereShape>(btScalar{0.2});
  btRigidBody* above = nullptr;
  for (int i = 0; i < site.size; ++i) {
    // The chain can stretch to twice its length before it reaches the ground.
    btRigidBody& link =
        site.add(sphere, site.load(i), placed({0, times(2 * site.size - i, kPitch), 0}));
    site.scene.world().addConstraint(
        above == nullptr ? &site.scene.make<btPoint2PointConstraint>(link, up)
                         : &site.scene.make<btPoint2PointConstraint>(*above, link, -up, up));
    above = &link;
  }
}

void ragdolls(const Site& site) {
  constexpr int kHeap = 4;
  constexpr btScalar kPitch = 2.5;
  constexpr btScalar kGoldenAngle = 2.39996;
  const int heaps = (site.size + kHeap - 1) / kHeap;
  site.add_ground(times(grid_side(heaps), kPitch));

  Capsules capsules{};
  for (std::size_t i = 0; i < kBones.size(); ++i) {
    const btScalar radius = kBones[i].radius;
    capsules[i] = &site.scene.make<btCapsuleShapeX>(radius, along(kBones[i]).length() - 2 * radius);
  }
  const btTransform leaning_back =
      placed({0, 0, 0}, btQuaternion({1, 0, 0}, btRadians(-75))) * placed({0, -1, 0});
  for (int i = 0; i < site.size; ++i) {
    const btVector3 lift(0, times(1 + i % kHeap, 0.8), 0);
    const btTransform pose =
        placed(in_grid(i / kHeap, heaps, kPitch) + lift, about_y(times(i, kGoldenAngle)));
    add_ragdoll(site, capsules, pose * leaning_back, site.load(i));
  }
}

void gripper(const Site& site) {
  constexpr btScalar kPitch = 1;
  site.add_ground(times(grid_side(site.size), kPitch));
  btBoxShape& cube = site.box(kGrippedSide, kGrippedSide, kGrippedSide);
  for (int i = 0; i < site.size; ++i) {
    const btVector3 place = in_grid(i, site.size, kPitch);
    add_gripper(site, place);
    site.add(cube, site.mass_ratio, placed(place + btVector3(0, kGrippedSide / 2, 0)));
  }
}

}  // namespace stiction::built_in
