#pragma once

// The way from a caller's arrays, in either precision and either memory, to float64 and back.

#include <span>
#include <vector>

#include "messages.hpp"
#include "program/program.hpp"
#include "stiction/kernels/device.hpp"

namespace stiction::programs {

/// Throws InputError unless `device` can read and write the array called `name`.
template <class T>
void require_reachable(const char* name, VectorView<T> view, const Device& device) {
  if (view.empty()) return;
  if (view.data() == nullptr) throw InputError(sentence(name, " is a null pointer"));
  if (view.memory() == Memory::device && device.backend() == Backend::cpu) {
    throw InputError(sentence(name, " is in device memory, which the CPU cannot reach"));
  }
}

/// Copies an array to the host. Errors call the array `name`.
template <class T, class Copy>
void fetch(const char* name, VectorView<const T> view, const Device& device,
           std::vector<Copy>& copy);

/// Rounds `values` into `view`, unless that is empty.
template <class T>
void deliver(std::span<const double> values, VectorView<T> view, const Device& device);

/// Rounds each value to the nearest finite T, so that a check sees what the caller will.
template <class T>
void round_to(std::span<double> values);

}  // namespace stiction::programs
