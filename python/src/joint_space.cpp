// Problems in joint space. All their arrays are on the host.

#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "joint_space.hpp"
#include "pool.hpp"
#include "stiction/lcp/contact_solver.hpp"

namespace stiction::python {
namespace {

nb::tuple solve_joint_space(const JointArrays& problem, const Output& x, const Output& v,
                            const nb::dict& options) {
  Call call(options, {-1, 0});
  return with_scalar_of(x, [&]<class T>(T) {
    Pooled<ContactSolver<T>> solver(call);
    return call.solve(
        [&] { return solver->solve(joint_problem_of<T>(problem), view_of<T>(x), view_of<T>(v)); });
  });
}

}  // namespace

void bind_joint_space(nb::module_& module) {
  using nb::arg;
  module.def("solve_joint_space", solve_joint_space, arg("problem"), arg("x"), arg("v"),
             arg("options"));
}

}  // namespace stiction::python
