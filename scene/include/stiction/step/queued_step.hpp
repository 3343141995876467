#pragma once

// What an engine that keeps its world on a GPU tells a Stepper, and gets back.

#include "stiction/kernels/result.hpp"
#include "stiction/kernels/view.hpp"
#include "stiction/step/elements.hpp"

namespace stiction {

/// Every array lies in the memory of the stepper's device.
template <class T>
struct QueuedStepInput {
  VectorView<const StepBody<T>> bodies{};
  /// The points of a manifold should be consecutive, with the same `a`, `b` and `id`.
  VectorView<const StepContact<T>> contacts{};
  /// Optional: one number, which says how many of the contacts are in use. It is read when the step
  /// runs, so one captured graph serves every frame.
  VectorView<const int> contact_count{};
};

struct QueuedStepReport {
  /// That of the worst island. After `invalid_input` the output and the memory are as they were.
  Status status = Status::solved;
  /// With `invalid_input`: the count was negative, or more than the array of contacts holds.
  bool over_capacity = false;
  /// With `invalid_input`: the first body, or else the first contact, that has a bad value, or -1.
  int bad_body = -1;
  int bad_contact = -1;
  double error = 0;  ///< The largest of any island.
  int islands = 0;
  int unsolved_islands = 0;
  /// Those that are balanced so well that their velocities are exactly zero.
  int standing_islands = 0;
  int sweeps = 0;
  int factorisations = 0;
  /// What the structures at rest have taken: Newton steps, and the conjugate gradient steps in
  /// them.
  int newton_steps = 0;
  int krylov_steps = 0;
};

}  // namespace stiction
