#pragma once

#include <string>

#include "messages.hpp"
#include "stiction/kernels/internal/body_form.hpp"
#include "stiction/lcp/problem.hpp"

namespace stiction {

/// A problem of bodies and the arrays for its answer, with sizes that are known to agree. Values
/// are checked where they lie, by the back end.
template <class T>
struct BodyInput {
  /// Throws InputError for sizes that do not agree.
  BodyInput(const BodyProblem<T>& given, VectorView<T> warm_start, VectorView<Twist<T>> answer,
            VectorView<T> joint_answer = {});

  [[nodiscard]] bool touches_device() const;

  /// With pointers to the caller's own arrays.
  [[nodiscard]] kernels::BodyForm<T> in_place() const;

  /// What is wrong, for one world in host memory.
  [[nodiscard]] std::string describe(const kernels::Fault& fault) const;

  BodyProblem<T> problem;
  VectorView<T> impulses;
  VectorView<Twist<T>> velocities;
  VectorView<T> joint_changes;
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

}  // namespace stiction
