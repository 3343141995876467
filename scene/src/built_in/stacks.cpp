// The scenes that only contacts and gravity hold together.

#include <BulletCollision/CollisionShapes/btConvexPolyhedron.h>

#include <array>
#include <random>

#include "built_in/site.hpp"

namespace stiction::built_in {
namespace {

constexpr btScalar kCubePitch = 1.05;

/// The height of the centre of layer `index`.
btScalar level(int index, btScalar height) { return times(index, height) + height / 2; }

void add_square(const Site& site, btBoxShape& cube, int layer, int count, btScalar shift) {
  for (int i = 0; i < count; ++i) {
    for (int k = 0; k < count; ++k) {
      site.add(cube, site.load(layer),
               placed({in_row(i, count, kCubePitch) + shift, level(layer, 1),
                       in_row(k, count, kCubePitch) + shift}));
    }
  }
}

/// Gives faces to a shape whose corners are numbered by the bits +x, +y and +z. With faces, Bullet
/// finds all the contacts of a pair in one step. Those that it makes itself are rounded to 1e-4 of
/// the shape's size, which would leave gaps.
void add_faces(btPolyhedralConvexShape& shape, const std::array<btVector3, 8>& corners) {
  constexpr std::array<std::array<int, 4>, 6> kAnticlockwise{
      {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4}, {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}}};
  btConvexPolyhedron polyhedron;
  for (const btVector3& corner : corners) polyhedron.m_vertices.push_back(corner);
  for (const auto& indices : kAnticlockwise) {
    const btVector3& first = corners[indices[0]];
    const btVector3 normal =
        (corners[indices[1]] - first).cross(corners[indices[2]] - first).normalized();
    btFace face{{}, {normal.x(), normal.y(), normal.z(), -normal.dot(first)}};
    for (const int index : indices) face.m_indices.push_back(index);
    polyhedron.m_faces.push_back(face);
  }
  polyhedron.initialize();
  shape.setPolyhedralFeatures(polyhedron);
}

/// The corners of a prism between the rectangles (±low.x, low.y, ±low.z) and (±high.x, ...).
std::array<btVector3, 8> corners_between(const btVector3& low, const btVector3& high) {
  std::array<btVector3, 8> corners;
  for (int i = 0; i < 8; ++i) {
    corners[i] =
        ((i & 2) != 0 ? high : low) * btVector3(in_row(i & 1, 2, 2), 1, in_row(i / 4, 2, 2));
  }
  return corners;
}

}  // namespace

void pile(const Site& site) {
  site.add_ground(times(site.size, kCubePitch));
  btBoxShape& cube = site.box(1, 1, 1);
  for (int layer = 0; layer < site.size; ++layer) {
    add_square(site, cube, layer, site.size, times(layer % 2, 0.25));
  }
}

void pyramid(const Site& site) {
  site.add_ground(times(site.size, kCubePitch));
  btBoxShape& cube = site.box(1, 1, 1);
  for (int layer = 0; layer < site.size; ++layer) {
    add_square(site, cube, layer, site.size - layer, 0);
  }
}

void wall(const Site& site) {
  constexpr btScalar kHeight = 0.5;
  site.add_ground(times(site.size, kCubePitch));
  btBoxShape& brick = site.box(1, kHeight, kHeight);
  const btScalar bat_length = 1 - kCubePitch / 2;
  btBoxShape& bat = site.box(bat_length, kHeight, kHeight);
  const btScalar end = in_row(site.size - 1, site.size, kCubePitch) + (1 - bat_length) / 2;

  for (int course = 0; course < site.size; ++course) {
    const btScalar y = level(course, kHeight);
    const int bricks = site.size - course % 2;
    for (int i = 0; i < bricks; ++i) {
      site.add(brick, site.load(course), placed({in_row(i, bricks, kCubePitch), y, 0}));
    }
    if (bricks == site.size) continue;
    for (const btScalar x : {-end, end}) {
      site.add(bat, bat_length * site.load(course), placed({x, y, 0}));
    }
  }
}

void tower(const Site& site) {
  site.add_ground(0);
  btBoxShape& cube = site.box(1, 1, 1);
  for (int layer = 0; layer < site.size; ++layer) add_square(site, cube, layer, 1, 0);
}

void incline(const Site& site) {
  constexpr btScalar kPitch = 1.5;
  site.add_ground(times(site.size, kPitch));
  btBoxShape& slab = site.box(1, 0.5, 1);
  for (int i = 0; i < site.size; ++i) {
    site.add(slab, site.load(i), placed({0, 0.25, in_row(i, site.size, kPitch)}));
  }
}

void dominoes(const Site& site) {
  constexpr btScalar kThickness = 0.15;
  constexpr btScalar kPitch = 0.6;
  constexpr btScalar kFirstRadius = 3;
  constexpr btScalar kGrowth = btScalar{1.5} / SIMD_2_PI;  // Of the radius, for each radian.
  constexpr btScalar kPush = 1.5;                          // rad/s

  // On the spiral r = r₀ + kθ, the arc length is close to s = (r² − r₀²) / 2k.
  const auto radius_at = [&](int index) {
    return btSqrt(kFirstRadius * kFirstRadius + 2 * kGrowth * times(index, kPitch));
  };
  site.add_ground(2 * radius_at(site.size));
  btBoxShape& shape = site.box(0.5, 1, kThickness);
  for (int i = 0; i < site.size; ++i) {
    const btQuaternion turn = about_y((kFirstRadius - radius_at(i)) / kGrowth);
    btRigidBody& domino =
        site.add(shape, site.load(i), placed(quatRotate(turn, {radius_at(i), 0.5, 0}), turn));
    if (i > 0) continue;
    const btVector3 spin(kPush, 0, 0);  // About its leading bottom edge.
    domino.setAngularVelocity(spin);
    domino.setLinearVelocity(spin.cross({0, 0.5, -kThickness / 2}));
  }
}

