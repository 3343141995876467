#include "program/natural_sizes.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

#include "program/algebra.hpp"

// Curtis and Reid's scaling: the logarithms γ of the columns' sizes and ρ of the rows' minimise
//
//   Σ (log|aᵢⱼ| + γⱼ − ρᵢ)².
//
// The normal equations are those of a graph with a vertex for each column and then each row, and an
// edge for each entry. They leave one constant open in each of its components, which the bounds
// set.
namespace stiction::programs {
namespace {

constexpr int kMostConjugateSteps = 100;
// A size is wanted to within a few per cent.
constexpr double kSettledLogarithm = 1e-4;
constexpr double kLargestLogarithm = 300;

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

  void solve(const Deadline& deadline) {
    begin();
    double last_energy = kInfinity;
    for (int step = 0; step < kMostConjugateSteps && !deadline.has_passed(); ++step) {
      double energy = 0;
      double largest = 0;
      for (std::size_t i = 0; i < rho_.size(); ++i) {
        energy += residual_[i] * residual_[i] / row_degree_[i];
        largest = std::max(largest, std::abs(residual_[i]) / row_degree_[i]);
      }
      if (largest <= kSettledLogarithm) break;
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

  /// The rows start with half of their entries' size, so the open constants favour neither side.
  void begin() {
    matrix_.for_each_entry([&](Entry entry) {
      rho_[entry.row] += logarithm_of<true>(entry);
      ++row_degree_[entry.row];
      ++column_degree_[entry.column];
    });
    for (int& degree : row_degree_) degree = std::max(degree, 1);
    for (int& degree : column_degree_) degree = std::max(degree, 1);
    for (std::size_t i = 0; i < rho_.size(); ++i) rho_[i] /= 2.0 * row_degree_[i];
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

/// Gives each vertex the one that stands for its component.
void find_components(const GivenMatrix& matrix, std::span<std::uint32_t> parents) {
  std::iota(parents.begin(), parents.end(), 0);
  const auto root_of = [&](std::uint32_t vertex) {
    while (parents[vertex] != vertex) vertex = parents[vertex] = parents[parents[vertex]];
    return vertex;
  };
  matrix.for_each_entry([&](Entry entry) {
    const std::uint32_t root = root_of(matrix.columns + entry.row);
    parents[root_of(entry.column)] = root;
  });
  for (std::uint32_t vertex = 0; vertex < parents.size(); ++vertex) {
    parents[vertex] = root_of(vertex);
  }
}

// A bound that keeps its value away from 0 tells a size, and the median of those decides. Other
// bounds may be a modeller's stand-in for infinity, so they count only where there are no such,
// and by their lower quartile.
void tie_to_bounds(const Constraints& constraints, Scratch scratch, std::span<double> logarithms) {
  const int n = constraints.matrix().columns;
  // Twice the component, and 1 more for a vertex whose bounds admit 0.
  const std::span<std::uint32_t> groups = scratch.take<std::uint32_t>(logarithms.size());
  const std::span<double> shifts = scratch.take<double>(logarithms.size());
  const std::span<int> voters = scratch.take<int>(logarithms.size());
  find_components(constraints.matrix(), groups);
  auto last = voters.begin();
  for (int vertex = 0; vertex < std::ssize(logarithms); ++vertex) {
    const auto [lower, upper] =
        vertex < n ? constraints.column(vertex) : constraints.row(vertex - n);
    const double forced = std::max({lower, -upper, 0.0});
    const double limit = std::min(lower < 0 ? -lower : kInfinity, upper > 0 ? upper : kInfinity);
    const double size = forced > 0 ? forced : limit;
    groups[vertex] = 2 * groups[vertex] + (forced == 0 ? 1 : 0);
    if (std::isinf(size)) continue;
    shifts[vertex] = std::log(size) - logarithms[vertex];
    *last++ = vertex;
  }
  std::ranges::sort(voters.begin(), last, {}, [&](int voter) { return groups[voter]; });
  for (auto first = voters.begin(); first != last;) {
    const std::uint32_t group = groups[*first];
    const auto end = std::find_if(first, last, [&](int voter) { return groups[voter] != group; });
    const auto chosen = first + (end - first) / (group % 2 == 1 ? 4 : 2);
    std::ranges::nth_element(first, chosen, end, {}, [&](int voter) { return shifts[voter]; });
    shifts[group / 2] = shifts[*chosen];
    first = std::find_if(end, last, [&](int voter) { return groups[voter] / 2 != group / 2; });
  }
  for (std::size_t vertex = 0; vertex < logarithms.size(); ++vertex) {
    logarithms[vertex] += shifts[groups[vertex] / 2];
  }
}

}  // namespace

void find_natural_sizes(const Constraints& constraints, Scratch scratch, const Deadline& deadline,
                        Values& sizes) {
  const GivenMatrix& matrix = constraints.matrix();
  sizes.assign(static_cast<std::size_t>(matrix.columns) + matrix.rows, 0);
  const std::span<double> of_columns = std::span(sizes).first(matrix.columns);
  const std::span<double> of_rows = std::span(sizes).last(matrix.rows);
  LogarithmFit fit = matrix.rows <= matrix.columns
                         ? LogarithmFit(matrix, 1, of_rows, of_columns, scratch)
                         : LogarithmFit(matrix.transposed(), -1, of_columns, of_rows, scratch);
  fit.solve(deadline);
  if (deadline.has_passed()) return;
  tie_to_bounds(constraints, scratch, sizes);
  for (double& size : sizes) {
    size = std::exp(std::clamp(size, -kLargestLogarithm, kLargestLogarithm));
  }
}

Values natural_sizes(const Program& program) {
  const auto bounds = [](const Values& lower, const Values& upper) {
    return Bounds{Numbers(lower.data()), Numbers(upper.data())};
  };
  const GivenProgram view{.matrix = view_of(program.matrix),
                          .row_bounds = bounds(program.row_lower, program.row_upper),
                          .bounds = bounds(program.lower, program.upper)};
  ScratchMemory memory;
  Values sizes;
  find_natural_sizes(Constraints(view), memory.fit(program.lower.size() + program.rows()), {},
                     sizes);
  return sizes;
}

}  // namespace stiction::programs
