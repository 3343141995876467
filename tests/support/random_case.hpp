#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "support/dense_case.hpp"

namespace stiction::testing {

struct CaseShape {
  Kind kind = Kind::lcp;
  int units = 1;  // rows, or contacts
  Layout layout = Layout::column_major;
  int padding = 0;
  bool symmetric = false;
  unsigned seed = 1;
};

/// Uniform in [-1, 1), and the same in float as in double.
class Noise {
 public:
  explicit Noise(unsigned seed) : engine_(seed) {}
  double operator()() { return static_cast<double>(engine_() % 65536) / 32768 - 1; }
  int below(int count) { return static_cast<int>(engine_() % count); }

  template <class T>
  std::vector<T> vector(std::size_t size) {
    std::vector<T> values(size);
    for (T& value : values) value = static_cast<T>((*this)());
    return values;
  }

 private:
  std::mt19937 engine_;
};

/// Every kind of bound. Scaled rows follow a near or a far row, earlier or later, of plain bounds.
inline void add_random_bounds(DenseCase<double>& problem, Noise& noise) {
  const int n = static_cast<int>(problem.q.size());
  for (int row = 0; row < n; ++row) {
    const int sort = noise.below(4);
    problem.lower.push_back(std::array{0.0, -kInf, -0.25, -0.5}[sort]);
    problem.upper.push_back(std::array{kInf, kInf, 0.125, 0.5}[sort]);
    const int near = std::clamp(row + noise.below(13) - 6, 0, n - 1);
    const int link = (noise.below(2) == 0 ? near : noise.below(n)) / 3 * 3;
    problem.scaled_by.push_back(row % 3 != 0 && sort > 0 ? link : -1);
  }
}

/// A full, well-conditioned problem. Its padding is NaN, so that any read of it shows.
inline DenseCase<double> random_case(const CaseShape& shape) {
  Noise noise(shape.seed);
  const std::size_t n = shape.kind == Kind::friction ? 3 * shape.units : shape.units;
  DenseCase<double> problem{.q = noise.vector<double>(n),
                            .layout = shape.layout,
                            .stride = n + shape.padding,
                            .symmetric = shape.symmetric};
  problem.matrix.assign(n * problem.stride, std::numeric_limits<double>::quiet_NaN());
  const double spread = std::exp2(-std::ceil(std::log2(n) / 2) - 1);
  for (std::size_t i = 0; i < n; ++i) {
    problem.matrix[i * problem.stride + i] = 1.5 + noise() / 2;
    for (std::size_t j = 0; j < i; ++j) {
      const double value = spread * noise();
      problem.matrix[i * problem.stride + j] = value;
      problem.matrix[j * problem.stride + i] = shape.symmetric ? value : spread * noise();
    }
  }
  if (shape.kind == Kind::friction) {
    problem.mu.resize(shape.units);
    for (double& mu : problem.mu) mu = noise.below(5) / 4.0;
  }
  if (shape.kind == Kind::boxed) add_random_bounds(problem, noise);
  return problem;
}

/// max |a - b|, or infinity if either holds a NaN.
template <class A, class B>
double distance(const std::vector<A>& a, const std::vector<B>& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double gap = std::abs(static_cast<double>(a[i]) - static_cast<double>(b.at(i)));
    largest = std::isnan(gap) ? std::numeric_limits<double>::infinity() : std::max(largest, gap);
  }
  return largest;
}

}  // namespace stiction::testing
