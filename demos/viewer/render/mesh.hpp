#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "render/geometry.hpp"

namespace stiction::viewer {

struct Vertex {
  vec3 position{0};
  vec3 normal{0, 1, 0};
  /// An outline is drawn where a component, interpolated over a triangle, falls to 0.
  vec3 inset{1};
  /// From 0 to 1, it turns the colour through yellow to red.
  float heat = 0;
};

/// Triangles that run anticlockwise, seen from outside.
struct Mesh {
  std::vector<Vertex> vertices{};
  std::vector<std::uint32_t> indices{};

  /// Adds a flat, convex face with an outline.
  void add_polygon(std::span<const vec3> corners);
};

using Triangle = std::array<vec3, 3>;

// These four reach from -1 to 1 on every axis, and the round ones lie along y. The sphere is cut at
// its equator, so that Instance::stretch makes a capsule of it.
Mesh box_mesh();
Mesh sphere_mesh();
Mesh cylinder_mesh();
Mesh cone_mesh();

/// From the origin to y = 1.
Mesh arrow_mesh();
/// A cone with its tip at the origin, and an open rim of radius 1 at y = 1.
Mesh funnel_mesh();
/// A sphere of few triangles, for marks that come in thousands.
Mesh dot_mesh();
/// The plane y = 0, out to some thousands.
Mesh plane_mesh();

/// Smooth where the triangles at a corner meet at a shallow angle.
Mesh mesh_of_triangles(std::span<const Triangle> triangles);

}  // namespace stiction::viewer
