#pragma once

#include "kernels/backend_test.hpp"
#include "support/joint_case.hpp"

namespace stiction::testing {

class JointDerivativeCase : public BackendTest {
 protected:
  using Worlds = JointWorlds<double>;

  /// The loss is the product of the seeds' impulses and velocities with those of the answer.
  /// Returns its gradients, each in the place of its array.
  static Worlds differentiate(const Worlds& solved, const Worlds& seeds) {
    Worlds found = solved;
    JointSpaceDerivative<double> derivative(device());
    derivative.enqueue(solved.batch(), solved.impulses, {seeds.impulses, seeds.after},
                       {found.mass, found.jacobian, found.velocity, found.target, found.compliance,
                        found.mu, found.lower, found.upper},
                       found.results);
    device().synchronize();
    return found;
  }

  /// A unit mass on two contacts that are one and the same.
  static Worlds twin_contacts(double sideways) {
    Worlds given({.freedoms = 3, .contacts = 2, .bounded_rows = 0});
    given.mass = given.jacobian = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    given.jacobian.insert(given.jacobian.end(), given.mass.begin(), given.mass.end());
    given.velocity = {-1, sideways, 0};
    given.target = given.compliance = std::vector<double>(6);
    given.mu = {0.5, 0.5};
    return given;
  }
};

}  // namespace stiction::testing
