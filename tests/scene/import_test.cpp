#include "stiction/scene/import.hpp"

#include <BulletCollision/CollisionShapes/btHeightfieldTerrainShape.h>
#include <BulletFileLoader/btBulletFile.h>
#include <BulletWorldImporter/btBulletWorldImporter.h>

#include <cstring>
#include <fstream>
#include <limits>
#include <random>
#include <set>
#include <sstream>

#include "kernels/backend_test.hpp"
#include "scene/observe.hpp"
#include "scene/saved_scene.hpp"
#include "stiction/scene/built_in.hpp"
#include "stiction/scene/bullet_solver.hpp"
#include "support/capped.hpp"

namespace stiction::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

constexpr std::size_t kHeaderSize = 12;

class Import : public FileTest {
 protected:
  ImportedScene load(std::string_view bytes) { return import_scene(write("scene.bullet", bytes)); }
  ImportedScene reload(Scene& scene) { return load(serialized(scene)); }
  std::string refusal(std::string_view bytes) {
    return refusal_of([&] { load(bytes); });
  }
};

btScalar distance(const btTransform& a, const btTransform& b) {
  return a.getOrigin().distance(b.getOrigin()) + (a({1, 0, 0}) - b({1, 0, 0})).length() +
         (a({0, 1, 0}) - b({0, 1, 0})).length();
}

/// The same bodies, of the same shapes, in the same places.
void expect_alike(Scene& scene, Scene& original, btScalar tolerance) {
  ASSERT_EQ(scene.world().getNumCollisionObjects(), original.world().getNumCollisionObjects());
  EXPECT_EQ(scene.world().getNumConstraints(), original.world().getNumConstraints());
  for (int i = 0; i < scene.world().getNumCollisionObjects(); ++i) {
    SCOPED_TRACE("body " + std::to_string(i));
    const btRigidBody& body = body_of(scene, i);
    const btRigidBody& expected = body_of(original, i);
    EXPECT_EQ(body.getCollisionShape()->getShapeType(),
              expected.getCollisionShape()->getShapeType());
    EXPECT_FLOAT_EQ(body.getInvMass(), expected.getInvMass());
    EXPECT_LE(distance(body.getWorldTransform(), expected.getWorldTransform()), tolerance);
    std::array<btVector3, 4> corners;
    body.getAabb(corners[0], corners[1]);
    expected.getAabb(corners[2], corners[3]);
    EXPECT_LE(corners[0].distance(corners[2]) + corners[1].distance(corners[3]), tolerance);
  }
}

/// Where the header of each chunk starts. The last is the DNA's.
std::vector<std::size_t> chunk_starts(const std::string& bytes) {
  std::vector<std::size_t> starts;
  for (std::size_t start = kHeaderSize; start < bytes.size();) {
    btChunk header{};
    std::memcpy(&header, &bytes[start], sizeof header);
    starts.push_back(start);
    start += sizeof header + header.m_length;
  }
  return starts;
}

/// `bytes` after `edit` has changed the first struct in the n-th chunk with this code.
template <class Data, class Edit>
std::string edited(std::string bytes, std::string_view code, int n, const Edit& edit) {
  for (const std::size_t start : chunk_starts(bytes)) {
    if (bytes.compare(start, code.size(), code) != 0 || n-- != 0) continue;
    btChunk header{};
    Data data{};
    std::memcpy(&header, &bytes[start], sizeof header);
    std::memcpy(&data, &bytes[start + sizeof header], sizeof data);
    edit(data, header);
    std::memcpy(&bytes[start], &header, sizeof header);
    std::memcpy(&bytes[start + sizeof header], &data, sizeof data);
  }
  return bytes;
}

TEST_F(Import, RestoresEveryShape) {
  Scene original = every_shape();
  ImportedScene copy = reload(original);
  EXPECT_THAT(copy.notices, IsEmpty());
  expect_alike(copy.scene, original, 1e-5);
  advance(original, 40);
  advance(copy.scene, 40);
  EXPECT_GT(contact_count(original), 5);
  expect_alike(copy.scene, original, 1e-3);
}

