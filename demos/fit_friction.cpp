// A puck of 1 kg lands at 2 m/s, while it moves sideways at 3 m/s, and leaves at 2.3 m/s. Gradient
// descent through the contact solver finds the μ that explains it.
//
// Prints:
//   mu = 0.350

#include <array>
#include <cstdio>
#include <stiction/lcp/contact_solver.hpp>
#include <stiction/lcp/derivative.hpp>

int main() {
  const std::array<double, 9> w{1, 0, 0, 0, 1, 0, 0, 0, 1};
  const std::array<double, 3> q{-2, 3, 0};
  std::array<double, 1> mu{1};
  const stiction::FrictionProblem<double> problem{
      {w.data(), 3, 3, stiction::Layout::row_major}, q, mu};
  stiction::ContactSolver<double> solver;
  std::array<double, 3> impulses{};

  for (int step = 0; step < 20; ++step) {
    solver.solve(problem, impulses);
    const double miss = q[1] + impulses[1] - 2.3;  // The loss is ½ miss².
    const std::array<double, 3> by_impulses{0, miss, 0};
    std::array<double, 1> by_mu{};
    stiction::Derivative<double>(problem, impulses).backward(by_impulses, {.mu = by_mu});
    mu[0] -= 0.2 * by_mu[0];
  }
  std::printf("mu = %.3f\n", mu[0]);
}
