#pragma once

#include <type_traits>

#include "stiction/kernels/result.hpp"
#include "stiction/lcp/problem.hpp"

namespace stiction {

/// The error of `impulses` as an answer to a problem in host memory, evaluated in float64 on the
/// CPU. It is infinite if an impulse is not finite. Throws InputError for a bad problem.
template <class T>
double solution_error(const Lcp<T>& problem, VectorView<const std::type_identity_t<T>> impulses,
                      ErrorMeasure measure = ErrorMeasure::scaled);

template <class T>
double solution_error(const BoxedLcp<T>& problem,
                      VectorView<const std::type_identity_t<T>> impulses,
                      ErrorMeasure measure = ErrorMeasure::scaled);

template <class T>
double solution_error(const FrictionProblem<T>& problem,
                      VectorView<const std::type_identity_t<T>> impulses,
                      ErrorMeasure measure = ErrorMeasure::scaled);

template <class T>
double solution_error(const SparseFrictionProblem<T>& problem,
                      VectorView<const std::type_identity_t<T>> impulses,
                      ErrorMeasure measure = ErrorMeasure::scaled);

template <class T>
double solution_error(const BodyProblem<T>& problem,
                      VectorView<const std::type_identity_t<T>> impulses,
                      ErrorMeasure measure = ErrorMeasure::scaled);

}  // namespace stiction