TEST_F(Import, RestoresEveryJoint) {
  Scene original = every_joint();
  ImportedScene copy = reload(original);
  EXPECT_THAT(copy.notices, ElementsAre(AllOf(HasSubstr("no motors"), HasSubstr("(3)"))));
  advance(original, 40);
  advance(copy.scene, 40);
  expect_alike(copy.scene, original, 1e-3);
  EXPECT_FALSE(copy.scene.world().getConstraint(0)->isEnabled());
}

TEST_F(Import, RestoresWhatTheStockImporterDrops) {
  Scene original;
  original.world().setGravity({0, 0, -3});
  original.world().getSolverInfo().m_numIterations = 37;
  auto& shape = original.make<btSphereShape>(1);
  btRigidBody& saved = original.add_body(shape, 2, at(1, 2, 3));
  saved.setMassProps(2, {1, 2, 4});
  saved.setLinearVelocity({1, 2, 3});
  saved.setAngularVelocity({4, 5, 6});
  saved.setLinearFactor({1, 0.5, 0});
  saved.applyCentralForce({8, 8, 8});
  saved.setDamping(0.25, 0.5);
  saved.setGravity({0, 7, 0});
  saved.setRollingFriction(0.125);
  saved.setAnisotropicFriction({1, 0.5, 0.25});
  saved.setContactStiffnessAndDamping(1000, 10);
  saved.setCcdMotionThreshold(0.5);
  saved.forceActivationState(ISLAND_SLEEPING);
  saved.getBroadphaseHandle()->m_collisionFilterMask = 64;
  original.add_body(shape, 0, at(9, 0, 0)).setCollisionFlags(btRigidBody::CF_KINEMATIC_OBJECT);

  ImportedScene copy = reload(original);
  EXPECT_EQ(copy.scene.world().getGravity(), btVector3(0, 0, -3));
  EXPECT_EQ(copy.scene.world().getSolverInfo().m_numIterations, 37);
  const btRigidBody& body = body_of(copy.scene, 0);
  EXPECT_EQ(body.getLocalInertia(), btVector3(1, 2, 4));
  EXPECT_EQ(body.getLinearVelocity(), btVector3(1, 2, 3));
  EXPECT_EQ(body.getAngularVelocity(), btVector3(4, 5, 6));
  EXPECT_EQ(body.getLinearFactor(), btVector3(1, 0.5, 0));
  EXPECT_EQ(body.getTotalForce(), btVector3(8, 4, 0));
  EXPECT_EQ(body.getLinearDamping(), 0.25);
  EXPECT_EQ(body.getAngularDamping(), 0.5);
  EXPECT_EQ(body.getGravity(), btVector3(0, 7, 0));
  EXPECT_EQ(body.getRollingFriction(), 0.125);
  EXPECT_EQ(body.getAnisotropicFriction(), btVector3(1, 0.5, 0.25));
  EXPECT_EQ(body.getContactStiffness(), 1000);
  EXPECT_EQ(body.getCollisionFlags(), saved.getCollisionFlags());
  EXPECT_EQ(body.getCcdMotionThreshold(), 0.5);
  EXPECT_EQ(body.getActivationState(), ISLAND_SLEEPING);
  EXPECT_EQ(body.getBroadphaseHandle()->m_collisionFilterMask, 64);
  EXPECT_TRUE(body_of(copy.scene, 1).isKinematicObject());
  EXPECT_THAT(copy.notices, ElementsAre(StartsWith("kinematic bodies stand still")));
}

TEST_F(Import, ReadsTheOtherByteOrder) {
  Scene original = every_joint();
  std::string bytes = serialized(original);
  if (sizeof(btScalar) == 8) GTEST_SKIP() << "Bullet cannot swap its own padded structs";
  bParse::btBulletFile file(bytes.data(), static_cast<int>(bytes.size()));
  file.parse(0);
  file.preSwap();
  ASSERT_EQ(bytes[8], 'V');
  ImportedScene copy = load(bytes);
  expect_alike(copy.scene, original, 1e-5);
}

