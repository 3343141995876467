#pragma once

// The way from a caller's arrays, in either precision and either memory, to float64 and back.

#include <span>

#include "messages.hpp"
#include "program/program.hpp"
#include "stiction/kernels/device.hpp"
#include "stiction/lcp/program.hpp"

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

/// Checks and copies a program. `device` fetches arrays in device memory. Throws InputError, naming
/// the field and the index. Crossed bounds pass, and P is not tested for being semidefinite.
///
/// It reuses the memory of `program` and of `spare`, which holds a matrix while it is put in order.
template <class T>
void load_program(const QuadraticProgram<T>& given, const Device& device, Program& program,
                  Matrix& spare);

template <class T>
Program checked_program(const QuadraticProgram<T>& given, const Device& device) {
  Program program;
  Matrix spare;
  load_program(given, device, program, spare);
  return program;
}

/// Throws InputError unless the solution's arrays have the right sizes, and `device` reaches them.
template <class T>
void require_fit(const ProgramSolution<T>& solution, const Program& program, const Device& device);

/// Copies an array to the host. Errors call the array `name`.
template <class T>
void fetch(const char* name, VectorView<const T> view, const Device& device, Values& copy);

/// Rounds `values` into `view`, unless that is empty.
template <class T>
void deliver(std::span<const double> values, VectorView<T> view, const Device& device);

/// Rounds each value to the nearest finite T, so that a check sees what the caller will.
template <class T>
void round_to(std::span<double> values);

}  // namespace stiction::programs
