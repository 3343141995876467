#include "stiction/lcp/certificate.hpp"

#include <vector>

#include "contact/body_input.hpp"
#include "contact/dense_input.hpp"
#include "contact/messages.hpp"
#include "contact/sparse_input.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction {
namespace {

void require_host(bool touches_device) {
  if (touches_device) throw InputError("solution_error needs its arrays in host memory");
}

// A started solve's first check, and no sweep.
template <class Input>
double checked_error(kernels::Sweeper& sweeper, const Input& input) {
  sweeper.check(kernels::Sweeper::When::now);
  const kernels::Course course = sweeper.course();
  using Kind = kernels::Fault::Kind;
  if (course.fault.kind != Kind::none && course.fault.kind != Kind::impulse) {
    throw InputError(input.describe(course.fault));
  }
  return course.best_error;
}

template <class T>
double first_check(const DenseInput<T>& input, ErrorMeasure measure) {
  require_host(input.touches_device());
  const auto sweeper = kernels::make_dense_sweeper<T>(Device::cpu(1));
  sweeper->start(input.in_place(), input.impulses.data(), {.measure = measure});
  return checked_error(*sweeper, input);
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

template <class T>
double solution_error(const SparseFrictionProblem<T>& problem,
                      VectorView<const std::type_identity_t<T>> impulses, ErrorMeasure measure) {
  const SparseInput<T> input(problem, impulses);
  require_host(input.touches_device());
  const auto sweeper = kernels::make_sparse_sweeper<T>(Device::cpu(1));
  sweeper->start(input.in_place(), impulses.data(), {.measure = measure});
  return checked_error(*sweeper, input);
}

template <class T>
double solution_error(const BodyProblem<T>& problem,
                      VectorView<const std::type_identity_t<T>> impulses, ErrorMeasure measure) {
  require_one_world(problem.worlds, "solution_error");
  require_host(impulses.memory() == Memory::device);
  require_size("impulses", impulses, problem.impulse_count(), "impulses");
  // A check writes its answer, so it gets arrays of its own.
  std::vector<T> copy(impulses.data(), impulses.data() + impulses.size());
  std::vector<Twist<T>> velocities(problem.bodies.size());
  const BodyInput<T> input(problem, copy, velocities);
  require_host(input.touches_device());
  const auto sweeper = kernels::make_body_sweeper<T>(Device::cpu(1));
  sweeper->start(input.in_place(), {.measure = measure});
  return checked_error(*sweeper, input);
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