TEST_F(Import, AnchorsAJointWhoseOtherBodyIsNotInTheFile) {
  Scene original;
  btRigidBody& bob = original.add_body(original.make<btSphereShape>(0.25), 1, at(0, 9, 0));
  auto& hook = original.make<btRigidBody>(0, nullptr, nullptr);
  hook.setWorldTransform(at(0, 10, 0));
  original.world().addConstraint(
      &original.make<btPoint2PointConstraint>(bob, hook, btVector3(0, 1, 0), btVector3(0, 0, 0)));
  ImportedScene copy = reload(original);
  EXPECT_THAT(copy.notices, ElementsAre(HasSubstr("anchored where they stand")));
  advance(copy.scene, 30);
  expect_alike(copy.scene, original, 1e-3);
}

TEST_F(Import, ReportsWhatItLeavesOutAndPrintsNothing) {
  Scene original = make_scene("gripper");
  static constexpr std::array<float, 4> kHeights{};
  btRigidBody& terrain =
      original.add_body(original.make<btHeightfieldTerrainShape>(
                            2, 2, kHeights.data(), btScalar{-1}, btScalar{1}, 1, false),
                        0, at(0, -20, 0));
  original.world().addConstraint(&original.make<btGearConstraint>(
      terrain, body_of(original, 6), btVector3(1, 0, 0), btVector3(1, 0, 0)));
  ::testing::internal::CaptureStdout();
  const ImportedScene copy = reload(original);
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "");
  EXPECT_EQ(copy.scene.world().getNumCollisionObjects(), 2);
  EXPECT_THAT(copy.notices,
              ElementsAre(StartsWith("bodies are left out"), StartsWith("heightfields are left"),
                          StartsWith("joints are left out"), StartsWith("multibodies are left")));
}

TEST_F(Import, RefusesWhatIsNotAScene) {
  Scene empty;
  EXPECT_THAT(refusal(serialized(empty)), HasSubstr("holds no body"));
  EXPECT_EQ(refusal(""), path("scene.bullet") + ": is empty");
  EXPECT_THAT(refusal("BLENDER-v279REND"), HasSubstr("is not a .bullet file"));
  EXPECT_THAT(refusal("BULLET points are not prose"), HasSubstr("header"));
  EXPECT_THAT(refusal_of([&] { import_scene(path("none")); }), HasSubstr("No such file"));
  EXPECT_THAT(refusal_of([&] { import_scene(path("")); }), HasSubstr("Is a directory"));
}

using ImportLimits = CappedTest;

TEST_F(ImportLimits, RefuseALargeFileUnread) {
  const auto refusal_at = [&](std::uintmax_t bytes) {
    const std::string huge = padded("BULLETf-v324", bytes);
    return capped_refusal([&] { import_scene(huge); });
  };
  EXPECT_THAT(refusal_at(std::uintmax_t{2} << 30), HasSubstr("larger than 2 GiB"));
  EXPECT_THAT(refusal_at(std::uintmax_t{1} << 30), HasSubstr("needs more memory"));
}

TEST_F(Import, RefusesEveryTruncation) {
  Scene original = make_scene("chain", {.size = 2});
  const std::string bytes = serialized(original);
  std::set<std::size_t> lengths;
  const auto around = [&](std::size_t place) {
    for (std::size_t i = place - 6; i < std::min(place + sizeof(btChunk) + 6, bytes.size()); ++i) {
      lengths.insert(i);
    }
  };
  around(7);
  for (const std::size_t start : chunk_starts(bytes)) around(start);
  for (const char* section : {"NAME", "TYPE", "TLEN", "STRC"}) around(bytes.find(section));
  around(bytes.size());
  for (std::size_t length = 1; length < bytes.size(); length += 211) lengths.insert(length);

  // Without the header of the DNA's chunk, it is laid out as in 2.76.
  const std::string bare = std::string(bytes).erase(chunk_starts(bytes).back(), sizeof(btChunk));
  ASSERT_EQ(refusal(bare), "accepted");
  for (const std::size_t length : lengths) {
    EXPECT_THAT(refusal(bytes.substr(0, length)), HasSubstr("is truncated")) << length;
    if (length <= sizeof(btChunk)) continue;
    EXPECT_THAT(refusal(bare.substr(0, length - sizeof(btChunk))), HasSubstr("is truncated"));
  }
}

