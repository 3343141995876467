#include "stiction/scene/import.hpp"

#include <array>
#include <cerrno>
#include <climits>
#include <fstream>
#include <new>
#include <system_error>

#include "import/reading.hpp"

namespace stiction {
namespace importer {
namespace {

// Bullet's serializer counts its bytes in an int.
constexpr std::size_t kMaxFileBytes = INT_MAX;

constexpr std::size_t kPieceBytes = std::size_t{1} << 16;

std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  const auto read_more = [&](std::size_t count) {
    const std::size_t before = bytes.size();
    bytes.resize(before + count);
    file.read(&bytes[before], static_cast<std::streamsize>(count));
    bytes.resize(before + file.gcount());
    if (file.fail() && !file.eof()) {
      refuse("cannot be read: {}", std::generic_category().message(errno));
    }
  };
  read_more(BulletFile::kHeaderSize);
  BulletFile::machine_of(bytes);

  std::error_code no_size;  // A pipe has none.
  const std::uintmax_t size = std::filesystem::file_size(path, no_size);
  while (!file.eof()) {
    if ((no_size ? bytes.size() : size) > kMaxFileBytes) refuse("is larger than 2 GiB");
    if (!no_size && bytes.capacity() < size) bytes.reserve(size + kPieceBytes);
    read_more(kPieceBytes);
  }
  return bytes;
}

/// Calls `restore` for each chunk with this code, and says which one it was refused for.
template <class Restore>
void for_each(const BulletFile& file, std::string_view code, std::string_view noun,
              const Restore& restore) {
  int index = 0;
  for (const Chunk& chunk : file.chunks()) {
    if (chunk.code != code) continue;
    try {
      restore(file.contents(chunk), chunk.address);
    } catch (const InputError& error) {
      refuse("{} {}: {}", noun, index, error.what());
    }
    ++index;
  }
}

void restore_settings(btContactSolverInfo& info, const Value& data) {
  using Info = btContactSolverInfoData;
  constexpr std::array<std::pair<const char*, btScalar Info::*>, 14> kNumbers{{
      {"m_tau", &Info::m_tau},
      {"m_damping", &Info::m_damping},
      {"m_friction", &Info::m_friction},
      {"m_restitution", &Info::m_restitution},
      {"m_maxErrorReduction", &Info::m_maxErrorReduction},
      {"m_sor", &Info::m_sor},
      {"m_erp", &Info::m_erp},
      {"m_erp2", &Info::m_erp2},
      {"m_globalCfm", &Info::m_globalCfm},
      {"m_splitImpulsePenetrationThreshold", &Info::m_splitImpulsePenetrationThreshold},
      {"m_splitImpulseTurnErp", &Info::m_splitImpulseTurnErp},
      {"m_linearSlop", &Info::m_linearSlop},
      {"m_warmstartingFactor", &Info::m_warmstartingFactor},
      {"m_maxGyroscopicForce", &Info::m_maxGyroscopicForce},
  }};
  for (const auto& [name, member] : kNumbers) {
    if (data.has(name)) info.*member = bound(data[name]);
  }
  info.m_numIterations = data["m_numIterations"].integer(0, kMaxIterations);
  info.m_solverMode = data["m_solverMode"].integer(0, 0xffff);
  info.m_minimumSolverBatchSize = data["m_minimumSolverBatchSize"].integer();
  info.m_splitImpulse = data["m_splitImpulse"].integer();
}

/// Returns whether the file describes its world. Those before 2.81 do not, and then the gravity is
/// that of the first body that has any.
bool restore_world(Loading& loading) {
  btDiscreteDynamicsWorld& world = loading.scene.world();
  bool described = false;
  for_each(loading.file, "DWLD", "world", [&](const Value& data, std::uint64_t /*address*/) {
    world.setGravity(vector(data["m_gravity"]));
    restore_settings(world.getSolverInfo(), data["m_solverInfo"]);
    described = true;
  });
  if (described) return true;

  btVector3 gravity(0, 0, 0);
  for_each(loading.file, "RBDY", "body", [&](const Value& data, std::uint64_t /*address*/) {
    if (gravity.isZero()) gravity = vector(data["m_gravity_acceleration"]);
  });
  world.setGravity(gravity.isZero() ? btVector3(0, -10, 0) : gravity);  // Bullet's default.
  return false;
}

void restore_surface(btRigidBody& body, const Value& data) {
  body.setFriction(bound(data["m_friction"]));
  body.setRestitution(scalar(data["m_restitution"]));
  if (data.has("m_rollingFriction")) body.setRollingFriction(bound(data["m_rollingFriction"]));
  if (const int mode = data["m_hasAnisotropicFriction"].integer(); mode != 0) {
    body.setAnisotropicFriction(vector(data["m_anisotropicFriction"]), mode);
  }
  if ((body.getCollisionFlags() & btCollisionObject::CF_HAS_CONTACT_STIFFNESS_DAMPING) != 0) {
    body.setContactStiffnessAndDamping(bound(data["m_contactStiffness"]),
                                       bound(data["m_contactDamping"]));
  }
  body.setContactProcessingThreshold(bound(data["m_contactProcessingThreshold"]));
  body.setCcdMotionThreshold(bound(data["m_ccdMotionThreshold"]));
  body.setCcdSweptSphereRadius(scalar(data["m_ccdSweptSphereRadius"]));
}

void add_to_world(Loading& loading, btRigidBody& body, const Value& data) {
  // An object that was saved outside a world has neither a group nor a mask.
  if (data.has("m_uniqueId") && data["m_uniqueId"].integer() != -1) {
    loading.scene.world().addRigidBody(&body, data["m_collisionFilterGroup"].integer(),
                                       data["m_collisionFilterMask"].integer());
  } else {
    loading.scene.world().addRigidBody(&body);
  }
  body.forceActivationState(data["m_activationState1"].integer(ACTIVE_TAG, DISABLE_SIMULATION + 1));
  body.setDeactivationTime(bound(data["m_deactivationTime"]));
}

/// Restores what bodies and plain collision objects share. Null if the shape is left out.
btRigidBody* add_object(Loading& loading, const Value& data, std::uint64_t address,
                        btRigidBody::btRigidBodyConstructionInfo info) {
  const auto [entry, is_new] = loading.bodies.try_emplace(address);
  if (!is_new) refuse("another body has the same address");
  info.m_collisionShape = import_shape(loading, data["m_collisionShape"]);
  if (info.m_collisionShape == nullptr) {
    loading.note("bodies are left out along with their shapes");
    return nullptr;
  }

  int flags = data["m_collisionFlags"].integer();
  const bool kinematic = (flags & btCollisionObject::CF_KINEMATIC_OBJECT) != 0;
  if ((flags & btCollisionObject::CF_STATIC_OBJECT) != 0) info.m_mass = 0;
  if (info.m_mass > 0 && info.m_collisionShape->isNonMoving()) {
    loading.note("bodies whose shape is a plane or a static mesh lose their mass");
    info.m_mass = 0;
  }
  if (info.m_mass == 0 && !kinematic) flags |= btCollisionObject::CF_STATIC_OBJECT;
  if (kinematic) loading.note("kinematic bodies stand still until a program moves them");
  if ((flags & btCollisionObject::CF_CUSTOM_MATERIAL_CALLBACK) != 0) {
    loading.note("bodies ask for a contact callback, which a file cannot hold");
  }
  loading.note_name(data);

  info.m_startWorldTransform = pose(data["m_worldTransform"]);
  auto& body = loading.scene.make<btRigidBody>(info);
  body.setCollisionFlags(flags);
  restore_surface(body, data);
  add_to_world(loading, body, data);
  return entry->second = &body;
}

btRigidBody::btRigidBodyConstructionInfo construction_of(const Value& data) {
  const btScalar inverse_mass = magnitude(data["m_inverseMass"]);
  if (inverse_mass > 0 && inverse_mass < 1e-30) refuse("m_inverseMass is {}", inverse_mass);
  btRigidBody::btRigidBodyConstructionInfo info(inverse_mass > 0 ? 1 / inverse_mass : 0, nullptr,
                                                nullptr);
  info.m_linearDamping = scalar(data["m_linearDamping"]);
  info.m_angularDamping = scalar(data["m_angularDamping"]);
  info.m_linearSleepingThreshold = bound(data["m_linearSleepingThreshold"]);
  info.m_angularSleepingThreshold = bound(data["m_angularSleepingThreshold"]);
  info.m_additionalDamping = data["m_additionalDamping"].flag();
  info.m_additionalDampingFactor = scalar(data["m_additionalDampingFactor"]);
  info.m_additionalAngularDampingFactor = scalar(data["m_additionalAngularDampingFactor"]);
  info.m_additionalLinearDampingThresholdSqr = bound(data["m_additionalLinearDampingThresholdSqr"]);
  info.m_additionalAngularDampingThresholdSqr =
      bound(data["m_additionalAngularDampingThresholdSqr"]);
  return info;
}

void restore_motion(btRigidBody& body, const Value& data) {
  // The saved force and torque already include the factors, so those are set afterwards.
  body.applyCentralForce(vector(data["m_totalForce"]));
  body.applyTorque(vector(data["m_totalTorque"]));
  body.setLinearFactor(vector(data["m_linearFactor"]));
  body.setAngularFactor(vector(data["m_angularFactor"]));
  body.setLinearVelocity(vector(data["m_linearVelocity"]));
  body.setAngularVelocity(vector(data["m_angularVelocity"]));
  if (body.getInvMass() == 0) return;
  body.setInvInertiaDiagLocal(vector(data["m_invInertiaLocal"], magnitude));
  body.updateInertiaTensor();
}

void restore_own_gravity(btRigidBody& body, const Value& data, bool world_described) {
  const btVector3 gravity = vector(data["m_gravity_acceleration"]);
  // Without a world, no gravity more likely means that the body was never in one.
  if (body.isStaticOrKinematicObject() || gravity == body.getGravity() ||
      (gravity.isZero() && !world_described)) {
    return;
  }
  body.setFlags(body.getFlags() | BT_DISABLE_WORLD_GRAVITY);
  body.setGravity(gravity);
}

void note_other_chunks(Loading& loading) {
  constexpr std::string_view kReadOrRedundant = "ARAY COBJ CONS DWLD QBVH RBDY SHAP TMAP";
  constexpr std::string_view kPartsOfOthers = "MBLC SBMT SBND";
  for (const Chunk& chunk : loading.file.chunks()) {
    if (!std::ranges::all_of(chunk.code, [](char c) { return c > ' ' && c <= '~'; })) {
      refuse("is damaged: the code of a chunk is not text");
    }
    if (chunk.code == "SBDY") {
      loading.note("soft bodies are left out");
    } else if (chunk.code == "MBDY") {
      loading.note("multibodies are left out, since the format lacks their motors and limits");
    } else if (chunk.code == "CONT") {
      loading.note("saved contacts are left out, and are found anew in the first step");
    } else if (kReadOrRedundant.find(chunk.code) == std::string_view::npos &&
               kPartsOfOthers.find(chunk.code) == std::string_view::npos) {
      refuse("is damaged, or not Bullet's own: it has a chunk with the code {}", chunk.code);
    }
  }
  if (loading.file.bytes_after_end() > 0) loading.note("what follows the DNA is ignored");
}

ImportedScene read_scene(const std::filesystem::path& path) {
  BulletFile file(read_file(path));
  Scene scene;
  Loading loading{file, scene};
  note_other_chunks(loading);
  const bool world_described = restore_world(loading);
  for_each(file, "RBDY", "body", [&](const Value& data, std::uint64_t address) {
    if (btRigidBody* const body = add_object(loading, data, address, construction_of(data))) {
      restore_motion(*body, data);
      restore_own_gravity(*body, data, world_described);
    }
  });
  for_each(file, "COBJ", "collision object", [&](const Value& data, std::uint64_t address) {
    if (data["m_internalType"].integer() != btCollisionObject::CO_COLLISION_OBJECT) {
      loading.note("links of multibodies and other special objects become static bodies");
    }
    add_object(loading, data, address, {0, nullptr, nullptr});
  });
  for_each(file, "CONS", "joint",
           [&](const Value& data, std::uint64_t /*address*/) { import_joint(loading, data); });

  std::vector<std::string> notices;
  notices.reserve(loading.notices.size());
  for (const auto& [notice, count] : loading.notices) {
    notices.push_back(fmt::format("{} ({})", notice, count));
  }
  if (scene.world().getNumCollisionObjects() == 0) {
    std::string reasons;
    for (const std::string& notice : notices) reasons += "; " + notice;
    refuse("holds no body that can be simulated{}", reasons);
  }
  return {std::move(scene), std::move(notices)};
}

}  // namespace
}  // namespace importer

ImportedScene import_scene(const std::filesystem::path& path) {
  try {
    return importer::read_scene(path);
  } catch (const InputError& error) {
    importer::refuse("{}: {}", path.string(), error.what());
  } catch (const std::bad_alloc&) {
    importer::refuse("{}: needs more memory than is available", path.string());
  }
}

}  // namespace stiction
