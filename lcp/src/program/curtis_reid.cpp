#include "program/curtis_reid.hpp"

#include <numeric>

#include "graph/union_find.hpp"
#include "program/algebra.hpp"

namespace stiction::programs {
namespace {

/// Given the ρ, each γ is a mean. So conjugate gradients need only find the ρ, with the degrees as
/// the preconditioner. Their three vectors fit in the scratch memory if the rows are the fewer.
class LogarithmFit {
 public:
  /// With `sign` −1, it takes −log|aᵢⱼ|, as suits a transpose.
  LogarithmFit(const GivenMatrix& matrix, double sign, std::span<double> rho,
               std::span<double> gamma, Scratch scratch)
      : matrix_(matrix),
        sign_(sign),
        rho_(rho),
        gamma_(gamma),
        residual_(scratch.take<double>(rho.size())),
        direction_(scratch.take<double>(rho.size())),
        product_(scratch.take<double>(rho.size())),
        row_degree_(scratch.take<int>(rho.size())),
        column_degree_(scratch.take<int>(gamma.size())) {}

  /// The ρ start with `share` of their entries' size.
  void solve(double share, const CurtisReidSettings& settings, const Deadline& deadline) {
    begin(share);
    double last_energy = kInfinity;
    for (int step = 0; step < settings.most_steps && !deadline.has_passed(); ++step) {
      double energy = 0;
      double largest = 0;
      for (std::size_t i = 0; i < rho_.size(); ++i) {
        energy += residual_[i] * residual_[i] / row_degree_[i];
        largest = std::max(largest, std::abs(residual_[i]) / row_degree_[i]);
      }
      if (largest <= settings.settled) break;
      for (std::size_t i = 0; i < rho_.size(); ++i) {
        direction_[i] = residual_[i] / row_degree_[i] + energy / last_energy * direction_[i];
      }
      find_imbalance<false>(direction_);
      const double length = energy / dot(direction_, product_);
      add_multiple(length, direction_, rho_);
      add_multiple(-length, product_, residual_);
      last_energy = energy;
    }
    find_gamma<true>(rho_);
  }

 private:
  template <bool kWithLogarithms>
  [[nodiscard]] double logarithm_of(const Entry& entry) const {
    return kWithLogarithms ? sign_ * std::log(std::abs(entry.value)) : 0;
  }

  void begin(double share) {
    matrix_.for_each_entry([&](Entry entry) {
      rho_[entry.row] += logarithm_of<true>(entry);
      ++row_degree_[entry.row];
      ++column_degree_[entry.column];
    });
    for (int& degree : row_degree_) degree = std::max(degree, 1);
    for (int& degree : column_degree_) degree = std::max(degree, 1);
    for (std::size_t i = 0; i < rho_.size(); ++i) rho_[i] = share * rho_[i] / row_degree_[i];
    find_imbalance<true>(rho_);
    add_multiple(-1, product_, residual_);
  }

  template <bool kWithLogarithms>
  void find_gamma(std::span<const double> rho) {
    std::ranges::fill(gamma_, 0);
    matrix_.for_each_entry([&](Entry entry) {
      gamma_[entry.column] += rho[entry.row] - logarithm_of<kWithLogarithms>(entry);
    });
    for (std::size_t j = 0; j < gamma_.size(); ++j) gamma_[j] /= column_degree_[j];
  }

  /// Leaves each row's Σ (ρᵢ − γⱼ − log|aᵢⱼ|) in the product.
  template <bool kWithLogarithms>
  void find_imbalance(std::span<const double> rho) {
    find_gamma<kWithLogarithms>(rho);
    std::ranges::fill(product_, 0);
    matrix_.for_each_entry([&](Entry entry) {
      product_[entry.row] +=
          rho[entry.row] - gamma_[entry.column] - logarithm_of<kWithLogarithms>(entry);
    });
  }

  GivenMatrix matrix_;
  double sign_;
  std::span<double> rho_;
  std::span<double> gamma_;
  std::span<double> residual_;
  std::span<double> direction_;
  std::span<double> product_;
  std::span<int> row_degree_;
  std::span<int> column_degree_;
};

}  // namespace

void fit_curtis_reid(const GivenMatrix& matrix, const CurtisReidSettings& settings, Scratch scratch,
                     const Deadline& deadline, std::span<double> logarithms) {
  std::ranges::fill(logarithms, 0);
  const std::span<double> of_columns = logarithms.first(matrix.columns);
  const std::span<double> of_rows = logarithms.last(matrix.rows);
  if (matrix.rows <= matrix.columns) {
    LogarithmFit(matrix, 1, of_rows, of_columns, scratch)
        .solve(settings.row_share, settings, deadline);
  } else {
    LogarithmFit(matrix.transposed(), -1, of_columns, of_rows, scratch)
        .solve(1 - settings.row_share, settings, deadline);
  }
}

void find_components(const GivenMatrix& matrix, std::span<std::uint32_t> roots) {
  std::iota(roots.begin(), roots.end(), 0);
  const kernels::UnionFind sets{reinterpret_cast<int*>(roots.data())};
  matrix.for_each_entry([&](Entry entry) { sets.unite(matrix.columns + entry.row, entry.column); });
  for (int vertex = 0; vertex < std::ssize(roots); ++vertex) sets.flatten(vertex);
}

}  // namespace stiction::programs