TEST_F(Import, NamesTheDamage) {
  Scene original = every_shape();
  const std::string bytes = serialized(original);
  const auto body_refusal = [&](const auto& edit) {
    return refusal(edited<btRigidBodyData>(bytes, "RBDY", 1, edit));
  };
  EXPECT_THAT(body_refusal([](auto& body, auto&) {
                body.m_linearVelocity.m_floats[1] = std::numeric_limits<btScalar>::quiet_NaN();
              }),
              HasSubstr("body 1: m_linearVelocity is NaN"));
  EXPECT_THAT(body_refusal([](auto& body, auto&) { body.m_inverseMass = -1; }),
              HasSubstr("m_inverseMass is negative"));
  EXPECT_THAT(body_refusal([](auto& body, auto&) { body.m_collisionObjectData = {}; }),
              HasSubstr("m_collisionShape points to no SHAP chunk"));
  EXPECT_THAT(body_refusal([](auto&, auto& chunk) { chunk.m_dna_nr = 9999; }),
              HasSubstr("not in the DNA"));
  EXPECT_THAT(body_refusal([](auto&, auto& chunk) { chunk.m_chunkCode += 2; }),
              HasSubstr("code TBDY"));

  constexpr int kHull = 6;
  EXPECT_THAT(refusal(edited<btConvexHullShapeData>(
                  bytes, "SHAP", kHull, [](auto& hull, auto&) { hull.m_numUnscaledPoints = 5; })),
              HasSubstr("not 5"));
  const std::array<int, 6> corners{0, 2, 1, 0, 1, 3};
  std::string far_index = bytes;
  far_index[bytes.find(std::string_view(reinterpret_cast<const char*>(&corners), sizeof corners))] =
      4;
  EXPECT_THAT(refusal(far_index), HasSubstr("a vertex index is 4"));
}

TEST_F(Import, RefusesACompoundThatContainsItself) {
  Scene original;
  auto& compound = original.make<btCompoundShape>();
  compound.addChildShape(at(0, 0, 0), &original.make<btSphereShape>(1));
  original.add_body(compound, 1, at(0, 0, 0));
  void* address = nullptr;
  const std::string bytes = edited<btCompoundShapeData>(
      serialized(original), "SHAP", 0, [&](auto&, auto& chunk) { address = chunk.m_oldPtr; });
  EXPECT_THAT(
      refusal(edited<btCompoundShapeChildData>(bytes, "ARAY", 0,
                                               [&](auto& child, auto&) {
                                                 child.m_childShape =
                                                     static_cast<btCollisionShapeData*>(address);
                                               })),
      HasSubstr("contains itself"));
}

/// Overwrites a few words, more often among the chunks than in the DNA.
std::string corrupted(std::string bytes, std::mt19937& random) {
  constexpr std::array<std::uint32_t, 8> kWords{0,          1,          0xffffffff, 0x7fffffff,
                                                0x80000000, 0x7f800000, 0x5d000000, 0x00010000};
  const std::size_t reach = random() % 4 == 0 ? bytes.size() : chunk_starts(bytes).back();
  for (auto left = 1 + random() % 4; left > 0; --left) {
    char* const place = &bytes[random() % (reach / 4) * 4];
    if (random() % 2 == 0) {
      std::memcpy(place, &kWords[random() % kWords.size()], 4);
    } else {
      char& byte = place[random() % 4];
      byte = static_cast<char>(byte ^ (1 << random() % 8));
    }
  }
  return bytes;
}

