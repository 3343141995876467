#include "meshes.hpp"

#include <cmath>
#include <cstdint>
#include <utility>

#include "ground.hpp"

namespace stiction::elastic {
namespace {

/// Appends a sheet of cells that faces along u × v, or against it. `place(u, v)` gives a position.
template <class Place>
void add_sheet(Mesh& mesh, int u_cells, int v_cells, bool against, Place place) {
  const std::uint32_t next_row = u_cells + 1;
  for (int v = 0; v <= v_cells; ++v) {
    for (int u = 0; u <= u_cells; ++u) {
      const auto here = static_cast<std::uint32_t>(mesh.positions.size());
      mesh.positions.push_back(to_point(place(u, v)));
      if (u == u_cells || v == v_cells) continue;
      std::uint32_t right = here + 1;
      std::uint32_t left = here + next_row;
      if (against) std::swap(right, left);
      mesh.triangles.push_back({here, right, here + next_row + 1});
      mesh.triangles.push_back({here, here + next_row + 1, left});
    }
  }
}

}  // namespace

Mesh ground_mesh() {
  constexpr double kSpacing = 0.05;
  const auto cells = [](double reach) {
    return static_cast<int>(std::lround(2 * reach / kSpacing));
  };
  Mesh mesh;
  add_sheet(mesh, cells(kGroundReachZ), cells(kGroundReachX), false, [](int u, int v) {
    const double x = v * kSpacing - kGroundReachX;
    const double z = u * kSpacing - kGroundReachZ;
    return Triple{x, ground_height(x, z), z};
  });
  update_normals(mesh);
  return mesh;
}

std::vector<int> cover(const Block& block, Mesh& mesh) {
  std::vector<int> nodes;
  for (int axis = 0; axis < 3; ++axis) {
    const int u_axis = (axis + 1) % 3;
    const int v_axis = (axis + 2) % 3;
    for (const int level : {0, block.cells()[axis]}) {
      add_sheet(mesh, block.cells()[u_axis], block.cells()[v_axis], level == 0, [&](int u, int v) {
        Index at{};
        at[axis] = level;
        at[u_axis] = u;
        at[v_axis] = v;
        return block.position(nodes.emplace_back(block.node_at(at)));
      });
    }
  }
  return nodes;
}

// The cross product of two sides weighs each triangle by its area.
void update_normals(Mesh& mesh) {
  mesh.normals.assign(mesh.positions.size(), {});
  for (const auto& triangle : mesh.triangles) {
    const auto edge = [&](int corner, int k) {
      return mesh.positions[triangle[corner]][k % 3] - mesh.positions[triangle[0]][k % 3];
    };
    for (int k = 0; k < 3; ++k) {
      const float cross = edge(1, k + 1) * edge(2, k + 2) - edge(1, k + 2) * edge(2, k + 1);
      for (const std::uint32_t corner : triangle) mesh.normals[corner][k] += cross;
    }
  }
  for (Point& normal : mesh.normals) {
    const float length = std::hypot(normal[0], normal[1], normal[2]);
    for (float& part : normal) part /= length;
  }
}

}  // namespace stiction::elastic
