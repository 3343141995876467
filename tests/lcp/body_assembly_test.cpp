// The body form against W and q that are assembled here, from the documented rules alone.

#include <Eigen/Geometry>

#include "support/body_case.hpp"

namespace stiction::testing {
namespace {

using Eigen::Matrix3d;
using Eigen::MatrixXd;
using Eigen::Vector3d;
using Eigen::VectorXd;

Vector3d eigen(const Vector3<double>& v) { return {v[0], v[1], v[2]}; }

Matrix3d inverse_inertia(const RigidBody<double>& body) {
  const auto [xx, yy, zz, xy, xz, yz] = body.inverse_inertia;
  return Matrix3d{{xx, xy, xz}, {xy, yy, yz}, {xz, yz, zz}};
}

std::array<Vector3d, 3> axes_of(const Contact<double>& contact) {
  const Vector3d n = eigen(contact.normal).normalized();
  const double s = n.z() < 0 ? -1 : 1;
  const Vector3d pole(0, 0, s);
  const Eigen::AngleAxisd arc(std::acos(pole.dot(n)), pole.cross(n).normalized());
  return {n, arc * Vector3d::UnitX(), s * (arc * Vector3d::UnitY())};
}

struct Assembled {
  explicit Assembled(const BodyCase<double>& problem) {
    const auto freedoms = 6 * std::ssize(problem.bodies);
    const auto rows = 3 * std::ssize(problem.contacts);
    MatrixXd inverse_mass = MatrixXd::Zero(freedoms, freedoms);
    given.resize(freedoms);
    for (int at = 0; const RigidBody<double>& body : problem.bodies) {
      inverse_mass.diagonal().segment(at, 3) = eigen(body.inverse_mass);
      inverse_mass.block(at + 3, at + 3, 3, 3) = inverse_inertia(body);
      given.segment(at, 6) << eigen(body.velocity.linear), eigen(body.velocity.angular);
      at += 6;
    }

    MatrixXd jacobian = MatrixXd::Zero(rows, freedoms);
    w = MatrixXd::Zero(rows, rows);
    q.resize(rows);
    for (int row = 0; const Contact<double>& contact : problem.contacts) {
      const auto push = [&](int body, const Vector3d& direction) {
        if (body == kGround) return;
        const Vector3d arm = eigen(contact.point) - eigen(problem.bodies[body].centre);
        jacobian.row(row).segment(6 * body, 6) << direction.transpose(),
            arm.cross(direction).transpose();
      };
      for (int k = 0; k < 3; ++k, ++row) {
        push(contact.a, axes_of(contact)[k]);
        push(contact.b, -axes_of(contact)[k]);
        w(row, row) = k == 0 ? contact.compliance : contact.tangent_compliance;
        q[row] = -contact.target[k];
      }
      mu.push_back(contact.mu);
    }
    response = inverse_mass.lazyProduct(jacobian.transpose());
    w += jacobian.lazyProduct(response);
    q += jacobian.lazyProduct(given);
  }

  [[nodiscard]] FrictionProblem<double> problem() const { return {w, q, mu}; }

  [[nodiscard]] std::vector<Twist<double>> velocities(const VectorXd& x) const {
    const VectorXd v = given + response.lazyProduct(x);
    std::vector<Twist<double>> twists;
    for (int at = 0; at < v.size(); at += 6) {
      twists.push_back({{v[at], v[at + 1], v[at + 2]}, {v[at + 3], v[at + 4], v[at + 5]}});
    }
    return twists;
  }

  MatrixXd w;
  MatrixXd response;
  VectorXd q;
  VectorXd given;
  std::vector<double> mu;
};

class BodyAssembly : public VariantTest {};

TEST_P(BodyAssembly, ReachesTheVelocitiesOfTheDenseForm) {
  BodyCase<double> problem = tangle<double>({});
  const Assembled dense(problem);
  VectorXd x = VectorXd::Zero(dense.q.size());
  ContactSolver<double> dense_solver(Device::cpu(), {.tolerance = 1e-12});
  ASSERT_EQ(dense_solver.solve(dense.problem(), x).status, Status::solved);
  ASSERT_EQ(problem.solve(solver<double>({.tolerance = 1e-12})).status, Status::solved);
  EXPECT_LT(distance(dense.velocities(x), problem.velocities), 1e-10);
}

TEST_P(BodyAssembly, ReportsTheErrorOfTheDenseForm) {
  for (const ErrorMeasure measure : {ErrorMeasure::scaled, ErrorMeasure::plain}) {
    BodyCase<double> problem = tangle<double>({});
    const Result result = problem.solve(
        solver<double>({.tolerance = 0, .max_iterations = 2, .error_measure = measure}));
    const double error = solution_error(Assembled(problem).problem(), problem.impulses, measure);
    EXPECT_GT(error, 1e-3);
    EXPECT_NEAR(result.error, error, 1e-13);
    EXPECT_NEAR(solution_error(problem.problem(), problem.impulses, measure), error, 1e-13);
  }
}

TEST_P(BodyAssembly, ConservesMomentumBeforeItConverges) {
  BodyCase<double> problem = tangle<double>({.anchored = false});
  problem.solve(solver<double>({.tolerance = 0, .max_iterations = 3}));
  Vector3d linear = Vector3d::Zero();
  Vector3d angular = Vector3d::Zero();
  double exchanged = 0;
  for (std::size_t index = 0; index < problem.bodies.size(); ++index) {
    const RigidBody<double>& body = problem.bodies[index];
    const Twist<double>& after = problem.velocities[index];
    const Vector3d p = (eigen(after.linear) - eigen(body.velocity.linear)) / body.inverse_mass[0];
    const Vector3d spin = eigen(after.angular) - eigen(body.velocity.angular);
    linear += p;
    angular += inverse_inertia(body).inverse() * spin + eigen(body.centre).cross(p);
    exchanged += p.norm();
  }
  EXPECT_GT(exchanged, 1);
  EXPECT_LT(linear.norm() + angular.norm(), 1e-13);
}

TEST(BodyReference, SweepsAsTheDenseReferenceDoes) {
  const Settings three{
      .tolerance = 0, .max_iterations = 3, .relaxation = 1.3, .variant = Variant::reference};
  ContactSolver<double> solver(Device::cpu(), three);
  BodyCase<double> problem = tangle<double>({});
  const Assembled dense(problem);
  VectorXd x = VectorXd::Zero(dense.q.size());
  solver.solve(dense.problem(), x);
  problem.solve(solver);
  for (int row = 0; row < x.size(); ++row) EXPECT_NEAR(problem.impulses[row], x[row], 1e-14);
}

INSTANTIATE_TEST_SUITE_P(, BodyAssembly, every_body_variant(), variant_label);

}  // namespace
}  // namespace stiction::testing