TEST_F(Import, CorruptedFilesAreRefusedOrRun) {
  // The same files every time, unless --gtest_shuffle asks for others.
  std::mt19937 random(::testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle));
  for (Scene (*const make)() : {every_shape, every_joint}) {
    Scene original = make();
    const std::string bytes = serialized(original);
    int accepted = 0;
    constexpr int kTrials = 250;
    for (int trial = 0; trial < kTrials; ++trial) {
      refusal_of([&] {
        ImportedScene copy = load(corrupted(bytes, random));
        const bool whole = copy.scene.world().getNumCollisionObjects() ==
                           original.world().getNumCollisionObjects();
        EXPECT_TRUE(whole || !copy.notices.empty()) << trial;
        advance(copy.scene, 3);
        ++accepted;
      });
    }
    EXPECT_GT(accepted, kTrials / 10);
    EXPECT_LT(accepted, kTrials * 9 / 10);
  }
}

TEST(RealScenes, HaveTheBodiesThatTheStockImporterFinds) {
  const auto files = outside_files("bullet", ".bullet");
  if (files.empty()) GTEST_SKIP() << "STICTION_DATA_DIR has no .bullet files";
  for (const auto& file : files) {
    SCOPED_TRACE(file);
    if (file.stem() == "early_format") {
      EXPECT_THAT(refusal_of([&] { import_scene(file); }), HasSubstr("format too early"));
      continue;
    }
    Scene stock;
    btBulletWorldImporter importer(&stock.world());
    ASSERT_TRUE(importer.loadFile(file.c_str()));
    ImportedScene ours = import_scene(file);
    expect_alike(ours.scene, stock, 4e-3);  // It drops the margin of a compound: 1 mm in one file.
    importer.deleteAllData();
  }
}

/// A line of reference.tsv: what 120 steps with Bullet's own importer and solver gave.
struct Reference {
  std::string file;
  int bodies = 0;
  int joints = 0;
  int contacts = 0;
  double penetration = 0;
  double speed = 0;
};

std::vector<Reference> read_references(const std::filesystem::path& table) {
  std::vector<Reference> references;
  std::ifstream lines(table);
  for (std::string line; std::getline(lines, line);) {
    Reference row;
    if (std::istringstream(line) >> row.file >> row.bodies >> row.joints >> row.contacts >>
        row.penetration >> row.speed) {
      references.push_back(row);
    }
  }
  return references;
}

/// The files start with velocities that the reference drops, and tumbling is chaotic, so this asks
/// only for what an explosion would break.
void expect_calm_run(Scene& scene, const Reference& reference, const Device& device) {
  constexpr btScalar kSpeedOfFreeFall = 20;
#ifdef NDEBUG
  BulletSolver solver(device);
#else
  BulletSolver solver(device, {.max_iterations = 10});  // Sanitized sweeps are slow.
#endif
  scene.set_solver(&solver);
  for (int step = 0; step < 120; ++step) {
    scene.step();
    ASSERT_THAT(solver.last_step().faults, IsEmpty()) << solver.last_step().faults[0].message;
    ASSERT_EQ(solver.last_step().device_failure, "");
  }
  for (int i = 0; i < reference.bodies; ++i) {
    ASSERT_LT(body_of(scene, i).getLinearVelocity().length(), reference.speed + kSpeedOfFreeFall);
  }
  EXPECT_LT(deepest_overlap(scene), 3 * reference.penetration + 0.05);
}

class RealSceneRuns : public BackendTest {};

TEST_P(RealSceneRuns, HaveTheListedCountsAndStayCalm) {
  const auto tables = outside_files("bullet", ".tsv");
  if (tables.empty()) GTEST_SKIP() << "STICTION_DATA_DIR has no bullet/reference.tsv";
  const std::vector<Reference> references = read_references(tables.front());
  ASSERT_FALSE(references.empty());
  for (const Reference& reference : references) {
    SCOPED_TRACE(reference.file);
    Scene scene = import_scene(tables.front().parent_path() / reference.file).scene;
    ASSERT_EQ(scene.world().getNumCollisionObjects(), reference.bodies);
    EXPECT_EQ(scene.world().getNumConstraints(), reference.joints);
    expect_calm_run(scene, reference, on_gpu() ? Device::cuda() : Device::cpu(1));
  }
}

INSTANTIATE_TEST_SUITE_P(On, RealSceneRuns, every_backend(), backend_label);

}  // namespace
}  // namespace stiction::testing
