// The bridge and the vehicle, in which joints and contacts carry a load together.

#include <algorithm>
#include <cmath>
#include <vector>

#include "built_in/site.hpp"

namespace stiction::built_in {
namespace {

constexpr btScalar kPlankPitch = 0.5;

/// Joins two bodies where they stand, by a hinge along z.
void add_hinge(const Site& site, btRigidBody& a, btRigidBody& b, const btVector3& pivot) {
  const btTransform frame = placed(pivot);
  site.scene.world().addConstraint(
      &site.scene.make<btHingeConstraint>(a, b, a.getWorldTransform().inverseTimes(frame),
                                          b.getWorldTransform().inverseTimes(frame)),
      /*disableCollisionsBetweenLinkedBodies=*/true);
}

/// The hinges of a deck that hangs from two banks of this height. Equal planks are at rest when
/// their slopes grow in equal steps.
std::vector<btVector3> hanging_hinges(int planks, btScalar height) {
  constexpr btScalar kSlopeAtBank = 0.3;
  std::vector<btVector3> hinges{{0, height, 0}};
  for (int i = 0; i < planks; ++i) {
    const btScalar slope = in_row(i, planks, 2 * kSlopeAtBank / static_cast<btScalar>(planks));
    hinges.push_back(hinges.back() + kPlankPitch * btVector3(1, slope, 0).normalized());
  }
  const btScalar half_span = hinges.back().x() / 2;
  for (btVector3& hinge : hinges) hinge.setX(hinge.x() - half_span);
  return hinges;
}

// The vehicle circles the origin, so that it stays on the ground and in the picture. Its rear axle
// starts on the z axis.
constexpr btScalar kTrackRadius = 5;
constexpr btScalar kWheelbase = 2;
constexpr btScalar kWheelRadius = 0.4;

/// Logs that lie across the track, sunk into the ground.
void add_bumps(const Site& site) {
  constexpr btScalar kRadius = 0.3;
  constexpr btScalar kHeight = 0.12;
  auto& log = site.scene.make<btCapsuleShapeZ>(kRadius, btScalar{3.5});
  for (const btScalar degrees : {btScalar{60}, btScalar{100}, btScalar{280}}) {
    site.add(log, 0,
             placed({0, 0, 0}, about_y(btRadians(degrees))) *
                 placed({0, kHeight - kRadius, kTrackRadius}));
  }
}

/// A triangle of crates across the far side of the track. A wide one grows outwards.
void add_crates(const Site& site) {
  constexpr btScalar kSide = 0.3;  // Less than the clearance, or the chassis runs aground.
  constexpr btScalar kPitch = 0.33;
  constexpr btScalar kMass = 1;
  const btScalar middle = -kTrackRadius - std::max(times(site.size, kPitch) / 2 - 2, btScalar{0});
  btBoxShape& crate = site.box(kSide, kSide, kSide);
  for (int course = 0; course < site.size; ++course) {
    const int count = site.size - course;
    for (int i = 0; i < count; ++i) {
      site.add(crate, kMass,
               placed({0, kSide / 2 + times(course, kSide), middle + in_row(i, count, kPitch)}));
    }
  }
}

/// The axle is the wheel's x, and points away from the track's centre. Its z is up.
btTransform wheel_pose(btScalar x, btScalar z) {
  const btMatrix3x3 heading_along_x(0, 1, 0, 0, 0, 1, 1, 0, 0);
  return btTransform(btMatrix3x3(about_y(btAtan2(x, z))) * heading_along_x, {x, kWheelRadius, z});
}

/// Lets the wheel slide on a spring along its z, and drives it about its x.
void add_suspension(const Site& site, btRigidBody& chassis, btRigidBody& wheel) {
  constexpr int kSlide = 2;
  constexpr int kSpin = 3;
  constexpr btScalar kTravel = 0.22;     // m, either way
  constexpr btScalar kStiffness = 4000;  // N/m
  constexpr btScalar kDamping = 400;     // N s/m
  constexpr btScalar kTorque = 200;      // N m
  constexpr btScalar kLapRate = 0.6;     // rad/s

  const btTransform& pose = wheel.getWorldTransform();
  auto& joint = site.scene.make<btGeneric6DofSpring2Constraint>(
      chassis, wheel, chassis.getWorldTransform().inverseTimes(pose), btTransform::getIdentity());
  joint.setLinearLowerLimit({0, 0, -kTravel});
  joint.setLinearUpperLimit({0, 0, kTravel});
  joint.setAngularLowerLimit({1, 0, 0});  // A lower limit above the upper one frees the axis.
  joint.setAngularUpperLimit({-1, 0, 0});
  joint.enableSpring(kSlide, true);
  joint.setStiffness(kSlide, kStiffness);
  joint.setDamping(kSlide, kDamping);

  const btScalar path_radius = std::hypot(pose.getOrigin().x(), pose.getOrigin().z());
  joint.enableMotor(kSpin, true);
  joint.setTargetVelocity(kSpin, kLapRate * path_radius / kWheelRadius);
  joint.setMaxMotorForce(kSpin, kTorque);
  site.scene.world().addConstraint(&joint, /*disableCollisionsBetweenLinkedBodies=*/true);
}

}  // namespace

void bridge(const Site& site) {
  constexpr btScalar kThickness = 0.1;
  constexpr btScalar kBankLength = 2;
  constexpr btScalar kLoadSide = 0.8;
  const btScalar length = times(site.size, kPlankPitch);
  const btScalar height = 1 + length / 4;
  const std::vector<btVector3> hinges = hanging_hinges(site.size, height);

  site.add_ground(length);
  btBoxShape& bank = site.box(kBankLength, height + kThickness / 2, 3);
  const btVector3 bank_centre(hinges.back().x() + kBankLength / 2, height / 2 + kThickness / 4, 0);
  btRigidBody* previous = &site.add(bank, 0, placed(bank_centre * btVector3(-1, 1, 1)));
  btRigidBody& far_bank = site.add(bank, 0, placed(bank_centre));

  btBoxShape& plank_shape = site.box(0.45, kThickness, 2);
  for (int i = 0; i < site.size; ++i) {
    const btVector3 along = hinges[i + 1] - hinges[i];
    btRigidBody& plank = site.add(
        plank_shape, 1, placed(hinges[i] + along / 2, about_z(btAtan2(along.y(), along.x()))));
    add_hinge(site, *previous, plank, hinges[i]);
    previous = &plank;
  }
  add_hinge(site, *previous, far_bank, hinges.back());

  // The load starts just clear of the planks below it, which rise no higher than this hinge.
  const btScalar deck = hinges[(site.size + 1) / 2 + 1].y() + kThickness / 2;
  site.add(site.box(kLoadSide, kLoadSide, kLoadSide), site.mass_ratio,
           placed({0, deck + kLoadSide / 2, 0}));
}

void vehicle(const Site& site) {
  constexpr btScalar kHalfGauge = 0.9;
  constexpr btScalar kWheelMass = 20;
  constexpr btScalar kChassisMass = 200;
  site.add_ground(2 * kTrackRadius + times(site.size, 1));
  add_bumps(site);
  add_crates(site);

  auto& tyre = site.scene.make<btCylinderShapeX>(btVector3(0.15, kWheelRadius, kWheelRadius));
  std::vector<btRigidBody*> wheels;
  for (const btScalar x : {btScalar{0}, kWheelbase}) {
    for (const btScalar z : {kTrackRadius - kHalfGauge, kTrackRadius + kHalfGauge}) {
      wheels.push_back(&site.add(tyre, kWheelMass, wheel_pose(x, z)));
    }
  }
  btRigidBody& chassis = site.add(site.box(3, 0.4, 1.2), kChassisMass * site.mass_ratio,
                                  placed({kWheelbase / 2, 0.7, kTrackRadius}));
  for (btRigidBody* wheel : wheels) add_suspension(site, chassis, *wheel);
}

}  // namespace stiction::built_in
