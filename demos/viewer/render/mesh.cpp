#include "render/mesh.hpp"

#include <map>
#include <numbers>

namespace stiction::viewer {
namespace {

constexpr float kHalfTurn = std::numbers::pi_v<float>;
constexpr int kSides = 24;

/// A point of the profile of a surface of revolution about y.
struct Ring {
  float radius;
  float y;
  vec2 normal;      ///< Outwards and upwards.
  float inset = 1;  ///< 0 on a sharp edge.
};

/// The profile runs from the bottom up.
void add_lathed(Mesh& mesh, const std::vector<Ring>& profile, std::uint32_t sides = kSides) {
  const auto first = static_cast<std::uint32_t>(mesh.vertices.size());
  for (const Ring& ring : profile) {
    const vec2 normal = glm::normalize(ring.normal);
    for (std::uint32_t side = 0; side < sides; ++side) {
      const float angle = 2 * kHalfTurn * static_cast<float>(side) / static_cast<float>(sides);
      const vec3 out(std::sin(angle), 0, std::cos(angle));
      mesh.vertices.push_back({ring.radius * out + vec3(0, ring.y, 0),
                               normal.x * out + vec3(0, normal.y, 0), vec3(ring.inset, 1, 1)});
    }
  }
  for (std::uint32_t ring = 0; ring + 1 < profile.size(); ++ring) {
    for (std::uint32_t side = 0; side < sides; ++side) {
      const std::uint32_t a = first + ring * sides + side;
      const std::uint32_t b = first + ring * sides + (side + 1) % sides;
      mesh.indices.insert(mesh.indices.end(), {a, b, b + sides, a, b + sides, a + sides});
    }
  }
}

vec3 area_of(const Triangle& triangle) {
  return glm::cross(triangle[1] - triangle[0], triangle[2] - triangle[0]);
}

}  // namespace

void Mesh::add_polygon(std::span<const vec3> corners) {
  vec3 area(0);
  for (std::size_t i = 1; i + 1 < corners.size(); ++i) {
    area += area_of({corners[0], corners[i], corners[i + 1]});
  }
  if (!(glm::length(area) > 0)) return;
  const vec3 normal = glm::normalize(area);

  // The insets of a fan's triangle are its barycentric coordinates, but for its inner edges.
  for (std::size_t i = 1; i + 1 < corners.size(); ++i) {
    const vec3 inner(0, i + 2 < corners.size() ? 1 : 0, i > 1 ? 1 : 0);
    const Triangle triangle{corners[0], corners[i], corners[i + 1]};
    for (int k = 0; k < 3; ++k) {
      indices.push_back(static_cast<std::uint32_t>(vertices.size()));
      vertices.push_back({triangle[k], normal, glm::max(mat3(1)[k], inner)});
    }
  }
}

Mesh box_mesh() {
  Mesh mesh;
  for (int axis = 0; axis < 3; ++axis) {
    for (const float side : {-1.0F, 1.0F}) {
      const vec3 out = side * mat3(1)[axis];
      const vec3 u = mat3(1)[(axis + 1) % 3];
      const vec3 v = glm::cross(out, u);
      mesh.add_polygon(std::array{out - u - v, out + u - v, out + u + v, out - u + v});
    }
  }
  return mesh;
}

Mesh sphere_mesh() {
  constexpr int kRings = 6;  // Between the equator and a pole.
  constexpr float kCut = 1e-3;
  std::vector<Ring> profile;
  const auto add = [&profile](float latitude) {
    const vec2 point(std::cos(latitude), std::sin(latitude));
    profile.push_back({point.x, point.y, point});
  };
  for (int ring = -kRings; ring <= kRings; ++ring) {
    if (ring == 0) add(-kCut);
    add(ring == 0 ? kCut : kHalfTurn / 2 * static_cast<float>(ring) / kRings);
  }
  Mesh mesh;
  add_lathed(mesh, profile);
  return mesh;
}

Mesh cylinder_mesh() {
  Mesh mesh;
  add_lathed(mesh, {{0, -1, {0, -1}}, {1, -1, {0, -1}, 0}});
  add_lathed(mesh, {{1, -1, {1, 0}, 0}, {1, 0, {1, 0}}, {1, 1, {1, 0}, 0}});
  add_lathed(mesh, {{1, 1, {0, 1}, 0}, {0, 1, {0, 1}}});
  return mesh;
}

Mesh cone_mesh() {
  Mesh mesh;
  add_lathed(mesh, {{0, -1, {0, -1}}, {1, -1, {0, -1}, 0}});
  add_lathed(mesh, {{1, -1, {2, 1}, 0}, {0.5, 0, {2, 1}}, {0.2, 0.6, {2, 1}}, {0, 1, {2, 1}}});
  return mesh;
}

Mesh arrow_mesh() {
  constexpr int kFewSides = 6;
  Mesh mesh;
  add_lathed(mesh, {{0.4, 0, {1, 0}}, {0.4, 0.72, {1, 0}}}, kFewSides);
  add_lathed(mesh, {{0, 0.72, {0, -1}}, {1, 0.72, {0, -1}}}, kFewSides);
  add_lathed(mesh, {{1, 0.72, {0.3, 1}}, {0, 1, {0.3, 1}}}, kFewSides);
  return mesh;
}

Mesh funnel_mesh() {
  Mesh mesh;
  add_lathed(mesh, {{0, 0, {1, -1}}, {1, 1, {1, -1}, 0}}, kSides / 2);
  return mesh;
}

Mesh dot_mesh() {
  Mesh mesh;
  add_lathed(
      mesh,
      {{0, -1, {0, -1}}, {0.87, -0.5, {0.87, -0.5}}, {0.87, 0.5, {0.87, 0.5}}, {0, 1, {0, 1}}}, 6);
  return mesh;
}

// One huge triangle would lose the precision of its depth near the middle.
Mesh plane_mesh() {
  std::vector<Ring> profile;
  for (const float radius : {4096.0F, 512.0F, 64.0F, 8.0F, 0.0F}) {
    profile.push_back({radius, 0, {0, 1}});
  }
  Mesh mesh;
  add_lathed(mesh, profile, 8);
  return mesh;
}

Mesh mesh_of_triangles(std::span<const Triangle> triangles) {
  constexpr float kCosineOfCrease = 0.85;
  constexpr std::size_t kMostAtCorner = 32;  // Or the hub of a large fan would take quadratic time.
  const auto key = [](const vec3& point) { return std::array{point.x, point.y, point.z}; };
  std::map<std::array<float, 3>, std::vector<vec3>> areas_at;
  for (const Triangle& triangle : triangles) {
    for (const vec3& corner : triangle) {
      std::vector<vec3>& areas = areas_at[key(corner)];
      if (areas.size() < kMostAtCorner) areas.push_back(area_of(triangle));
    }
  }

  Mesh mesh;
  for (const Triangle& triangle : triangles) {
    if (!(glm::length(area_of(triangle)) > 0)) continue;
    const vec3 own = glm::normalize(area_of(triangle));
    for (const vec3& corner : triangle) {
      vec3 sum(0);
      for (const vec3& area : areas_at[key(corner)]) {
        if (glm::dot(own, area) > kCosineOfCrease * glm::length(area)) sum += area;
      }
      mesh.indices.push_back(static_cast<std::uint32_t>(mesh.vertices.size()));
      mesh.vertices.push_back({corner, glm::length(sum) > 0 ? glm::normalize(sum) : own});
    }
  }
  return mesh;
}

}  // namespace stiction::viewer
