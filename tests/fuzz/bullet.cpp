#include <cmath>

#include "fuzz/harness.hpp"
#include "fuzz/targets.hpp"
#include "stiction/scene/import.hpp"

namespace stiction::fuzz {
namespace {

void require_finite_vector(const btVector3& vector) {
  require_finite(std::span<const btScalar>(vector.m_floats, 3));
}

void check_body(const btRigidBody& body) {
  require(body.getInvMass() >= 0 && std::isfinite(body.getInvMass()), "a mass is positive");
  for (int row = 0; row < 3; ++row) require_finite_vector(body.getWorldTransform().getBasis()[row]);
  require_finite_vector(body.getWorldTransform().getOrigin());
  require_finite_vector(body.getLinearVelocity());
  require_finite_vector(body.getAngularVelocity());
  require_finite_vector(body.getInvInertiaDiagLocal());
}

}  // namespace

bool bullet(std::string_view input) {
  const auto imported =
      unless_refused([&] { return import_scene(scratch_file("scene.bullet", input)); });
  if (!imported) return false;
  require_printable(imported->notices);
  const btCollisionObjectArray& objects = imported->scene.world().getCollisionObjectArray();
  require(objects.size() > 0, "a scene has a body");
  for (int index = 0; index < objects.size(); ++index) {
    check_body(*btRigidBody::upcast(objects[index]));
  }
  return true;
}

}  // namespace stiction::fuzz
