#include "rigid/shapes_scene.hpp"

#include <BulletCollision/CollisionShapes/btHeightfieldTerrainShape.h>
#include <BulletCollision/Gimpact/btGImpactShape.h>

#include <array>
#include <cmath>
#include <vector>

namespace stiction::viewer {
namespace {

constexpr btScalar kBodyFriction = 0.7071;

btTransform standing_at(const btVector3& place, btScalar turn = 0) {
  return btTransform(btQuaternion(btVector3(1, 2, 3).normalized(), turn), place);
}

/// Its base is a square from -1 to 1, at y = -1/4.
btTriangleMesh& pyramid_mesh(Scene& scene) {
  auto& mesh = scene.make<btTriangleMesh>();
  const std::array<btVector3, 4> base{
      {{-1, -0.25, -1}, {-1, -0.25, 1}, {1, -0.25, 1}, {1, -0.25, -1}}};
  for (int i = 0; i < 4; ++i) mesh.addTriangle(base[i], base[(i + 1) % 4], {0, 0.75, 0});
  mesh.addTriangle(base[0], base[2], base[1]);
  mesh.addTriangle(base[0], base[3], base[2]);
  return mesh;
}

// A ring of hills with waves in it, which falls to the plane at the edge.
void add_terrain(Scene& scene) {
  constexpr int kPoints = 29;
  constexpr float kPitch = 0.5;
  constexpr float kHighest = 2;
  auto& heights = scene.make<std::vector<float>>();
  for (int row = -kPoints / 2; row <= kPoints / 2; ++row) {
    for (int column = -kPoints / 2; column <= kPoints / 2; ++column) {
      const float x = kPitch * static_cast<float>(column);
      const float z = kPitch * static_cast<float>(row);
      const float radius = std::hypot(x, z);
      const float ring = std::exp(-std::pow((radius - 4.4F) / 1.4F, 2.0F));
      const float floor = radius < 4.4F ? 0.3F : 0.4F * ring - 0.1F;
      heights.push_back(floor + ring * (0.75F + 0.3F * std::sin(1.1F * x) * std::cos(0.9F * z)));
    }
  }
  auto& terrain = scene.make<btHeightfieldTerrainShape>(
      kPoints, kPoints, heights.data(), btScalar{-kHighest}, btScalar{kHighest}, 1, false);
  terrain.setLocalScaling({kPitch, 1, kPitch});
  scene.add_body(terrain, 0, standing_at({0, 0, 0}));
}

void add_fixtures(Scene& scene) {
  scene.add_body(scene.make<btStaticPlaneShape>(btVector3(0, 1, 0), 0), 0, standing_at({0, 0, 0}));
  add_terrain(scene);
  auto& mesh = scene.make<btBvhTriangleMeshShape>(&pyramid_mesh(scene), true);
  scene.add_body(mesh, 0, standing_at({-6.5, 0.25, -5}));
  scene.add_body(scene.make<btScaledBvhTriangleMeshShape>(&mesh, btVector3(1, 3, 1)), 0,
                 standing_at({2, 0.75, -7.5}));
}

btCollisionShape& gem(Scene& scene) {
  auto& hull = scene.make<btConvexHullShape>();
  for (int i = 0; i < 6; ++i) {
    const btVector3 out =
        btVector3(1, 0, 0).rotate({0, 1, 0}, SIMD_2_PI * static_cast<btScalar>(i) / 6);
    hull.addPoint(out * 0.55 + btVector3(0, 0.1, 0));
    hull.addPoint(out * 0.33 + btVector3(0, 0.35, 0));
  }
  hull.addPoint({0, -0.5, 0});
  return hull;
}

btCollisionShape& pear(Scene& scene) {
  const std::array<btVector3, 2> centres{{{0, -0.15, 0}, {0, 0.4, 0}}};
  const std::array<btScalar, 2> radii{0.42, 0.2};
  return scene.make<btMultiSphereShape>(centres.data(), radii.data(), 2);
}

btCollisionShape& dumbbell(Scene& scene) {
  auto& compound = scene.make<btCompoundShape>();
  auto& weight = scene.make<btCylinderShapeZ>(btVector3(0.35, 0.35, 0.12));
  compound.addChildShape(standing_at({0, 0, -0.45}), &weight);
  compound.addChildShape(standing_at({0, 0, 0.45}), &weight);
  compound.addChildShape(standing_at({0, 0, 0}), &scene.make<btCapsuleShapeZ>(0.09, 1.2));
  return compound;
}

btCollisionShape& moving_pyramid(Scene& scene) {
  auto& shape = scene.make<btGImpactMeshShape>(&pyramid_mesh(scene));
  shape.setLocalScaling({0.45, 0.9, 0.45});
  shape.updateBound();
  return shape;
}

}  // namespace

Scene make_shapes_scene(int layers) {
  constexpr btScalar kPitch = 1.6;
  Scene scene;
  add_fixtures(scene);
  const std::array<btCollisionShape*, 9> shapes{
      &scene.make<btBoxShape>(btVector3(0.5, 0.3, 0.4)),
      &scene.make<btSphereShape>(0.45),
      &scene.make<btCapsuleShape>(0.28, 0.7),
      &scene.make<btCylinderShape>(btVector3(0.38, 0.45, 0.38)),
      &scene.make<btConeShape>(0.42, 0.95),
      &gem(scene),
      &pear(scene),
      &dumbbell(scene),
      &moving_pyramid(scene)};
  for (int i = 0; i < 9 * layers; ++i) {
    const int layer = i / 9;
    const int row = i / 3 % 3;
    const btVector3 cell(static_cast<btScalar>(i % 3 - 1), static_cast<btScalar>(layer + 1),
                         static_cast<btScalar>(row - 1));
    scene.add_body(*shapes[(i + 4 * layer) % 9], 1,
                   standing_at(kPitch * cell, static_cast<btScalar>(i)));
  }
  for (int i = 0; i < scene.world().getNumCollisionObjects(); ++i) {
    scene.world().getCollisionObjectArray()[i]->setFriction(kBodyFriction);
  }
  return scene;
}

}  // namespace stiction::viewer
