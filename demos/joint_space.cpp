// A two-link arm pushes its tip along a table. Any library of rigid-body dynamics, such as
// Pinocchio, Drake or DART, gives the mass matrix and the Jacobian that are written out here.
//
// Prints:
//   impulses 1.750 -0.875, joint velocities 1.200 -2.400

#include <array>
#include <cstdio>
#include <stiction/lcp/contact_solver.hpp>

int main() {
  const std::array<double, 4> mass{2.0, 0.5, 0.5, 1.0};
  const std::array<double, 6> jacobian{0.6, 0.3,   // normal
                                       0.4, -0.2,  // tangent
                                       0.0, 0.0};  // tangent, out of the arm's plane
  const std::array<double, 2> velocity{1.0, -3.0};
  const std::array<double, 1> mu{0.5};

  std::array<double, 3> impulses{};
  std::array<double, 2> after{};
  stiction::ContactSolver<double> solver;
  const stiction::Result result =
      solver.solve({.mass = {mass.data(), 2, 2, stiction::Layout::row_major},
                    .jacobian = {jacobian.data(), 3, 2, stiction::Layout::row_major},
                    .velocity = velocity,
                    .mu = mu},
                   impulses, after);

  std::printf("impulses %.3f %.3f, joint velocities %.3f %.3f\n", impulses[0], impulses[1],
              after[0], after[1]);
  return result.status == stiction::Status::solved ? 0 : 1;
}
