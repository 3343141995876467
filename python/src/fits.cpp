#include <nanobind/stl/string_view.h>

#include "bindings.hpp"
#include "stiction/lcp/fit.hpp"

namespace stiction::python {
namespace {

/// A logistic fit unless there is a `p`. Returns the summary and the advice.
nb::tuple fit(const Input& matrix, const Input& targets, const std::optional<Input>& weights,
              std::optional<double> p, double ridge, bool intercept, const Output& x,
              const Place& place, const nb::dict& options) {
  require(matrix.ndim() == 2, "one fit has one matrix");
  Call call(options, place);
  FitResult result;
  const nb::tuple summary = call.solve([&]() -> Result {
    result = with_scalar_of(x, [&]<class T>(T) {
      FitSolver<T> solver(call.device(), call.settings());
      const MatrixView<T> a = matrix_of<T>(matrix);
      const VectorView<const T> b = view_of<T>(targets);
      const VectorView<const T> w = view_of<T>(weights);
      return p ? solver.solve(NormFit<T>{a, b, w, *p, ridge, intercept}, view_of<T>(x))
               : solver.solve(LogisticFit<T>{a, b, w, ridge, intercept}, view_of<T>(x));
    });
    return static_cast<const Result&>(result);
  });
  return nb::make_tuple(summary, result.advice);
}

}  // namespace

void bind_fits(nb::module_& module) {
  using nb::arg;
  module.def("fit", fit, arg("matrix"), arg("targets"), arg("weights").none(), arg("p").none(),
             arg("ridge"), arg("intercept"), arg("x"), arg("place"), arg("options"));
}

}  // namespace stiction::python
