#pragma once

#include "available_memory.hpp"
#include "program/given_program.hpp"
#include "program/least_sizes.hpp"
#include "program/transfer.hpp"
#include "staging.hpp"

namespace stiction::programs {

/// Refuses a workspace that would grow by more than is available.
class MemoryReservation {
 public:
  void require(double bytes) {
    if (bytes <= reserved_bytes_) return;
    require_memory(bytes - reserved_bytes_, "the program");
    reserved_bytes_ = bytes;
  }

 private:
  /// Asking the system costs more than a solve that needs less.
  double reserved_bytes_ = 1e6;
};

/// Checks a caller's program. It copies only a P that is out of order or not exactly symmetric, the
/// arrays that are in device memory, and those in which rounding must be read as 0. It keeps its
/// memory.
class ProgramInput {
 public:
  /// `device` fetches the arrays that are in device memory.
  explicit ProgramInput(const Device& device) : device_(device), staging_(Device::cpu(1), device) {}

  /// Throws InputError, naming the field and the index. Crossed bounds pass, and P is not tested
  /// for being semidefinite. The result lasts as long as the caller's arrays, or to the next call.
  template <class T>
  GivenProgram check(const QuadraticProgram<T>& given, const Deadline& deadline = {});

 private:
  struct MatrixNames;

  template <class T>
  const T* on_host(const char* name, VectorView<const T> view);
  template <class T>
  Numbers check_bounds(const char* name, VectorView<const T> view, int count, const char* things,
                       double none);
  template <class T>
  GivenMatrix check_matrix(const MatrixNames& names, const SparseMatrixView<T>& view,
                           Scratch scratch, Overrides& sums, kernels::cpu::Poller& poller);

  Device device_;
  Staging staging_;
  ScratchMemory scratch_;
  Overrides sums_;  ///< They stand for the entries of A that share a position.
  Matrix hessian_;
  LeastSizeFinder least_sizes_;
  MemoryReservation reservation_;
};

/// Throws InputError unless the solution's arrays have the right sizes, and `device` reaches them.
template <class T>
void require_fit(const ProgramSolution<T>& solution, const GivenProgram& program,
                 const Device& device) {
  const auto require = [&](const char* name, VectorView<T> view, int count, const char* things) {
    require_size(name, view, count, things);
    require_reachable(name, view, device);
  };
  require("x", solution.x, program.columns(), "columns");
  if (!solution.duals.empty()) require("duals", solution.duals, program.rows(), "rows");
  if (solution.reduced_costs.empty()) return;
  require("reduced_costs", solution.reduced_costs, program.columns(), "columns");
}

template <class T>
bool touches_device(const SparseMatrixView<T>& matrix) {
  return any_on_device(matrix.starts, matrix.indices, matrix.values);
}

template <class T>
bool touches_device(const LinearProgram<T>& program, const ProgramSolution<T>& solution) {
  return touches_device(program.matrix) ||
         any_on_device(program.cost, program.row_lower, program.row_upper, program.lower,
                       program.upper, solution.x, solution.duals, solution.reduced_costs);
}

}  // namespace stiction::programs
