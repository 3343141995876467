#pragma once

// The launches that several solvers share. Each only queues work on the device's stream.

#include "math/bodies/blocks.hpp"
#include "stiction/kernels/device.hpp"
#include "stiction/kernels/internal/dense.hpp"

namespace stiction::kernels::cuda {

/// Tells each world of a batch how far those before it reach.
void survey(const Device& device, const BatchLayout& layout, int* earlier);

template <class T>
void survey(const Device& device, const DenseProblem<T>& form, int* earlier) {
  if (form.batch.worlds != nullptr) survey(device, form.batch, earlier);
}

template <class T>
void survey(const Device& device, const BodyForm<T>& form, math::Reach* earlier);

void report(const Device& device, const Course* course, Result* result);

}  // namespace stiction::kernels::cuda
