#pragma once

#include <vector>

#include "stiction/lcp/assembly.hpp"
#include "stiction/scene/scene.hpp"

namespace stiction {

/// The problem that one step of a scene poses, in double. With lcp/assembly.hpp it gives every
/// form:
///
///              friction                            frictionless
///     sparse   step.contacts()                     step.frictionless().contacts()
///     dense    to_dense(contacts.view())           assemble_frictionless(step.view())
class StepProblem {
 public:
  /// Copies one of our solvers' `last_problem()`.
  explicit StepProblem(const BodyProblem<btScalar>& problem);

  /// Advances `scene` by one step, in which our solver stands in for its own and runs the world's
  /// number of iterations.
  /// Throws InputError if the step could not be posed in full, as with a body that is NaN.
  static StepProblem capture(Scene& scene, btScalar seconds = Scene::kDefaultStep);

  /// The awake bodies that a constraint touches, their contacts, and the bounded rows of joints,
  /// motors and rolling friction.
  [[nodiscard]] BodyProblem<double> view() const& {
    return {.bodies = bodies_,
            .contacts = contacts_,
            .rows = rows_,
            .articulations = articulations_,
            .columns = columns_};
  }
  void view() const&& = delete;

  /// The same with every μ set to 0, and without rolling and spinning friction.
  [[nodiscard]] StepProblem frictionless() const;

  /// The contacts alone, as FCLIB and the sparse form want them. The bounded rows are solved for
  /// first, and their impulses go into q as given forces. So the step's contact impulses solve this
  /// problem too, but its W knows no joints other than those of multibodies.
  [[nodiscard]] SparseFrictionArrays<double> contacts() const;

 private:
  std::vector<RigidBody<double>> bodies_;
  std::vector<Contact<double>> contacts_;
  std::vector<BoundedRow<double>> rows_;
  std::vector<Articulation> articulations_;
  std::vector<LinkColumn<double>> columns_;
};

}  // namespace stiction
