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

  /// The gradient of the last freedom's new velocity by the given ones, where M is diagonal. The
  /// last `open` rows are limits that are not reached, and the others are equalities.
  template <class T>
  static Eigen::VectorXd by_velocity(const Eigen::VectorXd& inertias, const Eigen::MatrixXd& rows,
                                     int open = 0) {
    const auto by_rows = [](const Eigen::MatrixXd& matrix) {
      const Eigen::VectorX<T> entries = matrix.transpose().reshaped().cast<T>();
      return std::vector<T>(entries.begin(), entries.end());
    };
    const std::size_t freedoms = rows.cols();
    const std::size_t count = rows.rows();
    const std::vector<T> mass = by_rows(inertias.asDiagonal());
    const std::vector<T> jacobian = by_rows(rows);
    const std::vector<T> velocity(freedoms);
    std::vector<T> target(count);
    std::vector<T> lower(count, -INFINITY);
    std::fill_n(target.rbegin(), open, -1);
    std::fill_n(lower.rbegin(), open, 0);
    const std::vector<T> upper(count, INFINITY);
    const std::vector<T> impulses(count);
    const std::vector<T> seeds = by_rows(Eigen::VectorXd::Unit(rows.cols(), rows.cols() - 1));
    std::vector<T> found(freedoms);
    std::vector<Result> results(1);
    JointSpaceDerivative<T> derivative(device());
    derivative.enqueue(
        {1, freedoms, 0, count, mass, jacobian, velocity, target, {}, {}, lower, upper}, impulses,
        {.velocities = seeds}, {.velocity = found}, results);
    device().synchronize();
    EXPECT_EQ(results[0].status, Status::solved);
    return Eigen::VectorX<T>::Map(found.data(), rows.cols()).template cast<double>();
  }

  /// Masses at rest, which rows without bounds hold.
  static Worlds equalities(const std::vector<double>& masses, const std::vector<double>& jacobian,
                           const std::vector<double>& compliance) {
    const auto freedoms = static_cast<int>(masses.size());
    const auto rows = static_cast<int>(compliance.size());
    Worlds given({.freedoms = freedoms, .contacts = 0, .bounded_rows = rows});
    given.mass.assign(given.mass.size(), 0);
    for (int j = 0; j < freedoms; ++j) given.mass[j * (freedoms + 1)] = masses[j];
    given.jacobian = jacobian;
    given.compliance = compliance;
    given.velocity.assign(freedoms, 0);
    given.target.assign(rows, 0);
    given.lower.assign(rows, -HUGE_VAL);
    given.upper.assign(rows, HUGE_VAL);
    given.scaled_by.assign(rows, -1);
    return given;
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
