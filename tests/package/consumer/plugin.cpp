#include <cmath>
#include <stiction/lcp/contact_solver.hpp>
#include <vector>

/// One contact that slides: r_n = 1, and the friction of 0.5 opposes the velocity (3, 4).
bool finds_the_answer() {
  const std::vector<double> w{1, 0, 0, 0, 1, 0, 0, 0, 1};
  const std::vector<double> q{-1, 3, 4};
  const std::vector<double> mu{0.5};
  const stiction::FrictionProblem<double> problem{
      {w.data(), 3, 3, stiction::Layout::column_major}, q, mu};
  std::vector<double> r(3);
  stiction::ContactSolver<double> solver(stiction::Device::best(), {.tolerance = 1e-9});
  return solver.solve(problem, r).status == stiction::Status::solved &&
         std::hypot(r[0] - 1, r[1] + 0.3, r[2] + 0.4) < 1e-6;
}
