#pragma once

// Each form of problem as a System that still lacks its W.

#include <array>
#include <cmath>
#include <utility>

#include "contact/constraints.hpp"
#include "contact/dense_input.hpp"
#include "contact/methods/system.hpp"
#include "contact/sparse_input.hpp"
#include "math/residual.hpp"

namespace stiction::methods {

template <class T>
Values widened(VectorView<const T> values) {
  return {values.data(), values.data() + values.size()};
}

/// Sets the rounding of a system that was given as a matrix in the precision T.
template <class T>
System with_rounding(System system) {
  system.rounding.resize(system.constraints());
  for (int row = 0; row < system.rows(); ++row) {
    double& own = system.rounding[system.constraint_of(row)];
    own = std::max(own, kernels::math::kRoundingOfTerms<T> * std::abs(system.q[row]));
  }
  return system;
}

template <class T>
System laws_of(const DenseInput<T>& input) {
  const kernels::DenseProblem<T> problem = input.in_place();
  System system{.q = widened(input.q), .mu = widened(input.mu)};
  if (input.law != kernels::Law::coulomb) system.bounds.assign(problem.rows, {0, HUGE_VAL});
  for (int row = 0; row < problem.rows && input.law == kernels::Law::bounded; ++row) {
    system.bounds[row] = {problem.lower[row], problem.upper[row],
                          input.scaled_by.empty() ? -1 : problem.scaled_by[row]};
  }
  return with_rounding<T>(std::move(system));
}

template <class T>
System laws_of(const SparseInput<T>& input) {
  return with_rounding<T>({.q = widened(input.problem.q), .mu = widened(input.problem.mu)});
}

template <class T>
System laws_of(const BodyProblem<T>& problem, const Constraints& constraints) {
  const World& world = constraints.world();
  System system;
  for (int index = 0; index < world.contacts.count; ++index) {
    system.mu.push_back(problem.contacts.data()[world.contacts.first + index].mu);
    system.q.insert(system.q.end(), constraints[index].q.begin(), constraints[index].q.end());
  }
  for (int index = 0; index < world.rows.count; ++index) {
    const BoundedRow<T>& row = problem.rows.data()[world.rows.first + index];
    const kernels::Linearised& terms = constraints[world.contacts.count + index];
    const Bounds bounds{row.lower, row.upper, row.scaled_by >= 0 ? 3 * row.scaled_by : -1};
    system.bounds.push_back(terms.idle() ? Bounds{} : bounds);
    system.q.push_back(terms.q[0]);
  }
  for (int index = 0; index < constraints.size(); ++index) {
    system.rounding.push_back(constraints[index].rounding);
  }
  return system;
}

}  // namespace stiction::methods
