#pragma once

#include <nanobind/stl/tuple.h>

#include <tuple>

#include "arrays.hpp"
#include "stiction/lcp/joint_space.hpp"

namespace stiction::python {

/// The fields of JointArrays in the package.
using JointArrays =
    std::tuple<Input, std::optional<Input>, Input, std::optional<Input>, std::optional<Input>,
               Input, Input, Input, Input, Input, Input, Input>;

template <class T>
JointSpaceProblem<T> joint_problem_of(const JointArrays& arrays) {
  const auto& [mass, block_sizes, jacobian, starts, columns, velocity, target, compliance, mu,
               lower, upper, scaled_by] = arrays;
  JointSpaceProblem<T> problem{.velocity = view_of<T>(velocity),
                               .target = view_of<T>(target),
                               .compliance = view_of<T>(compliance),
                               .mu = view_of<T>(mu),
                               .lower = view_of<T>(lower),
                               .upper = view_of<T>(upper),
                               .scaled_by = view_of<int>(scaled_by)};
  if (block_sizes) {
    problem.block_sizes = view_of<int>(block_sizes);
    problem.mass_blocks = view_of<T>(mass);
  } else {
    problem.mass = matrix_of<T>(mass);
  }
  if (starts) {
    problem.sparse_jacobian = {problem.impulse_count(), problem.velocity.size(),
                               view_of<int>(starts), view_of<int>(columns), view_of<T>(jacobian)};
  } else {
    problem.jacobian = matrix_of<T>(jacobian);
  }
  return problem;
}

}  // namespace stiction::python
