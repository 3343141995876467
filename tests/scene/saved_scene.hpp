#pragma once

#include <BulletCollision/Gimpact/btGImpactShape.h>

#include <array>
#include <string>

#include "stiction/scene/scene.hpp"

namespace stiction::testing {

/// The bytes of a .bullet file, from Bullet's own serializer.
inline std::string serialized(Scene& scene) {
  btDefaultSerializer serializer;
  scene.world().serialize(&serializer);
  return {reinterpret_cast<const char*>(serializer.getBufferPointer()),
          static_cast<std::size_t>(serializer.getCurrentBufferSize())};
}

inline btTransform at(btScalar x, btScalar y, btScalar z) {
  return btTransform(btQuaternion(btVector3(1, 2, 3), x / 10), {x, y, z});
}

/// A tetrahedron with indices of this type.
template <class Index>
btTriangleIndexVertexArray& tetrahedron(Scene& scene, PHY_ScalarType index_type) {
  static constexpr std::array<btScalar, 12> kVertices{0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1};
  static constexpr std::array<Index, 12> kCorners{0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3};
  btIndexedMesh part;
  part.m_numTriangles = 4;
  part.m_triangleIndexBase = reinterpret_cast<const unsigned char*>(kCorners.data());
  part.m_triangleIndexStride = 3 * sizeof(Index);
  part.m_numVertices = 4;
  part.m_vertexBase = reinterpret_cast<const unsigned char*>(kVertices.data());
  part.m_vertexStride = 3 * sizeof(btScalar);
  auto& mesh = scene.make<btTriangleIndexVertexArray>();
  mesh.addIndexedMesh(part, index_type);
  return mesh;
}

/// A plane, then a row of bodies with every other shape that the format can hold, all scaled.
inline Scene every_shape() {
  Scene scene;
  scene.add_body(scene.make<btStaticPlaneShape>(btVector3(0, 1, 0), -1), 0, at(0, 0, 0));
  const auto add = [&](btCollisionShape& shape, btScalar mass) {
    shape.setLocalScaling({1, 0.75, 0.5});
    const auto x = static_cast<btScalar>(3 * scene.world().getNumCollisionObjects());
    scene.add_body(shape, mass, at(x, 0.5, 0));
  };
  const btVector3 extents(0.5, 0.25, 0.75);
  const std::array<btVector3, 4> points{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  const std::array<btScalar, 4> radii{0.25, 0.5, 0.25, 0.125};

  add(scene.make<btBoxShape>(extents), 1);
  add(scene.make<btSphereShape>(0.5), 2);
  add(scene.make<btCapsuleShapeX>(0.25, 1), 3);
  add(scene.make<btCylinderShapeZ>(extents), 4);
  add(scene.make<btConeShapeX>(0.5, 1), 5);
  add(scene.make<btConvexHullShape>(points[0].m_floats, 4), 6);
  add(scene.make<btMultiSphereShape>(points.data(), radii.data(), 4), 7);

  auto& compound = scene.make<btCompoundShape>();
  compound.addChildShape(at(0.5, 0, 0), &scene.make<btBoxShape>(extents));
  compound.addChildShape(at(-0.5, 0, 0), &scene.make<btConeShapeZ>(0.25, 0.5));
  add(compound, 8);

  auto& moving = scene.make<btGImpactMeshShape>(&tetrahedron<int>(scene, PHY_INTEGER));
  moving.setLocalScaling({1, 0.75, 0.5});
  moving.updateBound();
  scene.add_body(moving, 9, at(-3, 0.5, 0));

  add(scene.make<btBvhTriangleMeshShape>(&tetrahedron<short>(scene, PHY_SHORT), true), 0);
  auto& mesh = scene.make<btBvhTriangleMeshShape>(&tetrahedron<char>(scene, PHY_UCHAR), true);
  add(scene.make<btScaledBvhTriangleMeshShape>(&mesh, btVector3(1, 1, 1)), 0);
  return scene;
}

/// Each type of joint, with limits and drives at work, holds a spinning box to a post of its own.
inline Scene every_joint() {
  Scene scene;
  auto& box = scene.make<btBoxShape>(btVector3(0.5, 0.25, 0.125));
  const btTransform in_post = at(0, -0.5, 0);
  const btTransform in_box = at(0, 0.5, 0);
  const auto hang = [&](const auto& make_joint) {
    const btVector3 place(0, 0, static_cast<btScalar>(2 * scene.world().getNumCollisionObjects()));
    btRigidBody& post = scene.add_body(box, 0, at(0, 1, place.z()));
    btRigidBody& body = scene.add_body(box, 1, at(0, 0, place.z()));
    body.setAngularVelocity({1, 2, 3});
    body.setLinearVelocity({2, 0, 0});
    scene.world().addConstraint(make_joint(post, body), true);
  };

  hang([&](btRigidBody& a, btRigidBody& b) {
    auto& joint =
        scene.make<btPoint2PointConstraint>(a, b, in_post.getOrigin(), in_box.getOrigin());
    joint.setBreakingImpulseThreshold(0.125);
    return &joint;
  });
  hang([&](btRigidBody& /*a*/, btRigidBody& b) {
    auto& joint = scene.make<btHingeConstraint>(b, in_box.getOrigin(), btVector3(0, 0, 1));
    joint.setLimit(-0.25, 0.5);
    joint.enableAngularMotor(true, 2, 1);
    return &joint;
  });
  hang([&](btRigidBody& a, btRigidBody& b) {
    auto& joint = scene.make<btConeTwistConstraint>(a, b, in_post, in_box);
    joint.setLimit(0.25, 0.5, 0.125);
    return &joint;
  });
  hang([&](btRigidBody& a, btRigidBody& b) {
    auto& joint = scene.make<btSliderConstraint>(a, b, in_post, in_box, true);
    joint.setLowerLinLimit(-0.5);
    joint.setUpperLinLimit(0.25);
    return &joint;
  });
  hang([&](btRigidBody& /*a*/, btRigidBody& b) {
    auto& joint = scene.make<btGeneric6DofConstraint>(b, in_box, true);
    joint.setLinearLowerLimit({0, -0.25, 0});
    joint.setAngularUpperLimit({0.25, 0.25, 0.25});
    joint.setAngularLowerLimit({0, 0, 0});
    return &joint;
  });
  hang([&](btRigidBody& a, btRigidBody& b) {
    auto& joint = scene.make<btGeneric6DofSpringConstraint>(a, b, in_post, in_box, true);
    joint.setLinearLowerLimit({0, 1, 0});
    joint.enableSpring(1, true);
    joint.setStiffness(1, 50);
    return &joint;
  });
  hang([&](btRigidBody& a, btRigidBody& b) {
    auto& joint = scene.make<btGeneric6DofSpring2Constraint>(a, b, in_post, in_box, RO_ZXY);
    joint.setLimit(0, -1, 1);
    joint.enableMotor(0, true);
    joint.setServo(0, true);
    joint.setServoTarget(0, -0.25);
    joint.setTargetVelocity(0, 1);
    joint.setMaxMotorForce(0, 100);
    joint.enableSpring(4, true);
    joint.setStiffness(4, 2);
    joint.setParam(BT_CONSTRAINT_STOP_CFM, 0.125, 1);
    return &joint;
  });
  hang([&](btRigidBody& a, btRigidBody& b) {
    return &scene.make<btFixedConstraint>(a, b, in_post, in_box);
  });
  hang([&](btRigidBody& a, btRigidBody& b) {
    return &scene.make<btGearConstraint>(a, b, btVector3(0, 1, 0), btVector3(0, 0, 1), 2);
  });
  return scene;
}

}  // namespace stiction::testing
