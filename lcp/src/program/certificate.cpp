#include "messages.hpp"
#include "program/input.hpp"
#include "program/optimality.hpp"
#include "program/rays.hpp"
#include "stiction/lcp/program_certificate.hpp"

namespace stiction {
namespace {

template <class T>
programs::Values answer_part(const char* name, VectorView<const T> view, int count,
                             const char* things) {
  require_size(name, view, count, things);
  programs::Values part;
  programs::fetch(name, view, Device::cpu(1), part);
  return part;
}

}  // namespace

template <class T>
Optimality optimality(const QuadraticProgram<T>& program,
                      VectorView<const std::type_identity_t<T>> x,
                      VectorView<const std::type_identity_t<T>> duals) {
  const programs::Program checked = programs::checked_program(program, Device::cpu(1));
  return programs::OptimalityCheck().measure(checked,
                                             answer_part("x", x, checked.columns(), "columns"),
                                             answer_part("duals", duals, checked.rows(), "rows"));
}

template <class T>
double infeasibility_error(const QuadraticProgram<T>& program,
                           VectorView<const std::type_identity_t<T>> duals) {
  const programs::Program checked = programs::checked_program(program, Device::cpu(1));
  return programs::RayCheck(checked).infeasibility_error(
      answer_part("duals", duals, checked.rows(), "rows"));
}

template <class T>
double unboundedness_error(const QuadraticProgram<T>& program,
                           VectorView<const std::type_identity_t<T>> direction) {
  const programs::Program checked = programs::checked_program(program, Device::cpu(1));
  return programs::RayCheck(checked).unboundedness_error(
      answer_part("direction", direction, checked.columns(), "columns"));
}

template Optimality optimality(const QuadraticProgram<float>&, VectorView<const float>,
                               VectorView<const float>);
template Optimality optimality(const QuadraticProgram<double>&, VectorView<const double>,
                               VectorView<const double>);
template double infeasibility_error(const QuadraticProgram<float>&, VectorView<const float>);
template double infeasibility_error(const QuadraticProgram<double>&, VectorView<const double>);
template double unboundedness_error(const QuadraticProgram<float>&, VectorView<const float>);
template double unboundedness_error(const QuadraticProgram<double>&, VectorView<const double>);

}  // namespace stiction
