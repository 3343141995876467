#include "stiction/lcp/certificate.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "contact/body_input.hpp"
#include "contact/dense_input.hpp"
#include "contact/sparse_input.hpp"
#include "messages.hpp"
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

/// How many joint changes a problem in host memory refers to, if that is within the limit.
template <class T>
std::size_t freedoms_used(const BodyProblem<T>& problem) {
  const auto end = [](Slice slice) {
    const std::int64_t past = std::int64_t{slice.first} + slice.count;
    return past > 0 && past <= std::int64_t{kMaxBodyElements} ? static_cast<std::size_t>(past) : 0;
  };
  if (!problem.worlds.empty()) return end(problem.worlds.data()->freedoms);
  std::size_t used = 0;
  for (const Articulation& one :
       std::span(problem.articulations.data(), problem.articulations.size())) {
    used = std::max(used, end(one.freedoms));
  }
  return used;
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
  require_usable_arrays(problem);
  require_host(has_device_arrays(problem) || any_on_device(impulses));
  require_size("impulses", impulses, problem.impulse_count(), "impulses");
  // A check writes its answer, so it gets arrays of its own.
  std::vector<T> copy(impulses.data(), impulses.data() + impulses.size());
  std::vector<Twist<T>> velocities(problem.bodies.size());
  std::vector<T> joint_changes(freedoms_used(problem));
  const BodyInput<T> input(problem, copy, velocities, joint_changes);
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
