#include "program/curtis_reid.hpp"

#include <numeric>

#include "graph/union_find.hpp"
#include "program/algebra.hpp"

namespace stiction::programs {
namespace {

/// Given the ρ, each γ is a mean. So conjugate gradients need only find the ρ, with the degrees as
/// the preconditioner. Their three vectors fit in the scratch memory if the rows are the fewer.
/// With `sign` −1, it takes −log|aᵢⱼ|, as suits a transpose. The ρ start with `share` of their
/// entries' size.
void fit_logarithms(const GivenMatrix& matrix, double sign, double share,
                    const CurtisReidSettings& settings, Scratch scratch, const Deadline& deadline,
                    std::span<double> rho, std::span<double> gamma) {
  const std::span<double> residual = scratch.take<double>(rho.size());
  const std::span<double> direction = scratch.take<double>(rho.size());
  const std::span<double> product = scratch.take<double>(rho.size());
  const std::span<int> row_degree = scratch.take<int>(rho.size());
  const std::span<int> column_degree = scratch.take<int>(gamma.size());
  const auto logarithm = [sign](Entry entry) { return sign * std::log(std::abs(entry.value)); };
  const auto find_gamma = [&](std::span<const double> of_rows, auto target) {
    std::ranges::fill(gamma, 0);
    matrix.for_each_entry(
        [&](Entry entry) { gamma[entry.column] += of_rows[entry.row] - target(entry); }, deadline);
    for (std::size_t j = 0; j < gamma.size(); ++j) gamma[j] /= column_degree[j];
  };
  // Leaves each row's Σ (ρᵢ − γⱼ − targetᵢⱼ) in the product.
  const auto find_imbalance = [&](std::span<const double> of_rows, auto target) {
    find_gamma(of_rows, target);
    std::ranges::fill(product, 0);
    matrix.for_each_entry(
        [&](Entry entry) {
          product[entry.row] += of_rows[entry.row] - gamma[entry.column] - target(entry);
        },
        deadline);
  };

  matrix.for_each_entry(
      [&](Entry entry) {
        rho[entry.row] += logarithm(entry);
        ++row_degree[entry.row];
        ++column_degree[entry.column];
      },
      deadline);
  if (deadline.has_passed()) return;
  for (int& degree : row_degree) degree = std::max(degree, 1);
  for (int& degree : column_degree) degree = std::max(degree, 1);
  for (std::size_t i = 0; i < rho.size(); ++i) rho[i] = share * rho[i] / row_degree[i];
  find_imbalance(rho, logarithm);
  add_multiple(-1, product, residual);

  double last_energy = kInfinity;
  for (int step = 0; step < settings.most_steps && !deadline.has_passed(); ++step) {
    double energy = 0;
    double largest = 0;
    for (std::size_t i = 0; i < rho.size(); ++i) {
      energy += residual[i] * residual[i] / row_degree[i];
      largest = std::max(largest, std::abs(residual[i]) / row_degree[i]);
    }
    if (largest <= settings.tolerance) break;
    for (std::size_t i = 0; i < rho.size(); ++i) {
      direction[i] = residual[i] / row_degree[i] + energy / last_energy * direction[i];
    }
    find_imbalance(direction, [](Entry /*entry*/) { return 0.0; });
    const double length = energy / dot(direction, product);
    add_multiple(length, direction, rho);
    add_multiple(-length, product, residual);
    last_energy = energy;
  }
  if (!deadline.has_passed()) find_gamma(rho, logarithm);
}

}  // namespace

void fit_curtis_reid(const GivenMatrix& matrix, const CurtisReidSettings& settings, Scratch scratch,
                     const Deadline& deadline, std::span<double> logarithms) {
  std::ranges::fill(logarithms, 0);
  const std::span<double> of_columns = logarithms.first(matrix.columns);
  const std::span<double> of_rows = logarithms.last(matrix.rows);
  if (matrix.rows <= matrix.columns) {
    fit_logarithms(matrix, 1, settings.row_share, settings, scratch, deadline, of_rows, of_columns);
  } else {
    fit_logarithms(matrix.transposed(), -1, 1 - settings.row_share, settings, scratch, deadline,
                   of_columns, of_rows);
  }
}

void find_components(const GivenMatrix& matrix, std::span<std::uint32_t> roots,
                     const Deadline& deadline) {
  std::iota(roots.begin(), roots.end(), 0);
  const kernels::UnionFind sets{reinterpret_cast<int*>(roots.data())};
  matrix.for_each_entry([&](Entry entry) { sets.unite(matrix.columns + entry.row, entry.column); },
                        deadline);
  for (int vertex = 0; vertex < std::ssize(roots); ++vertex) sets.flatten(vertex);
}

}  // namespace stiction::programs
