#include "program/certificate.hpp"

#include "messages.hpp"
#include "program/input.hpp"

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

template <class T>
double ray_error(const QuadraticProgram<T>& program, programs::Ray kind, VectorView<const T> view) {
  programs::ProgramInput input(Device::cpu(1));
  const programs::GivenProgram given = input.check(program);
  programs::Values ray = kind == programs::Ray::descent
                             ? answer_part("direction", view, given.columns(), "columns")
                             : answer_part("duals", view, given.rows(), "rows");
  programs::RayCheck check(given, kind);
  if (programs::all_finite(ray)) check.normalise(ray);
  return check.error(ray);
}

}  // namespace

template <class T>
Optimality optimality(const QuadraticProgram<T>& program,
                      VectorView<const std::type_identity_t<T>> x,
                      VectorView<const std::type_identity_t<T>> duals) {
  programs::ProgramInput input(Device::cpu(1));
  const programs::GivenProgram given = input.check(program);
  return programs::measure_optimality(given, answer_part("x", x, given.columns(), "columns"),
                                      answer_part("duals", duals, given.rows(), "rows"));
}

template <class T>
double infeasibility_error(const QuadraticProgram<T>& program,
                           VectorView<const std::type_identity_t<T>> duals) {
  return ray_error(program, programs::Ray::infeasibility, duals);
}

template <class T>
double unboundedness_error(const QuadraticProgram<T>& program,
                           VectorView<const std::type_identity_t<T>> direction) {
  return ray_error(program, programs::Ray::descent, direction);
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
