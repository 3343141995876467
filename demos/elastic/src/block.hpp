#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace stiction::elastic {

using Triple = std::array<double, 3>;
using Index = std::array<int, 3>;

struct Material {
  double young = 0;
  double poisson = 0;
  double density = 0;
};

/// A linearly elastic box of equal trilinear cells, which hangs from its top face.
///
/// Nodes are numbered layer by layer from the sole up, and node i moves by entries 3i to 3i + 2 of
/// a displacement. Those of the top layer are held, and may be left off.
class Block {
 public:
  Block(const Index& cells, const Triple& extent, const Material& material);

  [[nodiscard]] const Index& cells() const { return cells_; }
  [[nodiscard]] int sole_nodes() const { return (cells_[0] + 1) * (cells_[2] + 1); }
  [[nodiscard]] int nodes() const { return sole_nodes() * (cells_[1] + 1); }
  [[nodiscard]] std::size_t freedoms() const { return std::size_t{3} * sole_nodes() * cells_[1]; }

  [[nodiscard]] int node_at(const Index& at) const {
    return at[1] * sole_nodes() + at[2] * (cells_[0] + 1) + at[0];
  }

  /// Relative to the centre of the top face.
  [[nodiscard]] Triple position(int node, std::span<const double> displacement = {}) const;

  /// The diagonal of the lumped mass matrix M, for each freedom.
  [[nodiscard]] std::vector<double> masses() const;

  /// The dense, symmetric K of the freedoms.
  [[nodiscard]] std::vector<double> stiffness() const;

  /// K d
  [[nodiscard]] std::vector<double> forces(std::span<const double> displacement) const;

  /// For each node, the mean over the cells around it.
  [[nodiscard]] std::vector<double> von_mises(std::span<const double> displacement) const;

 private:
  static constexpr int kCorners = 8;
  using Tensor = std::array<Triple, 3>;
  using Cell =
      std::array<int, kCorners>;  ///< Bit k of a corner says on which side of axis k it is.

  [[nodiscard]] Triple shape_gradient(int corner, const Triple& at) const;
  [[nodiscard]] Tensor stress(const Tensor& displacement_gradient) const;
  void integrate_cell();

  template <class Visit>
  void for_each_stiffness(Visit visit) const;

  Index cells_;
  Triple spacing_{};
  Material material_;
  std::vector<Cell> corners_;
  std::array<std::array<Tensor, kCorners>, kCorners> cell_stiffness_{};
};

}  // namespace stiction::elastic
