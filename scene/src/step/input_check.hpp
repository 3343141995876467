#pragma once

// Each of these throws InputError, naming the cause.

#include "step/problem.hpp"

namespace stiction::step {

void require_positive(const char* name, double value);

void validate(const StepSettings& settings);

/// The sizes, before any array is read.
template <class T>
void validate(const StepInput<T>& input, const StepOutput<T>& output, const Device& device);

/// The values. `freedoms` is the length of the arrays of joints, or 0 if there are none.
template <class T>
void validate(const Input<T>& input, std::size_t freedoms, int threads);

}  // namespace stiction::step
