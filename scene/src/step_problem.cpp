#include "stiction/scene/step_problem.hpp"

#include <algorithm>

#include "stiction/lcp/contact_solver.hpp"
#include "stiction/scene/bullet_solver.hpp"

namespace stiction {
namespace {

template <std::size_t Size>
std::array<double, Size> widened(const std::array<btScalar, Size>& numbers) {
  std::array<double, Size> wide{};
  std::ranges::copy(numbers, wide.begin());
  return wide;
}

Twist<double> widened(const Twist<btScalar>& twist) {
  return {widened(twist.linear), widened(twist.angular)};
}

RigidBody<double> widened(const RigidBody<btScalar>& body) {
  return {widened(body.inverse_mass), widened(body.inverse_inertia), widened(body.centre),
          widened(body.velocity)};
}

Contact<double> widened(const Contact<btScalar>& contact) {
  return {.a = contact.a,
          .b = contact.b,
          .point = widened(contact.point),
          .normal = widened(contact.normal),
          .mu = contact.mu,
          .target = widened(contact.target),
          .compliance = contact.compliance,
          .tangent_compliance = contact.tangent_compliance,
          .tangents = {widened(contact.tangents[0]), widened(contact.tangents[1])}};
}

BoundedRow<double> widened(const BoundedRow<btScalar>& row) {
  return {.a = row.a,
          .b = row.b,
          .jacobian_a = widened(row.jacobian_a),
          .jacobian_b = widened(row.jacobian_b),
          .target = row.target,
          .compliance = row.compliance,
          .lower = row.lower,
          .upper = row.upper,
          .scaled_by = row.scaled_by};
}

template <class Narrow, class Wide>
void widen(VectorView<const Narrow> narrow, std::vector<Wide>& wide) {
  wide.reserve(narrow.size());
  for (std::size_t i = 0; i < narrow.size(); ++i) wide.push_back(widened(narrow.data()[i]));
}

/// Gives a scene another solver for as long as it lives.
class Substitution {
 public:
  Substitution(Scene& scene, btConstraintSolver& solver)
      : scene_(&scene), original_(scene.world().getConstraintSolver()) {
    scene.set_solver(&solver);
  }
  Substitution(const Substitution&) = delete;
  Substitution& operator=(const Substitution&) = delete;
  ~Substitution() { scene_->set_solver(original_); }

 private:
  Scene* scene_;
  btConstraintSolver* original_;
};

// v += M⁻¹ Jᵀ x
void apply(double impulse, const Twist<double>& jacobian, RigidBody<double>& body) {
  constexpr std::array<std::array<int, 3>, 3> kEntry{{{0, 3, 4}, {3, 1, 5}, {4, 5, 2}}};
  for (int i = 0; i < 3; ++i) {
    body.velocity.linear[i] += body.inverse_mass[i] * jacobian.linear[i] * impulse;
    for (int k = 0; k < 3; ++k) {
      body.velocity.angular[i] +=
          body.inverse_inertia[kEntry[i][k]] * jacobian.angular[k] * impulse;
    }
  }
}

}  // namespace

StepProblem::StepProblem(const BodyProblem<btScalar>& problem) {
  widen(problem.bodies, bodies_);
  widen(problem.contacts, contacts_);
  widen(problem.rows, rows_);
}

StepProblem StepProblem::capture(Scene& scene, btScalar seconds) {
  const auto capture_with = [&](auto&& solver) {
    const Substitution substitution(scene, solver);
    scene.step(seconds);
    if (const auto& faults = solver.last_step().faults; !faults.empty()) {
      throw InputError("the step cannot be captured: " + faults.front().message);
    }
    return StepProblem(solver.last_problem());
  };
  constexpr BulletSettings kRigid{.tolerance = 0};  // Under a tolerance, contacts give a little.
  if (scene.articulated_world() == nullptr)
    return capture_with(BulletSolver(Device::cpu(), kRigid));
  return capture_with(BulletMultiBodySolver(Device::cpu(), kRigid));
}

StepProblem StepProblem::frictionless() const {
  StepProblem problem = *this;
  for (Contact<double>& contact : problem.contacts_) contact.mu = 0;
  std::erase_if(problem.rows_, [](const BoundedRow<double>& row) { return row.scaled_by >= 0; });
  return problem;
}

SparseFrictionArrays<double> StepProblem::contacts() const {
  std::vector<RigidBody<double>> bodies = bodies_;
  if (!rows_.empty() && !contacts_.empty()) {
    std::vector<double> impulses(view().impulse_count());
    std::vector<Twist<double>> velocities(bodies.size());
    ContactSolver<double>(Device::cpu(), {.tolerance = 1e-8, .max_iterations = 5000})
        .solve(view(), impulses, velocities);
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const BoundedRow<double>& row = rows_[i];
      const double impulse = impulses[3 * contacts_.size() + i];
      if (row.a != kGround) apply(impulse, row.jacobian_a, bodies[row.a]);
      if (row.b != kGround) apply(impulse, row.jacobian_b, bodies[row.b]);
    }
  }
  return assemble(BodyProblem<double>{bodies, contacts_});
}

}  // namespace stiction
