// A linear program, with its matrix in compressed rows. Each dual is what one more unit of its
// row's limit would add to the objective.
//
// Prints:
//   solved: x = (2.00, 6.00), objective -36.00, duals (-0.25, -2.25)

#include <cstdio>
#include <stiction/lcp/lp_solver.hpp>
#include <vector>

int main() {
  // Minimise −3 x₀ − 5 x₁, with 3 x₀ + 2 x₁ ≤ 18, x₀ + 2 x₁ ≤ 14 and x ≥ 0.
  const std::vector<double> cost{-3, -5};
  const std::vector<int> starts{0, 2, 4};
  const std::vector<int> indices{0, 1, 0, 1};
  const std::vector<double> values{3, 2, 1, 2};
  const std::vector<double> limits{18, 14};
  const std::vector<double> zeros{0, 0};
  const stiction::LinearProgram<double> program{
      .cost = cost, .matrix = {2, 2, starts, indices, values}, .row_upper = limits, .lower = zeros};

  std::vector<double> x(2);
  std::vector<double> duals(2);
  stiction::LpSolver<double> solver(stiction::Device::best(), stiction::lp_settings(1e-8));
  const stiction::Result result = solver.solve(program, {x, duals});

  std::printf("%s: x = (%.2f, %.2f), objective %.2f, duals (%.2f, %.2f)\n",
              to_string(result.status).data(), x[0], x[1], result.objective, duals[0], duals[1]);
}
