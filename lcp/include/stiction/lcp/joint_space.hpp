#pragma once

#include <cstddef>

#include "stiction/kernels/view.hpp"
#include "stiction/lcp/program.hpp"

namespace stiction {

/// Find the impulses x of a mechanism's contacts and bounded rows, with the new joint velocities
///
///   v = velocity + M⁻¹ Jᵀ x,   and the rows' velocities   u = J v - target + compliance x
///
/// J has three rows for each contact (normal, tangent, tangent), which obey Coulomb's law. The
/// bounded rows follow, and obey the law of a BoxedLcp. All arrays are in host memory.
template <class T>
struct JointSpaceProblem {
  /// M, which is symmetric and positive definite. Leave it empty to give `mass_blocks`.
  MatrixView<T> mass{};
  /// The sizes of M's diagonal blocks, and the entries of one whole block after another.
  VectorView<const int> block_sizes{};
  VectorView<const T> mass_blocks{};
  /// J. Leave it empty to give `sparse_jacobian`.
  MatrixView<T> jacobian{};
  SparseMatrixView<T> sparse_jacobian{};
  /// With this step's forces, and without its impulses.
  VectorView<const T> velocity{};
  /// One for each row, or empty for zeros. A contact's two tangents have the same compliance.
  VectorView<const T> target{};
  VectorView<const T> compliance{};
  /// One for each contact.
  VectorView<const T> mu{};
  /// One for each bounded row. They may be infinite, and with both a row is an equality.
  VectorView<const T> lower{};
  VectorView<const T> upper{};
  /// Optional. For each bounded row, the contact whose normal impulse multiplies its finite bounds,
  /// or -1. A contact may scale three rows, as for spinning and rolling friction.
  VectorView<const int> scaled_by{};

  [[nodiscard]] std::size_t impulse_count() const { return 3 * mu.size() + lower.size(); }
};

}  // namespace stiction
