#include "stiction/scene/step_problem.hpp"

#include <BulletDynamics/Featherstone/btMultiBodyDynamicsWorld.h>

#include <algorithm>

#include "link_coupling.hpp"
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

LinkColumn<double> widened(const LinkColumn<btScalar>& column) {
  return {widened(column.jacobian), widened(column.response)};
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
    scene.set_solver(original_);  // throws now for one that could not be put back
    scene.set_solver(&solver);
  }
  Substitution(const Substitution&) = delete;
  Substitution& operator=(const Substitution&) = delete;
  ~Substitution() {
    if (btMultiBodyDynamicsWorld* world = scene_->articulated_world()) {
      world->setMultiBodyConstraintSolver(static_cast<btMultiBodyConstraintSolver*>(original_));
    } else {
      scene_->world().setConstraintSolver(original_);
    }
  }

 private:
  Scene* scene_;
  btConstraintSolver* original_;
};

/// Also sets `impulses`, from which it starts.
std::vector<Twist<double>> velocities_after(const BodyProblem<double>& problem,
                                            const Settings& settings,
                                            std::vector<double>& impulses) {
  std::size_t freedoms = 0;
  for (std::size_t i = 0; i < problem.articulations.size(); ++i) {
    const Slice slice = problem.articulations.data()[i].freedoms;
    freedoms = std::max<std::size_t>(freedoms, slice.first + slice.count);
  }
  std::vector<double> joint_changes(freedoms);
  std::vector<Twist<double>> velocities(problem.bodies.size());
  ContactSolver<double>(Device::cpu(), settings)
      .solve(problem, impulses, velocities, joint_changes);
  return velocities;
}

/// The velocities that the bounded rows alone leave, with the impulses that solve the whole
/// problem.
std::vector<Twist<double>> velocities_after_rows(BodyProblem<double> problem) {
  std::vector<double> impulses(problem.impulse_count());
  velocities_after(problem, {.tolerance = 1e-8, .max_iterations = 5000}, impulses);
  impulses.erase(impulses.begin(), impulses.end() - std::ssize(problem.rows));

  std::vector<BoundedRow<double>> fixed(problem.rows.data(), problem.rows.data() + impulses.size());
  for (std::size_t i = 0; i < fixed.size(); ++i) {
    fixed[i].lower = fixed[i].upper = impulses[i];
    fixed[i].scaled_by = -1;
  }
  problem.contacts = {};
  problem.rows = fixed;
  return velocities_after(problem, {.tolerance = 0, .max_iterations = 1}, impulses);
}

}  // namespace

StepProblem::StepProblem(const BodyProblem<btScalar>& problem)
    : articulations_(problem.articulations.data(),
                     problem.articulations.data() + problem.articulations.size()) {
  widen(problem.columns, columns_);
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
  return scene.articulated_world() == nullptr
             ? capture_with(BulletSolver(Device::cpu(), kRigid))
             : capture_with(BulletMultiBodySolver(Device::cpu(), kRigid));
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
    const std::vector<Twist<double>> velocities = velocities_after_rows(view());
    for (std::size_t i = 0; i < bodies.size(); ++i) bodies[i].velocity = velocities[i];
  }
  SparseFrictionArrays<double> arrays = assemble(BodyProblem<double>{bodies, contacts_});
  if (!articulations_.empty()) add_link_coupling(view(), arrays);
  return arrays;
}

}  // namespace stiction
