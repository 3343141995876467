#pragma once

// The launches that several solvers share. Each only queues work on the device's stream.

#include "math/bodies/blocks.hpp"
#include "stiction/kernels/device.hpp"
#include "stiction/kernels/internal/dense.hpp"

namespace stiction::kernels::math {
class WorldOutcome;
}

namespace stiction::kernels::cuda {

/// Tells each world of a batch how far those before it reach.
void scan_reaches(const Device& device, const BatchLayout& layout, int* earlier);

template <class T>
void scan_reaches(const Device& device, const DenseProblem<T>& form, int* earlier) {
  if (form.batch.worlds != nullptr) scan_reaches(device, form.batch, earlier);
}

template <class T>
void scan_reaches(const Device& device, const BodyForm<T>& form, math::Reach* earlier);

void report(const Device& device, const SolveState* state, Result* result);

/// Calls WorldOutcome::add_to for each world.
void add_outcomes(const Device& device, const math::WorldOutcome* outcomes, int worlds,
                  Method asked, Result* results);

}  // namespace stiction::kernels::cuda
