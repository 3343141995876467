// Two boxes of 1 kg stand on each other, and a third is thrown upwards off them at 1 m/s. In one
// step of 0.1 s, the ground bears two boxes, the lower box bears one, and the third contact opens.
//
// Prints:
//   solved: 1.962 0.981 0.000 N s

#include <cstdio>
#include <stiction/lcp/contact_solver.hpp>
#include <vector>

int main() {
  // Find z ≥ 0 with w = M z + q ≥ 0 and z·w = 0.
  const std::vector<double> m{1, -1, 0, -1, 2, -1, 0, -1, 2};
  const std::vector<double> q{-0.981, 0, 1};
  const stiction::Lcp<double> problem{{m.data(), 3, 3, stiction::Layout::row_major}, q};

  std::vector<double> z(3);  // a warm start in, the answer out
  stiction::ContactSolver<double> solver(stiction::Device::best(), {.tolerance = 1e-8});
  const stiction::Result result = solver.solve(problem, z);
  std::printf("%s: %.3f %.3f %.3f N s\n", to_string(result.status).data(), z[0], z[1], z[2]);
}
