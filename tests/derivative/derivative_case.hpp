#pragma once

#include <gtest/gtest.h>

#include <numeric>
#include <vector>

#include "stiction/lcp/derivative.hpp"
#include "support/sparse_case.hpp"
#include "support/variants.hpp"

namespace stiction::testing {

using Numbers = std::vector<double>;

/// Owns the gradients of a problem.
template <class T>
struct Slopes {
  std::vector<T> q{};
  std::vector<T> matrix{};
  std::vector<T> mu{};
  std::vector<T> lower{};
  std::vector<T> upper{};
  GradientResult result{};

  [[nodiscard]] Gradients<T> views() { return {q, matrix, mu, lower, upper}; }
};

/// Filled with a value that must be overwritten.
template <class T>
Slopes<T> room_for(const DenseCase<T>& problem) {
  const auto room = [](std::size_t size) { return std::vector<T>(size, 99); };
  const std::size_t n = problem.q.size();
  return {room(n), room(n * n), room(problem.mu.size()), room(problem.lower.size()),
          room(problem.upper.size())};
}

template <class T>
Slopes<T> slopes_of(const DenseCase<T>& problem, const std::vector<T>& x, const std::vector<T>& g,
                    const DerivativeSettings& settings = {}) {
  Slopes<T> slopes = room_for(problem);
  slopes.result = problem.visit([&](const auto& view) {
    return Derivative<T>(view, x, Device::cpu(), settings).backward(g, slopes.views());
  });
  return slopes;
}

template <class T>
Slopes<T> sparse_slopes_of(const SparseFrictionArrays<T>& problem, const std::vector<T>& x,
                           const std::vector<T>& g) {
  Slopes<T> slopes{problem.q, problem.values, problem.mu};
  slopes.result = Derivative<T>(problem.view(), x, Device::cpu()).backward(g, slopes.views());
  return slopes;
}

/// Solves nearly to rounding, from the warm start `x`.
inline Numbers exact_impulses(const DenseCase<double>& problem, Numbers x = {}) {
  ContactSolver<double> solver(Device::cpu(1), {.tolerance = 1e-13});
  EXPECT_EQ(problem.solve(solver, x).status, Status::solved);
  return x;
}

inline double inner(const Numbers& a, const Numbers& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// The central difference of g·x, as one of the problem's arrays moves along `direction`.
inline double difference(const DenseCase<double>& problem, const Numbers& x, const Numbers& g,
                         Numbers DenseCase<double>::*array, const Numbers& direction) {
  constexpr double kStep = 1e-6;
  const auto loss = [&](double step) {
    DenseCase<double> moved = problem;
    for (std::size_t i = 0; i < direction.size(); ++i) (moved.*array)[i] += step * direction[i];
    return inner(g, exact_impulses(moved, x));
  };
  return (loss(kStep) - loss(-kStep)) / (2 * kStep);
}

/// One contact with W = I.
inline DenseCase<double> unit_contact(const Numbers& q, double mu) {
  return {.matrix = {1, 0, 0, 0, 1, 0, 0, 0, 1}, .q = q, .mu = {mu}};
}

}  // namespace stiction::testing