// Cards of length 1 and thickness t lean in pairs, at α from the vertical. A card stands on its
// inner bottom edge, at sin α from the pair's middle, and its outer top edge is at the height
// cos α + t sin α. No contact needs more friction than about tan α.
void card_house(const Site& site) {
  constexpr btScalar kThickness = 0.04;
  constexpr btScalar kWidth = 0.7;
  constexpr btScalar kMass = 0.1;
  constexpr btScalar kGap = 0.01;
  const btScalar lean = btRadians(17);
  const btScalar height = btCos(lean) + kThickness * btSin(lean);
  const btScalar half_span = btSin(lean) + kThickness * btCos(lean);
  const btScalar pitch = 2 * half_span + 4 * kThickness;

  site.add_ground(times(site.size, pitch));
  btBoxShape& leaning = site.box(kThickness, 1, kWidth);
  btBoxShape& flat = site.box(pitch - kGap, kThickness, kWidth + kThickness);
  for (int storey = 0; storey < site.size; ++storey) {
    const btScalar floor = times(storey, height + kThickness - 2 * kOverlap) - kOverlap;
    const int pairs = site.size - storey;
    for (int i = 0; i < pairs; ++i) {
      const btScalar middle = in_row(i, pairs, pitch);
      if (storey > 0) site.add(flat, kMass, placed({middle, floor + kOverlap - kThickness / 2, 0}));
      for (const btScalar side : {btScalar{-1}, btScalar{1}}) {
        site.add(leaning, kMass * site.load(storey),
                 placed({middle + side * (half_span - kOverlap) / 2, floor + height / 2, 0},
                        about_z(side * lean)));
      }
    }
  }
}

// A semicircle needs a thickness of 0.107 of its mid radius, and a friction of about 0.35.
void arch(const Site& site) {
  const btScalar radius = times(site.size, 0.8) / SIMD_PI;
  const btScalar thickness = radius / 4;
  const btScalar half_angle = SIMD_HALF_PI / static_cast<btScalar>(site.size);

  // A stone is the trapezoid between the chords at the distances a and b from the arch's centre.
  // Its centroid is at 2 (a² + ab + b²) / 3 (a + b).
  const btScalar a = (radius - thickness / 2) * btCos(half_angle);
  const btScalar b = (radius + thickness / 2) * btCos(half_angle);
  const btScalar centroid = 2 * (a * a + a * b + b * b) / (3 * (a + b));
  const btScalar slope = btTan(half_angle);

  site.add_ground(2 * radius);
  auto& ground = dynamic_cast<btBoxShape&>(
      *site.scene.world().getCollisionObjectArray()[0]->getCollisionShape());
  const btVector3 extent = ground.getHalfExtentsWithMargin();
  add_faces(ground, corners_between(extent * btVector3(1, -1, 1), extent));
  site.scene.world().getDispatchInfo().m_enableSatConvex = true;

  const auto corners = corners_between({a * slope + kOverlap, a - centroid, thickness},
                                       {b * slope + kOverlap, b - centroid, thickness});
  auto& stone = site.scene.make<btConvexHullShape>();
  stone.setMargin(btScalar{0.001});
  for (const btVector3& corner : corners) stone.addPoint(corner);
  add_faces(stone, corners);
  for (int laid = 0; laid < site.size; ++laid) {
    const int index = laid % 2 == 0 ? laid / 2 : site.size - 1 - laid / 2;  // The keystone is last.
    const btQuaternion turn = about_z(in_row(index, site.size, 2 * half_angle));
    site.add(stone, site.load(laid), placed(quatRotate(turn, {0, centroid, 0}), turn));
  }
}

void grains(const Site& site) {
  constexpr btScalar kRadius = 0.25;
  constexpr btScalar kPitch = 0.6;
  constexpr btScalar kWall = 0.5;
  const btScalar width = times(site.size, kPitch) + 1;
  const btScalar height = width * btScalar{0.75};

  site.add_ground(width);
  btBoxShape& wall = site.box(width + kWall, height, kWall);
  for (int side = 0; side < 4; ++side) {
    const btQuaternion turn = about_y(times(side, SIMD_HALF_PI));
    const btVector3 centre(kWall / 2, height / 2, (width + kWall) / 2);
    site.add(wall, 0, placed(quatRotate(turn, centre), turn));
  }

  std::minstd_rand random;  // The standard fixes its numbers, unlike those of a distribution.
  const auto scattered = [&](int index) {
    const btScalar room = kPitch - 2 * kRadius;
    return in_row(index, site.size, kPitch) +
           in_row(static_cast<int>(random() % 100), 100, room / 100);
  };
  auto& grain = site.scene.make<btSphereShape>(kRadius);
  for (int layer = 0; layer < site.size; ++layer) {
    for (int i = 0; i < site.size * site.size; ++i) {
      site.add(grain, site.load(layer),
               placed({scattered(i / site.size), level(layer, kPitch), scattered(i % site.size)}));
    }
  }
}

}  // namespace stiction::built_in
