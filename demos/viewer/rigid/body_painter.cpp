#include "rigid/body_painter.hpp"

#include <BulletCollision/CollisionDispatch/btUnionFind.h>

#include <algorithm>
#include <limits>
#include <random>

#include "rigid/bridge.hpp"
#include "rigid/shape_meshes.hpp"

namespace stiction::viewer {
namespace {

/// For a round model, which lies along y.
mat3 round_axes(int axis, btScalar radius, btScalar half_length) {
  return axes_along(mat3(1)[axis]) * scaling(vec3(radius, half_length, radius));
}

Instance cylinder_instance(const btCylinderShape& shape) {
  const int axis = shape.getUpAxis();
  return {round_axes(axis, shape.getRadius(), shape.getHalfExtentsWithMargin()[axis])};
}

Instance capsule_instance(const btCapsuleShape& shape) {
  const btScalar radius = btMax(shape.getRadius(), btScalar{1e-3} * shape.getHalfHeight());
  return {.axes = round_axes(shape.getUpAxis(), radius, radius),
          .stretch = static_cast<float>(shape.getHalfHeight() / radius)};
}

// Unlike those of the others, its margin lies outside its size.
Instance cone_instance(const btConeShape& shape) {
  return {round_axes(shape.getConeUpIndex(), shape.getRadius() + shape.getMargin(),
                     shape.getHeight() / 2 + shape.getMargin())};
}

Instance plane_instance(const btVector3& normal, btScalar constant, float scene_radius) {
  return {.axes = axes_along(to_glm(normal)) * scene_radius, .origin = to_glm(normal * constant)};
}

/// Bodies that a joint or a multibody connects, and that both move, have the same root.
void unite_families(const btDynamicsWorld& world, btUnionFind& families) {
  const auto unite = [&](const btCollisionObject* a, const btCollisionObject* b) {
    if (a == nullptr || b == nullptr || mass_of(*a) == 0 || mass_of(*b) == 0) return;
    families.unite(a->getWorldArrayIndex(), b->getWorldArrayIndex());
  };
  families.reset(world.getNumCollisionObjects());
  for (int i = 0; i < world.getNumConstraints(); ++i) {
    unite(&world.getConstraint(i)->getRigidBodyA(), &world.getConstraint(i)->getRigidBodyB());
  }
  for (const btCollisionObject* object : objects_of(world)) {
    const btMultiBodyLinkCollider* link = btMultiBodyLinkCollider::upcast(object);
    if (link != nullptr && link->m_link > 0) unite(link, link->m_multiBody->getLink(0).m_collider);
  }
}

}  // namespace

BodyPainter::BodyPainter(const btCollisionWorld& world, float scene_radius, bool built_in)
    : scene_radius_(scene_radius) {
  for (const btCollisionObject* object : objects_of(world)) {
    add(*object);
    if (!built_in || !is_glass(*object)) continue;
    parts_.back().model = pane_model;
    parts_.back().in_body.ruled = 0;
  }
  if (!built_in) return;
  Part& ground = parts_.front();
  ground.model = plane_model;
  ground.in_body = plane_instance({0, 1, 0}, ground.in_body.axes[1].y, scene_radius);
  ground.in_body.ruled = 1;
}

bool is_glass(const btCollisionObject& object) {
  const btRigidBody* body = btRigidBody::upcast(&object);
  return object.getWorldArrayIndex() > 0 && object.isStaticObject() && body != nullptr &&
         body->getCollisionShape()->getShapeType() == BOX_SHAPE_PROXYTYPE &&
         body->getNumConstraintRefs() == 0;
}

void BodyPainter::add(const btCollisionObject& object) {
  add_shape(object, *object.getCollisionShape(), btTransform::getIdentity());
}

// NOLINTNEXTLINE(misc-no-recursion): the importer limits the depth of compounds.
void BodyPainter::add_shape(const btCollisionObject& object, const btCollisionShape& shape,
                            const btTransform& place) {
  if (const auto* compound = dynamic_cast<const btCompoundShape*>(&shape)) {
    for (int i = 0; i < compound->getNumChildShapes(); ++i) {
      add_shape(object, *compound->getChildShape(i), place * compound->getChildTransform(i));
    }
    return;
  }
  Part part = part_for(shape);
  part.object = &object;
  part.in_body.axes = to_glm(place.getBasis()) * part.in_body.axes;
  part.in_body.origin = to_glm(place(to_bullet(part.in_body.origin)));
  part.in_body.ruled = object.isStaticObject() ? 1 : 0;
  parts_.push_back(part);
}

BodyPainter::Part BodyPainter::part_for(const btCollisionShape& shape) {
  if (const auto* box = dynamic_cast<const btBoxShape*>(&shape)) {
    return {nullptr, box_model, {scaling(glm::abs(to_glm(box->getHalfExtentsWithMargin())))}};
  }
  if (const auto* sphere = dynamic_cast<const btSphereShape*>(&shape)) {
    return {nullptr, sphere_model, {mat3(std::abs(static_cast<float>(sphere->getRadius())))}};
  }
  if (const auto* capsule = dynamic_cast<const btCapsuleShape*>(&shape)) {
    return {nullptr, capsule_model, capsule_instance(*capsule)};
  }
  if (const auto* cylinder = dynamic_cast<const btCylinderShape*>(&shape)) {
    return {nullptr, cylinder_model, cylinder_instance(*cylinder)};
  }
  if (const auto* cone = dynamic_cast<const btConeShape*>(&shape)) {
    return {nullptr, cone_model, cone_instance(*cone)};
  }
  if (const auto* plane = dynamic_cast<const btStaticPlaneShape*>(&shape)) {
    return {nullptr, plane_model,
            plane_instance(plane->getPlaneNormal(), plane->getPlaneConstant(), scene_radius_)};
  }
  return {nullptr, own_model(shape), {}};
}

ModelId BodyPainter::own_model(const btCollisionShape& shape) {
  const auto [known, is_new] = own_models_.try_emplace(&shape);
  if (is_new) known->second = models_.add(model_of_shape(shape));
  return known->second;
}

void BodyPainter::paint(std::span<const Colour> colours, DrawList& list) const {
  list.begin(models_);
  for (const Part& part : parts_) {
    const btTransform& pose = part.object->getWorldTransform();
    const mat3 turn = to_glm(pose.getBasis());
    Instance instance = part.in_body;
    instance.axes = turn * instance.axes;
    instance.origin = turn * instance.origin + to_glm(pose.getOrigin());
    instance.colour =
        part.model == pane_model ? palette::kGlass : colours[part.object->getWorldArrayIndex()];
    list.add(part.model, instance);
  }
}

std::vector<Colour> colours_of_bodies(const btDynamicsWorld& world) {
  constexpr btScalar kHeavyRatio = 30;
  btScalar lightest = std::numeric_limits<btScalar>::infinity();
  for (const btCollisionObject* object : objects_of(world)) {
    if (mass_of(*object) > 0) lightest = std::min(lightest, mass_of(*object));
  }
  const btCollisionObject* const floor = std::ranges::max(objects_of(world), {}, [](auto* object) {
    return bounds_of(*object->getCollisionShape(), object->getWorldTransform()).radius();
  });
  btUnionFind families;
  unite_families(world, families);

  std::vector<Colour> colours;
  std::vector<int> shades(world.getNumCollisionObjects(), -1);  // By family.
  std::minstd_rand random;
  int shade = 0;
  for (const btCollisionObject* object : objects_of(world)) {
    const btScalar mass = mass_of(*object);
    int& own = shades[families.find(object->getWorldArrayIndex())];
    if (own < 0 && mass > 0) {  // Never that of the one before.
      constexpr int kShades = palette::kBodies.size();
      own = shade = (shade + 1 + static_cast<int>(random() % (kShades - 1))) % kShades;
    }
    if (mass == 0) {
      colours.push_back(object == floor ? palette::kGround : palette::kFixture);
    } else {
      colours.push_back(mass > kHeavyRatio * lightest ? palette::kHeavy : palette::kBodies[own]);
    }
  }
  return colours;
}

void paint_ball_joints(const btDynamicsWorld& world, float radius, DrawList& list) {
  const auto paint_rod = [&](const btRigidBody& body, const btVector3& pivot) {
    if (body.isStaticObject()) return;
    const btTransform& pose = body.getWorldTransform();
    const vec3 end = to_glm(pose(pivot));
    list.add_between(cylinder_model, to_glm(pose.getOrigin()), end, radius, palette::kJoint);
  };
  for (int i = 0; i < world.getNumConstraints(); ++i) {
    const auto* joint = dynamic_cast<const btPoint2PointConstraint*>(world.getConstraint(i));
    if (joint == nullptr || !joint->isEnabled()) continue;
    paint_rod(joint->getRigidBodyA(), joint->getPivotInA());
    paint_rod(joint->getRigidBodyB(), joint->getPivotInB());
  }
}

}  // namespace stiction::viewer
