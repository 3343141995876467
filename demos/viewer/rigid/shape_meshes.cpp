#include "rigid/shape_meshes.hpp"

#include <LinearMath/btConvexHullComputer.h>

#include <algorithm>
#include <vector>

#include "rigid/bridge.hpp"

namespace stiction::viewer {
namespace {

using Face = std::vector<int>;

std::vector<Face> faces_of(const btConvexHullComputer& hull) {
  std::vector<Face> faces(hull.faces.size());
  for (int i = 0; i < hull.faces.size(); ++i) {
    const btConvexHullComputer::Edge* const first = &hull.edges[hull.faces[i]];
    for (const auto* edge = first; faces[i].empty() || edge != first;
         edge = edge->getNextEdgeOfFace()) {
      faces[i].push_back(edge->getSourceVertex());
    }
  }
  return faces;
}

// A hull collides a margin outside its points, and would seem to hover. Its corners go outwards
// by d = m n̄ / |n̄|², with n̄ the mean normal of their faces: that moves those by m, in the mean.
std::vector<vec3> corners_with_margin(const btConvexHullComputer& hull,
                                      const std::vector<Face>& faces, float margin) {
  constexpr float kSharpest = 0.2;
  std::vector<vec4> sums(hull.vertices.size(), vec4(0));
  for (const Face& face : faces) {
    btVector3 area(0, 0, 0);
    for (std::size_t k = 0; k < face.size(); ++k) {
      area += hull.vertices[face[k]].cross(hull.vertices[face[(k + 1) % face.size()]]);
    }
    if (!(area.length2() > 0)) continue;
    for (const int corner : face) sums[corner] += vec4(to_glm(area.normalized()), 1);
  }
  std::vector<vec3> corners;
  for (int i = 0; i < hull.vertices.size(); ++i) {
    const vec3 mean = vec3(sums[i]) / std::max(sums[i].w, 1.0F);
    corners.push_back(to_glm(hull.vertices[i]) +
                      margin * mean / std::max(glm::dot(mean, mean), kSharpest));
  }
  return corners;
}

Mesh faceted_mesh(const btPolyhedralConvexShape& shape) {
  std::vector<vec3> points;
  for (int i = 0; i < shape.getNumVertices(); ++i) {
    btVector3 point;
    shape.getVertex(i, point);
    points.push_back(to_glm(point));
  }
  if (points.empty()) return {};
  btConvexHullComputer hull;
  hull.compute(&points[0].x, sizeof(vec3), static_cast<int>(points.size()), 0, 0);
  const std::vector<Face> faces = faces_of(hull);
  const std::vector<vec3> corners =
      corners_with_margin(hull, faces, static_cast<float>(shape.getMargin()));

  Mesh mesh;
  for (const Face& face : faces) {
    points.clear();
    for (const int corner : face) points.push_back(corners[corner]);
    mesh.add_polygon(points);
  }
  return mesh;
}

/// Each vertex of a sphere goes to the point of the shape that has its normal.
Mesh rounded_mesh(const btConvexShape& shape) {
  Mesh mesh = sphere_mesh();
  for (Vertex& vertex : mesh.vertices) {
    vertex.position = to_glm(shape.localGetSupportingVertex(to_bullet(vertex.normal)));
  }
  return mesh;
}

Mesh concave_mesh(const btConcaveShape& shape) {
  struct Collector : btTriangleCallback {
    std::vector<Triangle> triangles;

    void processTriangle(btVector3* corners, int /*part*/, int /*index*/) override {
      triangles.push_back({to_glm(corners[0]), to_glm(corners[1]), to_glm(corners[2])});
    }
  } collector;
  const Bounds bounds = bounds_of(shape, btTransform::getIdentity());
  const vec3 slack(bounds.radius());
  shape.processAllTriangles(&collector, to_bullet(bounds.lower - slack),
                            to_bullet(bounds.upper + slack));
  return mesh_of_triangles(collector.triangles);
}

}  // namespace

Model model_of_shape(const btCollisionShape& shape) {
  if (const auto* polyhedron = dynamic_cast<const btPolyhedralConvexShape*>(&shape)) {
    Mesh mesh = faceted_mesh(*polyhedron);
    if (!mesh.indices.empty()) return {std::move(mesh)};
  }
  if (const auto* convex = dynamic_cast<const btConvexShape*>(&shape)) {
    return {rounded_mesh(*convex)};
  }
  if (const auto* concave = dynamic_cast<const btConcaveShape*>(&shape)) {
    return {.mesh = concave_mesh(*concave), .two_sided = true};
  }
  return {};
}

}  // namespace stiction::viewer
