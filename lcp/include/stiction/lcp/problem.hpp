#pragma once

#include <cstddef>

#include "stiction/kernels/bodies.hpp"
#include "stiction/kernels/dense_world.hpp"
#include "stiction/kernels/view.hpp"

namespace stiction {

/// The most rows of a dense problem. Its matrix would take 4 TiB in float.
inline constexpr std::size_t kMaxDenseRows = std::size_t{1} << 20;

/// Find z ≥ 0 with w = M z + q ≥ 0 and z·w = 0.
template <class T>
struct Lcp {
  MatrixView<T> matrix{};
  VectorView<const T> q{};
};

/// Find lower ≤ z ≤ upper such that w = M z + q is ≥ 0 where z is at its lower bound, ≤ 0 where it
/// is at its upper bound, and 0 in between. Bounds may be infinite; with both, a row is an
/// equality.
template <class T>
struct BoxedLcp {
  MatrixView<T> matrix{};
  VectorView<const T> q{};
  VectorView<const T> lower{};
  VectorView<const T> upper{};
  /// Optional. Where entry i is j ≥ 0, row i's finite bounds are multiplied by |z[j]|, as for
  /// friction in Bullet and ODE. -1 leaves them as they are.
  VectorView<const int> scaled_by{};
};

/// Find impulses r in each contact's Coulomb cone ‖r_t‖ ≤ μ r_n, such that with u = W r + q every
/// contact separates (r = 0, u_n ≥ 0), sticks (u = 0), or slides (u_n = 0, r_t = -μ r_n u_t/‖u_t‖).
/// A contact has three rows: normal, tangent, tangent.
template <class T>
struct FrictionProblem {
  MatrixView<T> matrix{};
  VectorView<const T> q{};
  VectorView<const T> mu{};  ///< One for each contact.
};

/// The most worlds in a DenseBatch, and the most rows in all of them together.
inline constexpr std::size_t kMaxBatchElements = std::size_t{1} << 28;

/// Many dense problems of one kind and any sizes, in shared arrays. With `mu` each is a
/// FrictionProblem, with `lower` and `upper` a BoxedLcp, and with neither an Lcp.
template <class T>
struct DenseBatch {
  /// Their rows must ascend and not overlap.
  VectorView<const DenseWorld> worlds{};
  VectorView<const T> matrices{};
  VectorView<const T> q{};
  VectorView<const T> mu{};  ///< One for every three entries of q.
  VectorView<const T> lower{};
  VectorView<const T> upper{};
  VectorView<const int> scaled_by{};  ///< Counts from the world's first row.
  Layout layout = Layout::column_major;
};

/// The most contacts and the most blocks of a SparseFrictionProblem.
inline constexpr std::size_t kMaxSparseContacts = std::size_t{1} << 28;
inline constexpr std::size_t kMaxSparseBlocks = std::size_t{1} << 30;

/// A square matrix of 3 × 3 blocks in compressed rows, as in SciPy's and cuSPARSE's BSR. Neither
/// its values nor its pattern need be symmetric. A block that is left out is zero, on the diagonal
/// too.
template <class T>
struct BlockMatrixView {
  /// Row i has the blocks from row_starts[i] up to row_starts[i + 1]. The first start is 0.
  VectorView<const int> row_starts{};
  /// One for each block, ascending within a row. Those past the last row's end are not read.
  VectorView<const int> columns{};
  /// Nine for each entry of `columns`, row by row.
  VectorView<const T> values{};
};

/// A FrictionProblem whose W has a row and a column of blocks for each contact.
template <class T>
struct SparseFrictionProblem {
  BlockMatrixView<T> matrix{};
  VectorView<const T> q{};
  VectorView<const T> mu{};  ///< One for each contact.
};

/// The most entries in each array of a BodyProblem.
inline constexpr std::size_t kMaxBodyElements = std::size_t{1} << 28;

/// Find the impulses of contacts and bounded rows between bodies, and the velocities that follow.
/// It is the problem with W = J M⁻¹ Jᵀ + compliance and q = J v - target, but W is never formed.
/// Sweeps are fastest where the contacts of a pair of bodies are consecutive, and so are its rows.
template <class T>
struct BodyProblem {
  VectorView<const RigidBody<T>> bodies{};
  VectorView<const Contact<T>> contacts{};
  VectorView<const BoundedRow<T>> rows{};
  /// Optional. One world says how much of each array is in use, and may do so from device memory.
  /// Several make a batch; their slices must ascend and not overlap.
  VectorView<const World> worlds{};
  /// Optional. Their slices must ascend and not overlap.
  VectorView<const Articulation> articulations{};
  VectorView<const LinkColumn<T>> columns{};

  /// Contact i has the impulses from 3i: normal, tangent, tangent. Those of the rows follow the
  /// last contact's.
  [[nodiscard]] std::size_t impulse_count() const { return 3 * contacts.size() + rows.size(); }
};

}  // namespace stiction
