#include <algorithm>
#include <map>
#include <numbers>

#include "box_collision.hpp"
#include "device_boxes/fixture.hpp"
#include "device_boxes/wall.hpp"

namespace device_boxes::testing {
namespace {

constexpr Vec3 kBrick{0.2F, 0.075F, 0.1F};
constexpr float kEighthTurn = std::numbers::pi_v<float> / 4;

Body turned(Body body, Vec3 turn) {
  body.orientation = rotation_by(turn) * body.orientation;
  return body;
}

/// Negative within the body.
float distance_to(const Body& body, Vec3 point) {
  const Vec3 local = transpose_times(axes_of(body.orientation), point - body.position);
  if (body.shape == Shape::sphere) return length(local) - body.half_extents.x;
  const Vec3 beyond = abs(local) - body.half_extents;
  return length(max(beyond, {})) + std::min(beyond[largest_axis(beyond)], 0.0F);
}

class NarrowPhase : public BackendTest {
 protected:
  /// Places copies of two bodies in random poses, above the ground and apart. Each copy must have
  /// `count` contacts with this gap, and with a normal along y as the bodies are given.
  static void expect_contacts(const Body& upper, const Body& lower, int count, float gap) {
    constexpr int kCopies = 16;
    Random random;
    std::vector<Body> bodies;
    std::vector<Vec3> normals;
    for (int copy = 0; copy < kCopies; ++copy) {
      const Quaternion turn = random.orientation();
      const bool upper_is_a = copy % 2 == 0;
      for (Body body : {upper_is_a ? lower : upper, upper_is_a ? upper : lower}) {
        body.position = Vec3{0, 3, 3 * static_cast<float>(copy)} + rotate(turn, body.position);
        body.orientation = turn * body.orientation;
        bodies.push_back(body);
      }
      normals.push_back(rotate(turn, {0, upper_is_a ? 1.0F : -1.0F, 0}));
    }
    const std::vector<Contact> contacts = detect(device(), bodies).contacts;
    EXPECT_EQ(std::ssize(contacts), kCopies * count);
    for (const Contact& contact : contacts) {
      EXPECT_NEAR(contact.gap, gap, 1e-5);
      EXPECT_LT(length(to_vec3(contact.normal) - normals[contact.a / 2]), 1e-4);
      for (const int body : {contact.a, contact.b}) {
        EXPECT_LT(std::abs(distance_to(bodies[body], to_vec3(contact.point))),
                  std::abs(gap) / 2 + 1e-5);
      }
    }
  }
};

TEST_P(NarrowPhase, SmallSpheresMeetInOnePoint) {
  const Body brick = make_box(kBrick, 1, {0, -kBrick.y, 0});
  for (const float gap : {-0.01F, 0.0F, 0.003F}) {
    const Body ball = make_sphere(0.3F, 1, {0.1F, 0.3F + gap, 0});
    expect_contacts(ball, make_sphere(0.2F, 1, {0.1F, -0.2F, 0}), 1, gap);
    expect_contacts(ball, brick, 1, gap);
    const Body cube =
        make_box({0.1F, 0.1F, 0.1F}, 1, {0.1F, -0.1F * std::numbers::sqrt2_v<float>, 0});
    expect_contacts(ball, turned(cube, {kEighthTurn, 0, 0}), 1, gap);
  }
}

TEST_P(NarrowPhase, SmallBoxesMeetInFacesEdgesAndCrossings) {
  const Body brick = make_box(kBrick, 1, {0, -kBrick.y, 0});
  const Vec3 beam{0.3F, 0.1F, 0.1F};
  const float ridge = 0.1F * std::numbers::sqrt2_v<float>;
  for (const float gap : {-0.01F, 0.0F, 0.003F}) {
    const Body above = make_box(kBrick, 1, {0, kBrick.y + gap, 0});
    expect_contacts(above, brick, 4, gap);
    expect_contacts(turned(above, {0, 0.4F, 0}), brick, 4, gap);
    expect_contacts(make_box(kBrick, 1, {0.2F, kBrick.y + gap, 0.05F}), brick, 4, gap);

    const Body on_edge = turned(make_box(beam, 1, {0, ridge + gap, 0}), {kEighthTurn, 0, 0});
    expect_contacts(on_edge, brick, 2, gap);
    const Body roof = turned(make_box(beam, 1, {0, -ridge, 0}), {kEighthTurn, 0, 0});
    expect_contacts(on_edge, turned(roof, {0, 1, 0}), 1, gap);
  }
}

TEST_P(NarrowPhase, BoxesThatShareOnlyAnEdgeOrACornerHaveNoContact) {
  for (const Vec3 offset : {Vec3{2, 2, 0}, Vec3{2, 2, 1}, Vec3{0, 2, -2}, Vec3{2, 2, 2}}) {
    expect_contacts(make_box(kBrick, 1, offset * kBrick), make_box(kBrick, 1, {}), 0, 0);
  }
}

TEST_P(NarrowPhase, ASphereWithinABoxLeavesByTheNearestFace) {
  const std::vector bodies{make_box({1, 1, 1}, 1, {0, 5, 0}), make_sphere(0.1F, 1, {0, 5, -0.7F})};
  const std::vector<Contact> contacts = detect(device(), bodies).contacts;
  ASSERT_EQ(contacts.size(), 1);
  EXPECT_EQ(to_vec3(contacts[0].normal), (Vec3{0, 0, -1}));
  EXPECT_NEAR(contacts[0].gap, -0.4, 1e-6);
}

TEST_P(NarrowPhase, TheGroundMeetsTheLowestPoint) {
  Random random;
  std::vector<Body> bodies;
  for (int i = 0; i < 200; ++i) {
    Body& body = bodies.emplace_back(random.body(0.3F, {static_cast<float>(2 * i), 0, 0}));
    const Vec3 up = transpose_times(axes_of(body.orientation), {0, 1, 0});
    body.position.y =
        body.shape == Shape::box ? dot(abs(up), body.half_extents) : body.half_extents.x;
  }
  std::vector<float> least_gaps(bodies.size(), HUGE_VALF);
  for (const Contact& contact : detect(device(), bodies).contacts) {
    EXPECT_EQ(contact.b, stiction::kGround);
    EXPECT_EQ(to_vec3(contact.normal), (Vec3{0, 1, 0}));
    least_gaps[contact.a] = std::min(least_gaps[contact.a], contact.gap);
  }
  for (const float gap : least_gaps) EXPECT_NEAR(gap, 0, 1e-6);
}

TEST_P(NarrowPhase, RandomBodiesThatOverlapHaveContactsOnBothSurfaces) {
  Random random;
  std::vector<Body> bodies;
  std::vector<bool> overlaps;
  for (int pair = 0; pair < 1000; ++pair) {
    const Body b = random.body(0.2F, {0, 2 + 2 * static_cast<float>(pair % 32),
                                      2 * std::floor(static_cast<float>(pair) / 32)});
    const Body a =
        random.body(0.2F, b.position + random.between(0.28F, 0.45F) * random.direction());
    bodies.insert(bodies.end(), {b, a});
    bool found = false;
    for (int probe = 0; probe < 300 && !found; ++probe) {
      const Vec3 point = (a.position + b.position) / 2 + random.within(0.12F);
      found = std::max(distance_to(a, point), distance_to(b, point)) < -2e-3F;
    }
    overlaps.push_back(found);
  }

  std::vector<float> least_gaps(overlaps.size(), HUGE_VALF);
  for (const Contact& contact : detect(device(), bodies).contacts) {
    least_gaps[contact.a / 2] = std::min(least_gaps[contact.a / 2], contact.gap);
    const Vec3 half_gap = contact.gap / 2 * to_vec3(contact.normal);
    EXPECT_NEAR(distance_to(bodies[contact.a], to_vec3(contact.point) + half_gap), 0, 1e-4);
    EXPECT_NEAR(distance_to(bodies[contact.b], to_vec3(contact.point) - half_gap), 0, 1e-4);
  }
  EXPECT_GT(std::ranges::count(overlaps, true), 200);
  for (std::size_t pair = 0; pair < overlaps.size(); ++pair) {
    EXPECT_TRUE(!overlaps[pair] || least_gaps[pair] < 0) << "pair " << pair;
  }
}

TEST_P(NarrowPhase, AWallFarOutHasExactGapsAndTheSamePointsWhenShaken) {
  std::vector<Body> bodies = Wall(5000).bodies();
  for (Body& body : bodies) body.position.x += 200;
  const std::vector<Contact> contacts = detect(device(), bodies).contacts;
  EXPECT_NEAR(static_cast<double>(contacts.size()) / 5000, 10, 0.5);
  for (const Contact& contact : contacts) {
    ASSERT_NEAR(contact.gap, 0, 1e-6);
    ASSERT_EQ(to_vec3(contact.normal), (Vec3{0, 1, 0}));
  }

  Random random;
  for (Body& body : bodies) {
    body = turned(body, random.within(1e-4F));
    body.position = body.position + random.within(2e-5F);
  }
  std::multimap<std::pair<int, int>, Vec3> points;
  for (const Contact& contact : detect(device(), bodies).contacts) {
    points.emplace(std::pair(contact.a, contact.b), to_vec3(contact.point));
  }
  ASSERT_EQ(points.size(), contacts.size());
  for (const Contact& contact : contacts) {
    const auto [first, end] = points.equal_range({contact.a, contact.b});
    ASSERT_TRUE(std::any_of(first, end, [&](const auto& entry) {
      return length(entry.second - to_vec3(contact.point)) < 3e-4F;
    }));
  }
}

TEST(BoxManifold, IsNotEmptyWhereAPlateCutsThroughTheRimOfAnother) {
  const Box a{{-0.294286F, 0.007639F, 0.179420F},
              {{-0.184231F, -0.781034F, -0.596695F},
               {-0.483429F, -0.456573F, 0.746885F},
               {-0.855778F, 0.426059F, -0.293460F}},
              {0.013738F, 0.180283F, 0.151523F}};
  const Box b{{},
              {{-0.630926F, -0.406019F, -0.661121F},
               {0.757352F, -0.507240F, -0.411248F},
               {-0.168372F, -0.760169F, 0.627530F}},
              {0.009359F, 0.101817F, 0.204052F}};
  const Manifold manifold = collide(a, b, {}, 0.01F);
  ASSERT_EQ(manifold.count, 1);
  EXPECT_NEAR(manifold.points[0].gap, -5.2e-4, 1e-5);
}

INSTANTIATE_TEST_SUITE_P(, NarrowPhase, every_backend(), backend_label);

}  // namespace
}  // namespace device_boxes::testing
