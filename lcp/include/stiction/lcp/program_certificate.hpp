#pragma once

// Checks of answers to programs in host memory, in float64 on the CPU, whichever solver found them.
// Each throws InputError for a bad program or an answer of the wrong size. docs/qp.md has the
// definitions.

#include <type_traits>

#include "stiction/lcp/program.hpp"

namespace stiction {

/// How far x and its duals are from an optimum. Each row and column is judged by its own scale, so
/// no factor on a row or on all costs changes an error. The errors are at most 1, but infinite if a
/// value is not finite.
struct Optimality {
  double error = 0;   ///< The largest of the next three.
  double primal = 0;  ///< The worst violation of a row or of a bound on x.
  double dual = 0;    ///< The worst reduced cost or multiplier that no reached bound bears.
  double gap = 0;     ///< Between the primal and the dual objective.
  double objective = 0;
};

template <class T>
Optimality optimality(const QuadraticProgram<T>& program,
                      VectorView<const std::type_identity_t<T>> x,
                      VectorView<const std::type_identity_t<T>> duals);

/// How far `duals` is from proving that no x meets the constraints. 0 is an exact proof, and
/// crossed bounds need no other. With an error ε, an x that met them would be 1/ε times as large as
/// the data suggest. It is infinite for a ray that proves nothing, and does not depend on units.
template <class T>
double infeasibility_error(const QuadraticProgram<T>& program,
                           VectorView<const std::type_identity_t<T>> duals);

/// The same for a `direction` that should keep to the constraints while the objective falls.
template <class T>
double unboundedness_error(const QuadraticProgram<T>& program,
                           VectorView<const std::type_identity_t<T>> direction);

template <class T>
Optimality optimality(const LinearProgram<T>& program, VectorView<const std::type_identity_t<T>> x,
                      VectorView<const std::type_identity_t<T>> duals) {
  return optimality(QuadraticProgram<T>{.linear = program}, x, duals);
}

template <class T>
double infeasibility_error(const LinearProgram<T>& program,
                           VectorView<const std::type_identity_t<T>> duals) {
  return infeasibility_error(QuadraticProgram<T>{.linear = program}, duals);
}

template <class T>
double unboundedness_error(const LinearProgram<T>& program,
                           VectorView<const std::type_identity_t<T>> direction) {
  return unboundedness_error(QuadraticProgram<T>{.linear = program}, direction);
}

}  // namespace stiction
