#include "stiction/lcp/certificate.hpp"

#include "contact/dense_input.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction {
namespace {

// A solve's first check, and no sweep.
template <class T>
double first_check(const DenseInput<T>& input, ErrorMeasure measure) {
  if (input.touches_device()) throw InputError("solution_error needs its arrays in host memory");
  const auto sweeper = kernels::make_dense_sweeper<T>(Device::cpu(1));
  sweeper->start(input.in_place(), input.impulses.data(), {.measure = measure});
  sweeper->check(kernels::Sweeper::When::now);
  const kernels::Course course = sweeper->course();
  using Kind = kernels::Fault::Kind;
  if (course.fault.kind != Kind::none && course.fault.kind != Kind::impulse) {
    throw InputError(input.describe(course.fault));
  }
  return course.best_error;
}

}  // namespace

template <class T>
double solution_error(const Lcp<T>& problem, VectorView<const std::type_identity_t<T>> impulses,
                      ErrorMeasure measure) {
  return first_check<T>({problem, impulses}, measure);
}

template <class T>
double solution_error(const BoxedLcp<T>& problem,
                      VectorView<const std::type_identity_t<T>> impulses, ErrorMeasure measure) {
  return first_check<T>({problem, impulses}, measure);
}

template <class T>
double solution_error(const FrictionProblem<T>& problem,
                      VectorView<const std::type_identity_t<T>> impulses, ErrorMeasure measure) {
  return first_check<T>({problem, impulses}, measure);
}

template double solution_error(const Lcp<float>&, VectorView<const float>, ErrorMeasure);
template double solution_error(const Lcp<double>&, VectorView<const double>, ErrorMeasure);
template double solution_error(const BoxedLcp<float>&, VectorView<const float>, ErrorMeasure);
template double solution_error(const BoxedLcp<double>&, VectorView<const double>, ErrorMeasure);
template double solution_error(const FrictionProblem<float>&, VectorView<const float>,
                               ErrorMeasure);
template double solution_error(const FrictionProblem<double>&, VectorView<const double>,
                               ErrorMeasure);

}  // namespace stiction
