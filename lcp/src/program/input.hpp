#pragma once

#include <vector>

#include "available_memory.hpp"
#include "program/given_program.hpp"
#include "program/least_sizes.hpp"
#include "program/transfer.hpp"

namespace stiction::programs {

/// Refuses a workspace that would grow by more than is available.
class MemoryGrant {
 public:
  void require(double bytes) {
    if (bytes <= granted_bytes_) return;
    require_memory(bytes - granted_bytes_, "the program");
    granted_bytes_ = bytes;
  }

 private:
  /// Asking the system costs more than a solve that needs less.
  double granted_bytes_ = 1e6;
};

/// Checks a caller's program. It copies only P, the arrays that are in device memory, and those
/// in which rounding must be read as 0. It keeps its memory.
class ProgramInput {
 public:
  /// Throws InputError, naming the field and the index. Crossed bounds pass, and P is not tested
  /// for being semidefinite. The result lasts as long as the caller's arrays, or to the next call.
  template <class T>
  GivenProgram check(const QuadraticProgram<T>& given, const Device& device);

 private:
  /// What a GivenMatrix points to, beside the caller's arrays.
  struct MatrixArrays {
    std::vector<int> starts;
    std::vector<int> indices;
    Values values;
    std::vector<int> shared_places;
    Values shared_values;
  };
  struct MatrixNames;

  template <class T>
  static GivenMatrix check_matrix(const MatrixNames& names, const SparseMatrixView<T>& view,
                                  const Device& device, Scratch scratch, MatrixArrays& arrays);

  ScratchMemory scratch_;
  MatrixArrays matrix_;
  Matrix hessian_;
  Values cost_;
  Values row_lower_;
  Values row_upper_;
  Values lower_;
  Values upper_;
  LeastSizeFinder least_sizes_;
  MemoryGrant grant_;
};

/// Throws InputError unless the solution's arrays have the right sizes, and `device` reaches them.
template <class T>
void require_fit(const ProgramSolution<T>& solution, const GivenProgram& program,
                 const Device& device);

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
