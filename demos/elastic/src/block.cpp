#include "block.hpp"

#include <cmath>
#include <numbers>

namespace stiction::elastic {
namespace {

int side(int corner, int axis) { return (corner >> axis) & 1; }

/// In a cell that spans -1 to 1, the point at `reach` of the way from the centre to a corner.
Triple towards(int corner, double reach) {
  Triple point{};
  for (int k = 0; k < 3; ++k) point[k] = side(corner, k) == 1 ? reach : -reach;
  return point;
}

Triple moved_by(std::span<const double> displacement, int node) {
  const std::size_t first = std::size_t{3} * node;
  if (first >= displacement.size()) return {};
  return {displacement[first], displacement[first + 1], displacement[first + 2]};
}

// √(3/2 s : s), where s is the stress less its mean pressure.
double von_mises_of(const std::array<Triple, 3>& stress) {
  const double mean = (stress[0][0] + stress[1][1] + stress[2][2]) / 3;
  double sum = 0;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) sum += std::pow(stress[i][j] - (i == j ? mean : 0), 2);
  }
  return std::sqrt(1.5 * sum);
}

}  // namespace

Block::Block(const Index& cells, const Triple& extent, const Material& material)
    : cells_(cells), material_(material) {
  for (int k = 0; k < 3; ++k) spacing_[k] = extent[k] / cells[k];
  for (int index = 0; index < cells[0] * cells[1] * cells[2]; ++index) {
    const Index low{index % cells[0], index / (cells[0] * cells[2]), index / cells[0] % cells[2]};
    Cell& cell = corners_.emplace_back();
    for (int c = 0; c < kCorners; ++c) {
      cell[c] = node_at({low[0] + side(c, 0), low[1] + side(c, 1), low[2] + side(c, 2)});
    }
  }
  integrate_cell();
}

// Of N = ∏ (1 ± ξₖ)/2, which is 1 at the corner and 0 at the others.
Triple Block::shape_gradient(int corner, const Triple& at) const {
  const Triple sign = towards(corner, 1);
  const auto factor = [&](int k) { return (1 + sign[k % 3] * at[k % 3]) / 2; };
  Triple gradient{};
  for (int k = 0; k < 3; ++k) gradient[k] = sign[k] / spacing_[k] * factor(k + 1) * factor(k + 2);
  return gradient;
}

// Hooke's law: σ = λ tr(∇d) I + G (∇d + ∇dᵀ)
Block::Tensor Block::stress(const Tensor& displacement_gradient) const {
  const Tensor& g = displacement_gradient;
  const double shear = material_.young / (2 + 2 * material_.poisson);
  const double lame = 2 * shear * material_.poisson / (1 - 2 * material_.poisson);
  Tensor sigma{};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) sigma[i][j] = shear * (g[i][j] + g[j][i]);
    sigma[i][i] += lame * (g[0][0] + g[1][1] + g[2][2]);
  }
  return sigma;
}

// Moving corner b along axis j puts the force ∫ σ(eⱼ ∇N_bᵀ) ∇N_a on corner a. Gauss's eight points
// integrate that exactly.
void Block::integrate_cell() {
  const double weight = spacing_[0] * spacing_[1] * spacing_[2] / kCorners;
  for (int point = 0; point < kCorners; ++point) {
    const Triple at = towards(point, std::numbers::inv_sqrt3);
    for (int column = 0; column < 3 * kCorners; ++column) {
      Tensor gradient{};
      gradient[column % 3] = shape_gradient(column / 3, at);
      const Tensor sigma = stress(gradient);
      for (int row = 0; row < 3 * kCorners; ++row) {
        const Triple slope = shape_gradient(row / 3, at);
        double& entry = cell_stiffness_[row / 3][column / 3][row % 3][column % 3];
        for (int k = 0; k < 3; ++k) entry += weight * sigma[row % 3][k] * slope[k];
      }
    }
  }
}

/// Calls `visit(row, column, term)` for each cell's share of each entry of K.
template <class Visit>
void Block::for_each_stiffness(Visit visit) const {
  for (const Cell& cell : corners_) {
    for (int pair = 0; pair < kCorners * kCorners; ++pair) {
      const std::size_t row = std::size_t{3} * cell[pair / kCorners];
      const std::size_t column = std::size_t{3} * cell[pair % kCorners];
      if (row >= freedoms() || column >= freedoms()) continue;
      const Tensor& terms = cell_stiffness_[pair / kCorners][pair % kCorners];
      for (int i = 0; i < 3; ++i) {
        for (int j = 0; j < 3; ++j) visit(row + i, column + j, terms[i][j]);
      }
    }
  }
}

Triple Block::position(int node, std::span<const double> displacement) const {
  const Index at{node % (cells_[0] + 1), node / sole_nodes(),
                 node % sole_nodes() / (cells_[0] + 1)};
  Triple point = moved_by(displacement, node);
  for (int k = 0; k < 3; ++k) point[k] += spacing_[k] * (at[k] - cells_[k] * (k == 1 ? 1 : 0.5));
  return point;
}

std::vector<double> Block::masses() const {
  const double share = material_.density * spacing_[0] * spacing_[1] * spacing_[2] / kCorners;
  std::vector<double> masses(std::size_t{3} * nodes());
  for (const Cell& cell : corners_) {
    for (int k = 0; k < 3 * kCorners; ++k) masses[3 * cell[k / 3] + k % 3] += share;
  }
  masses.resize(freedoms());
  return masses;
}

std::vector<double> Block::stiffness() const {
  const std::size_t n = freedoms();
  std::vector<double> k(n * n);
  for_each_stiffness([&](std::size_t i, std::size_t j, double term) { k[i * n + j] += term; });
  return k;
}

std::vector<double> Block::forces(std::span<const double> displacement) const {
  std::vector<double> f(freedoms());
  for_each_stiffness(
      [&](std::size_t i, std::size_t j, double term) { f[i] += term * displacement[j]; });
  return f;
}

std::vector<double> Block::von_mises(std::span<const double> displacement) const {
  std::vector<double> means(nodes());
  std::vector<int> counts(nodes());
  for (const Cell& cell : corners_) {
    for (int corner = 0; corner < kCorners; ++corner) {
      Tensor gradient{};
      for (int other = 0; other < kCorners; ++other) {
        const Triple d = moved_by(displacement, cell[other]);
        const Triple slope = shape_gradient(other, towards(corner, 1));
        for (int k = 0; k < 9; ++k) gradient[k / 3][k % 3] += d[k / 3] * slope[k % 3];
      }
      double& mean = means[cell[corner]];
      mean += (von_mises_of(stress(gradient)) - mean) / ++counts[cell[corner]];
    }
  }
  return means;
}

}  // namespace stiction::elastic
