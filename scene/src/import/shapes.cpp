#include <BulletCollision/Gimpact/btGImpactShape.h>

#include <array>
#include <climits>
#include <vector>

#include "import/reading.hpp"

namespace stiction::importer {
namespace {

// Bullet visits a compound's children by recursion, and as often as they are shared.
constexpr int kMaxCompoundHeight = 32;
constexpr std::size_t kMaxCompoundLeaves = std::size_t{1} << 20;

Value array_of(Loading& loading, const Value& data, const char* pointer, const char* count) {
  return loading.file.array(data[pointer], data[count].integer(0, INT_MAX));
}

template <class AlongX, class AlongY, class AlongZ, class... Arguments>
btConvexInternalShape& along(Scene& scene, int axis, const Arguments&... arguments) {
  if (axis == 0) return scene.make<AlongX>(arguments...);
  if (axis == 1) return scene.make<AlongY>(arguments...);
  return scene.make<AlongZ>(arguments...);
}

/// Sets the three members as they were saved. The virtual setters would each change the others.
btCollisionShape* with_extents(btConvexInternalShape& shape, const Value& data,
                               const btVector3& extents) {
  shape.btConvexInternalShape::setMargin(magnitude(data["m_collisionMargin"]));
  shape.btConvexInternalShape::setLocalScaling(vector(data["m_localScaling"]));
  shape.setImplicitShapeDimensions(extents);
  return &shape;
}

/// For the shapes that work their size out from the scaling.
btCollisionShape* scaled(btCollisionShape& shape, const Value& data) {
  shape.setMargin(magnitude(data["m_collisionMargin"]));
  shape.setLocalScaling(vector(data["m_localScaling"]));
  return &shape;
}

/// Less the margin, so that those of a thin shape may be just below 0.
btVector3 extents_of(const Value& data) {
  const btVector3 extents = vector(data["m_implicitShapeDimensions"]);
  const btVector3 scaling = vector(data["m_localScaling"]).absolute();
  const btScalar margin = magnitude(data["m_collisionMargin"]);
  if (extents[extents.minAxis()] < -2 * margin * btMax(scaling[scaling.maxAxis()], btScalar{1})) {
    refuse("a shape has a negative size");
  }
  return extents;
}

btCollisionShape* sphere(Loading& loading, const Value& data) {
  const btScalar radius = magnitude(component(data["m_implicitShapeDimensions"], 0));
  auto& shape = loading.scene.make<btSphereShape>(radius);
  shape.setLocalScaling(vector(data["m_localScaling"]));
  return &shape;
}

btCollisionShape* cone(Loading& loading, const Value& data) {
  if (!data.has("m_upIndex")) return nullptr;  // Before 2.82, a cone's size was not saved.
  const int axis = data["m_upIndex"].integer(0, 2);
  const btVector3 size = vector(data["m_implicitShapeDimensions"], magnitude);
  return scaled(along<btConeShapeX, btConeShape, btConeShapeZ>(loading.scene, axis,
                                                               size[(axis + 1) % 3], size[axis]),
                data);
}

btCollisionShape* plane(Loading& loading, const Value& data) {
  const btVector3 normal = vector(data["m_planeNormal"]);
  if (normal.fuzzyZero()) refuse("a plane has no normal");
  return &loading.scene.make<btStaticPlaneShape>(normal, scalar(data["m_planeConstant"]));
}

btCollisionShape* hull(Loading& loading, const Value& data) {
  const bool single = is_set(data, "m_unscaledPointsFloatPtr");
  const Value points =
      array_of(loading, data, single ? "m_unscaledPointsFloatPtr" : "m_unscaledPointsDoublePtr",
               "m_numUnscaledPoints");
  auto& shape = loading.scene.make<btConvexHullShape>();
  for (std::size_t i = 0; i < points.size(); ++i) shape.addPoint(vector(points.at(i)), false);
  return scaled(shape, data);
}

btCollisionShape* multi_sphere(Loading& loading, const Value& data) {
  const Value spheres =
      array_of(loading, data, "m_localPositionArrayPtr", "m_localPositionArraySize");
  std::vector<btVector3> centres;
  std::vector<btScalar> radii;
  for (std::size_t i = 0; i < spheres.size(); ++i) {
    centres.push_back(vector(spheres.at(i)["m_pos"]));
    radii.push_back(magnitude(spheres.at(i)["m_radius"]));
  }
  return scaled(loading.scene.make<btMultiSphereShape>(centres.data(), radii.data(),
                                                       static_cast<int>(radii.size())),
                data);
}

/// All the parts of a mesh as one.
struct Triangles {
  std::vector<btVector3> vertices;
  std::vector<int> corners;
};

void append_part(Loading& loading, const Value& part, Triangles& mesh) {
  const auto first = static_cast<int>(mesh.vertices.size());
  const Value vertices =
      array_of(loading, part, is_set(part, "m_vertices3f") ? "m_vertices3f" : "m_vertices3d",
               "m_numVertices");
  for (std::size_t i = 0; i < vertices.size(); ++i) mesh.vertices.push_back(vector(vertices.at(i)));

  // Old versions left the last pointer uninitialised, so it counts only if the others are null.
  constexpr std::array kPointers{"m_indices32", "m_indices16", "m_3indices16", "m_3indices8"};
  const auto* const pointer = std::find_if(kPointers.begin(), kPointers.end() - 1,
                                           [&](const char* name) { return is_set(part, name); });
  const bool in_threes = pointer - kPointers.begin() >= 2;
  const std::size_t triangles = part["m_numTriangles"].integer(0, INT_MAX);
  if (triangles == 0) return;
  const Value indices = loading.file.array(part[*pointer], in_threes ? triangles : 3 * triangles);
  for (std::size_t i = 0; i < 3 * triangles; ++i) {
    const Value index =
        in_threes ? indices.at(i / 3)["m_values"].at(i % 3) : indices.at(i)["m_value"];
    mesh.corners.push_back(
        first + index.named("a vertex index").integer(0, static_cast<int>(vertices.size()) - 1));
  }
}

/// Null if it has no triangles.
btTriangleIndexVertexArray* mesh_of(Loading& loading, const Value& data) {
  const Value parts =
      array_of(loading, data["m_meshInterface"], "m_meshPartsPtr", "m_numMeshParts");
  auto& mesh = loading.scene.make<Triangles>();
  for (std::size_t i = 0; i < parts.size(); ++i) append_part(loading, parts.at(i), mesh);
  if (mesh.corners.empty()) return nullptr;
  auto& view = loading.scene.make<btTriangleIndexVertexArray>(
      static_cast<int>(mesh.corners.size() / 3), mesh.corners.data(), int{3 * sizeof(int)},
      static_cast<int>(mesh.vertices.size()), mesh.vertices[0].m_floats, int{sizeof(btVector3)});
  view.setScaling(vector(data["m_meshInterface"]["m_scaling"]));
  return &view;
}

/// Its tree is built afresh, since a saved one is nothing but indices that Bullet would trust.
btBvhTriangleMeshShape* static_mesh(Loading& loading, const Value& data) {
  constexpr int kMaxQuantizedTriangles = 1 << (31 - MAX_NUM_PARTS_IN_BITS);
  btTriangleIndexVertexArray* const mesh = mesh_of(loading, data);
  if (mesh == nullptr) return nullptr;
  if (is_set(data, "m_triangleInfoMap")) loading.note("the edge angles of meshes are left out");
  const bool quantized = mesh->getIndexedMeshArray()[0].m_numTriangles < kMaxQuantizedTriangles;
  auto& shape = loading.scene.make<btBvhTriangleMeshShape>(mesh, quantized);
  shape.setMargin(magnitude(data["m_collisionMargin"]));
  return &shape;
}

btCollisionShape* scaled_mesh(Loading& loading, const Value& data) {
  btBvhTriangleMeshShape* const mesh = static_mesh(loading, data);
  if (mesh == nullptr) return nullptr;
  return &loading.scene.make<btScaledBvhTriangleMeshShape>(mesh, vector(data["m_localScaling"]));
}

btCollisionShape* moving_mesh(Loading& loading, const Value& data) {
  if (!data.has("m_gimpactSubType")) return nullptr;  // A GImpact compound saves nothing.
  btTriangleIndexVertexArray* const mesh = mesh_of(loading, data);
  if (mesh == nullptr) return nullptr;
  auto& shape = loading.scene.make<btGImpactMeshShape>(mesh);
  shape.setLocalScaling(vector(data["m_localScaling"]));
  // Until a margin is set, the shape reports 0 and its triangles use a default.
  if (const btScalar margin = magnitude(data["m_collisionMargin"]); margin > 0) {
    shape.setMargin(margin);
  }
  shape.updateBound();
  return &shape;
}

btCollisionShape* simple_shape(Loading& loading, const Value& data, int type) {
  Scene& scene = loading.scene;
  const btVector3 unit(1, 1, 1);
  switch (type) {
    case BOX_SHAPE_PROXYTYPE:
      return with_extents(scene.make<btBoxShape>(unit), data, extents_of(data));
    case CYLINDER_SHAPE_PROXYTYPE:
      return with_extents(along<btCylinderShapeX, btCylinderShape, btCylinderShapeZ>(
                              scene, data["m_upAxis"].integer(0, 2), unit),
                          data, extents_of(data));
    case CAPSULE_SHAPE_PROXYTYPE:
      return with_extents(along<btCapsuleShapeX, btCapsuleShape, btCapsuleShapeZ>(
                              scene, data["m_upAxis"].integer(0, 2), unit.x(), unit.y()),
                          data, extents_of(data));
    case SPHERE_SHAPE_PROXYTYPE:
      return sphere(loading, data);
    case CONE_SHAPE_PROXYTYPE:
      return cone(loading, data);
    case STATIC_PLANE_PROXYTYPE:
      return plane(loading, data);
    case CONVEX_HULL_SHAPE_PROXYTYPE:
      return hull(loading, data);
    case MULTI_SPHERE_SHAPE_PROXYTYPE:
      return multi_sphere(loading, data);
    case TRIANGLE_MESH_SHAPE_PROXYTYPE:
      return static_mesh(loading, data);
    case SCALED_TRIANGLE_MESH_SHAPE_PROXYTYPE:
      return scaled_mesh(loading, data);
    case GIMPACT_SHAPE_PROXYTYPE:
      return moving_mesh(loading, data);
    case EMPTY_SHAPE_PROXYTYPE:
      return &scene.make<btEmptyShape>();
    default:
      return nullptr;
  }
}

std::string kind_of_shape(int type) {
  if (type == TERRAIN_SHAPE_PROXYTYPE) return "heightfields";
  if (type == CONVEX_TRIANGLEMESH_SHAPE_PROXYTYPE) return "convex triangle meshes";
  return fmt::format("shapes of type {}", type);
}

ImportedShape shape_at(Loading& loading, const Value& pointer, int depth);

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited.
ImportedShape compound(Loading& loading, const Value& data, int depth) {
  const Value children = array_of(loading, data, "m_childShapePtr", "m_numChildShapes");
  auto& shape = loading.scene.make<btCompoundShape>();
  shape.setMargin(magnitude(data["m_collisionMargin"]));
  ImportedShape whole{&shape};
  for (std::size_t i = 0; i < children.size(); ++i) {
    const ImportedShape child = shape_at(loading, children.at(i)["m_childShape"], depth + 1);
    whole.leaves += child.leaves;
    whole.height = std::max(whole.height, child.height + 1);
    if (whole.leaves > kMaxCompoundLeaves || whole.height > kMaxCompoundHeight) {
      refuse("a compound has more than {} parts, or more than {} levels", kMaxCompoundLeaves,
             kMaxCompoundHeight);
    }
    if (child.shape == nullptr) continue;
    shape.addChildShape(pose(children.at(i)["m_transform"]), child.shape);
  }
  return whole;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited.
ImportedShape shape_at(Loading& loading, const Value& pointer, int depth) {
  if (const auto known = loading.shapes.find(pointer.address()); known != loading.shapes.end()) {
    return known->second;
  }
  if (depth > kMaxCompoundHeight) {
    refuse("a compound contains itself, or has more than {} levels", kMaxCompoundHeight);
  }
  const Value data = loading.file.contents(loading.file.follow(pointer, "SHAP"));
  const int type = data["m_shapeType"].integer(0, MAX_BROADPHASE_COLLISION_TYPES - 1);
  const ImportedShape made = type == COMPOUND_SHAPE_PROXYTYPE
                                 ? compound(loading, data, depth)
                                 : ImportedShape{simple_shape(loading, data, type)};
  if (made.shape == nullptr) {
    loading.note(kind_of_shape(type) + " are left out, since the file lacks their geometry");
  }
  loading.note_name(data);
  return loading.shapes[pointer.address()] = made;
}

}  // namespace

btCollisionShape* import_shape(Loading& loading, const Value& pointer) {
  return shape_at(loading, pointer, 0).shape;
}

}  // namespace stiction::importer
