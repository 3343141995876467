#pragma once

#include <string>

#include "messages.hpp"
#include "policy/placement.hpp"
#include "staging.hpp"
#include "stiction/kernels/internal/body_form.hpp"
#include "stiction/lcp/problem.hpp"

namespace stiction {

/// A problem of bodies and the arrays for its answer, with sizes that are known to agree. Values
/// are checked where they lie, by the back end.
template <class T>
struct BodyInput {
  using Form = kernels::BodyForm<T>;

  /// Throws InputError for sizes that do not agree.
  BodyInput(const BodyProblem<T>& given, VectorView<T> warm_start, VectorView<Twist<T>> answer,
            VectorView<T> joint_answer);

  [[nodiscard]] policy::Shape shape() const;

  /// Without its impulses, and with the other answers where they lie.
  [[nodiscard]] Form form(Staging& staging) const;

  BodyProblem<T> problem;
  VectorView<T> impulses;
  VectorView<Twist<T>> velocities;
  VectorView<T> joint_changes;
};

/// Room for the answer to one world in host memory, where the caller wants none.
template <class T>
class SpareAnswer {
 public:
  explicit SpareAnswer(const BodyProblem<T>& problem);

  [[nodiscard]] BodyInput<T> input() { return {problem_, impulses_, velocities_, joint_changes_}; }

 private:
  BodyProblem<T> problem_;
  std::vector<T> impulses_;
  std::vector<Twist<T>> velocities_;
  std::vector<T> joint_changes_;
};

/// Throws InputError for an array that is null, or past the limit.
template <class T>
void require_usable_arrays(const BodyProblem<T>& problem);

template <class T>
bool has_device_arrays(const BodyProblem<T>& problem) {
  const auto& [bodies, contacts, rows, worlds, articulations, columns] = problem;
  return any_on_device(bodies, contacts, rows, worlds, articulations, columns);
}

/// Throws InputError for a batch, naming the `function` that cannot take one.
void require_one_world(VectorView<const World> worlds, const char* function);

/// What is wrong, for one world in host memory.
template <class T>
std::string describe(const kernels::BodyForm<T>& form, const kernels::Fault& fault);

}  // namespace stiction
