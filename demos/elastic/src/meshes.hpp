#pragma once

#include <vector>

#include "block.hpp"
#include "elastic/pad.hpp"

namespace stiction::elastic {

inline Point to_point(const Triple& v) {
  return {static_cast<float>(v[0]), static_cast<float>(v[1]), static_cast<float>(v[2])};
}

Mesh ground_mesh();

/// Gives `mesh` the triangles of the block's six faces, and returns the node at each position.
/// Faces share no positions, so that the edges stay sharp.
std::vector<int> cover(const Block& block, Mesh& mesh);

/// From the positions and triangles.
void update_normals(Mesh& mesh);

}  // namespace stiction::elastic
