#include "stiction/lcp/certificate.hpp"

#include "contact/checked_error.hpp"
#include "messages.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction {
namespace {

void require_host(bool touches_device) {
  if (touches_device) throw InputError("solution_error needs its arrays in host memory");
}

template <class Input>
double error_on_host(const Input& input, ErrorMeasure measure) {
  require_host(input.shape().touches_device);
  return checked_error(in_place(input), input.impulses, measure);
}

}  // namespace

template <class T>
double solution_error(const Lcp<T>& problem, VectorView<const std::type_identity_t<T>> impulses,
                      ErrorMeasure measure) {
  return error_on_host(DenseInput<T>(problem, impulses), measure);
}

template <class T>
double solution_error(const BoxedLcp<T>& problem,
                      VectorView<const std::type_identity_t<T>> impulses, ErrorMeasure measure) {
  return error_on_host(DenseInput<T>(problem, impulses), measure);
}

template <class T>
double solution_error(const FrictionProblem<T>& problem,
                      VectorView<const std::type_identity_t<T>> impulses, ErrorMeasure measure) {
  return error_on_host(DenseInput<T>(problem, impulses), measure);
}

template <class T>
double solution_error(const SparseFrictionProblem<T>& problem,
                      VectorView<const std::type_identity_t<T>> impulses, ErrorMeasure measure) {
  return error_on_host(SparseInput<T>(problem, impulses), measure);
}

template <class T>
double solution_error(const BodyProblem<T>& problem,
                      VectorView<const std::type_identity_t<T>> impulses, ErrorMeasure measure) {
  require_one_world(problem.worlds, "solution_error");
  require_usable_arrays(problem);
  require_host(has_device_arrays(problem) || any_on_device(impulses));
  require_size("impulses", impulses, problem.impulse_count(), "impulses");
  SpareAnswer<T> spare(problem);
  return checked_error(in_place(spare.input()), impulses, measure);
}

template double solution_error(const BodyProblem<float>&, VectorView<const float>, ErrorMeasure);
template double solution_error(const BodyProblem<double>&, VectorView<const double>, ErrorMeasure);
template double solution_error(const Lcp<float>&, VectorView<const float>, ErrorMeasure);
template double solution_error(const Lcp<double>&, VectorView<const double>, ErrorMeasure);
template double solution_error(const BoxedLcp<float>&, VectorView<const float>, ErrorMeasure);
template double solution_error(const BoxedLcp<double>&, VectorView<const double>, ErrorMeasure);
template double solution_error(const FrictionProblem<float>&, VectorView<const float>,
                               ErrorMeasure);
template double solution_error(const FrictionProblem<double>&, VectorView<const double>,
                               ErrorMeasure);
template double solution_error(const SparseFrictionProblem<float>&, VectorView<const float>,
                               ErrorMeasure);
template double solution_error(const SparseFrictionProblem<double>&, VectorView<const double>,
                               ErrorMeasure);

}  // namespace stiction
