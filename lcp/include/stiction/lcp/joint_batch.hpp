#pragma once

#include <cstddef>
#include <memory>

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/result.hpp"
#include "stiction/kernels/view.hpp"

namespace stiction {

/// Many JointSpaceProblems with equal capacities, one world after another in each array. The arrays
/// may lie in host or device memory.
///
/// A world has `rows()` rows: three for each of `contacts` slots, and then `bounded_rows`. A slot
/// past the world's count is never read, and gets no impulse. Nor does a constraint whose first row
/// of J is zero, so an engine may mark its inactive ones that way, at next to no cost.
template <class T>
struct JointSpaceBatch {
  std::size_t worlds = 0;
  /// These three are those of each world.
  std::size_t freedoms = 0;
  std::size_t contacts = 0;
  std::size_t bounded_rows = 0;

  VectorView<const T> mass{};      ///< worlds × freedoms × freedoms
  VectorView<const T> jacobian{};  ///< worlds × rows × freedoms
  VectorView<const T> velocity{};  ///< worlds × freedoms
  /// worlds × rows, or empty for zeros.
  VectorView<const T> target{};
  VectorView<const T> compliance{};
  VectorView<const T> mu{};  ///< worlds × contacts
  /// worlds × bounded_rows. The last may be empty.
  VectorView<const T> lower{};
  VectorView<const T> upper{};
  VectorView<const int> scaled_by{};
  /// How many slots each world uses, from the first. Empty means all.
  VectorView<const int> contact_counts{};
  VectorView<const int> bounded_row_counts{};

  [[nodiscard]] std::size_t rows() const { return 3 * contacts + bounded_rows; }
};

/// The gradient of a loss with respect to what a solve returned. An empty view means zeros.
template <class T>
struct JointSpaceSeeds {
  VectorView<const T> impulses{};
  VectorView<const T> velocities{};
};

/// Where its gradient with respect to each array of a batch goes. Empty views are skipped.
template <class T>
struct JointSpaceGradients {
  VectorView<T> mass{};  ///< It is symmetric, as M must stay.
  VectorView<T> jacobian{};
  VectorView<T> velocity{};
  VectorView<T> target{};
  VectorView<T> compliance{};
  VectorView<T> mu{};
  VectorView<T> lower{};
  VectorView<T> upper{};
};

/// The derivatives of the solutions of a batch, by implicit differentiation in float64. It owns its
/// workspace, and serves one thread at a time.
template <class T>
class JointSpaceDerivative {
 public:
  /// A world whose impulses have a larger error than `tolerance` gets gradients of zero.
  explicit JointSpaceDerivative(const Device& device = Device::best(), double tolerance = 1e-3);
  JointSpaceDerivative(JointSpaceDerivative&& other) noexcept;
  JointSpaceDerivative& operator=(JointSpaceDerivative&& other) noexcept;
  ~JointSpaceDerivative();

  /// Changes take effect with the next call.
  [[nodiscard]] double& tolerance();

  /// Queues the vector-Jacobian product, as ContactSolver::enqueue does a solve. Each world's
  /// result has the error of its impulses, and the status `solved`. Its gradients are zero with any
  /// other: `invalid_input`, or `stalled` for impulses that miss the tolerance or have no
  /// derivative.
  void enqueue(const JointSpaceBatch<T>& batch, VectorView<const T> impulses,
               const JointSpaceSeeds<T>& seeds, const JointSpaceGradients<T>& gradients,
               VectorView<Result> results);

 private:
  class Workspace;
  std::unique_ptr<Workspace> workspace_;
};

extern template class JointSpaceDerivative<float>;
extern template class JointSpaceDerivative<double>;

}  // namespace stiction
