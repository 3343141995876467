#pragma once

// Every constraint is updated at once, as if W were the diagonal P/s, and Nesterov's momentum makes
// up for the short steps:
//
//   y = x + k/(k + 3) (x - x_before),   u = W y + q,   x ← Π(y - s P⁻¹(u + c e_n))
//
// Π projects on the cones and bounds, and k counts the steps since the momentum last pointed
// uphill. W y follows from W x and W x_before, so a step takes one product.
//
// With De Saxcé's correction c = μ‖u_t‖, a fixed point is exact Coulomb friction. But the problem
// is convex only while c stands still, and otherwise momentum feeds on friction, as a squeal does.
// So c follows that value the more slowly, the higher the momentum.
//
// A Crew is a back end's threads. `each(work)` calls `work(triple)` for every triple of rows, and
// `multiply(x, take)` calls `take(triple, its rows of outer · inner · x)`. `sum_products` also
// merges what `take` returns, in a fixed order. `hears` passes the word of the one thread that
// `leads` to the rest. All end with a barrier.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "math/residual.hpp"
#include "math/stopping.hpp"
#include "stiction/kernels/internal/gradient.hpp"

namespace stiction::kernels::math {

using Triple = std::array<double, 3>;

struct TripleRowsView {
  int triples = 0;
  const int* starts = nullptr;
  const int* columns = nullptr;
  std::array<const double*, 3> values{};

  /// The share of a triple's product that falls to one of `size` threads.
  [[nodiscard]] STICTION_HD Triple times(const double* x, int triple, int rank = 0,
                                         int size = 1) const {
    Triple sums{};
    const int end = starts[triple + 1];
    for (int at = starts[triple] + rank; at < end; at += size) {
      const double factor = x[columns[at]];
      for (int k = 0; k < 3; ++k) sums[k] += values[k][at] * factor;
    }
    return sums;
  }
};

/// Two sums that are taken in one pass.
struct SumPair {
  double first = 0;
  double second = 0;

  STICTION_HD void merge(const SumPair& other) {
    first += other.first;
    second += other.second;
  }
};

struct GradientState {
  Course course{};
  double stride = 0;  ///< s. It is 0 until it has been calibrated.
  std::int64_t restarted_at = 0;
};

/// A solve, with every array in the back end's memory.
struct GradientSolve {
  /// The arrays that a back end provides, one after the other, of three values for each triple.
  static constexpr int kArrays = 5;

  int triples = 0;
  int contacts = 0;
  const GradientProblem::Row* rows = nullptr;
  const double* mu = nullptr;
  const RowBounds* bounds = nullptr;
  double* arrays = nullptr;
  GradientState* state = nullptr;

  [[nodiscard]] STICTION_HD double* array(int index) const {
    return arrays + std::ptrdiff_t{3} * triples * index;
  }
  /// The warm start goes here too.
  [[nodiscard]] STICTION_HD double* best() const { return array(0); }
  [[nodiscard]] STICTION_HD double* product_before() const { return array(1); }
  [[nodiscard]] STICTION_HD double* corrections() const { return array(4); }
  /// The iterate after so many steps. Each takes the place of the last but one.
  [[nodiscard]] STICTION_HD double* x(std::int64_t steps) const {
    return array(2 + static_cast<int>(steps % 2));
  }
};

// Steps are stable while s λ < 4/3, for the largest eigenvalue λ of P⁻¹W. The power method finds
// most of λ in a few products, and the rest is within that margin.
inline constexpr int kPowerSteps = 24;
// P is close to W by its making, so a longer stride than this is an accident of the start.
inline constexpr double kLongestStride = 4;
// In step k, the correction goes a/(k + a) of the way to its value. With no least share, it would
// settle only as a power of k.
inline constexpr double kCorrectionPace = 10;
inline constexpr double kLeastPace = 0.005;
// A sum over all rows costs a GPU as much as a step.
inline constexpr int kStepsPerReview = 8;

template <class Crew>
STICTION_HD void load_warm_start(Crew& crew, const GradientSolve& solve) {
  crew.each([&](int triple) {
    for (int row = 3 * triple; row < 3 * triple + 3; ++row) {
      solve.x(0)[row] = solve.x(1)[row] = solve.best()[row];
      solve.product_before()[row] = solve.corrections()[row] = 0;
    }
  });
}

/// Starts from the impulses in `solve.best()`.
template <class Crew>
STICTION_HD void start_gradient(Crew& crew, const GradientSolve& solve, const Goal& goal) {
  load_warm_start(crew, solve);
  if (crew.leads()) *solve.state = {{.goal = goal}, solve.state->stride};
}

/// Must come before the first step. A solve that needs no step is spared it.
template <class Crew>
STICTION_HD void calibrate_stride(Crew& crew, const GradientSolve& solve) {
  if (solve.state->stride > 0 || sweeps_allowed(solve.state->course, 1) <= 0) return;
  crew.each([&](int triple) {
    for (int row = 3 * triple; row < 3 * triple + 3; ++row) {
      const double irregular = static_cast<double>(0x9E37'79B9U * row * (row + 1U) >> 16U) - 32767;
      solve.x(0)[row] = irregular / std::sqrt(solve.rows[row].bound);
    }
  });
  SumPair squares;
  for (int done = 0; done < kPowerSteps; ++done) {
    const double* x = solve.x(done);
    squares = crew.sum_products(x, [&](int triple, const Triple& product) {
      SumPair own;
      for (int k = 0, row = 3 * triple; k < 3; ++k, ++row) {
        const GradientProblem::Row& terms = solve.rows[row];
        const double next = (product[k] + terms.compliance * x[row]) / terms.bound;
        solve.x(done + 1)[row] = next;
        own.merge({terms.bound * x[row] * x[row], terms.bound * next * next});
      }
      return own;
    });
  }
  load_warm_start(crew, solve);
  if (crew.leads()) {
    solve.state->stride = smaller(std::sqrt(squares.first / squares.second), +kLongestStride);
  }
}

/// One step of every triple.
struct GradientStep {
  const GradientSolve& solve;
  const double* x;
  double* other;  ///< x_before, and then the next x.
  double momentum;
  double pace;  ///< Of the correction.
  double stride;
  double scale;

  /// Returns the triple's share of the squared step, and of the slope along the momentum.
  STICTION_HD SumPair operator()(int triple, const Triple& product) const {
    const int first = 3 * triple;
    Triple y{};
    Triple u{};
    for (int k = 0, row = first; k < 3; ++k, ++row) {
      const GradientProblem::Row& terms = solve.rows[row];
      double& before = solve.product_before()[row];
      y[k] = x[row] + momentum * (x[row] - other[row]);
      u[k] = product[k] + momentum * (product[k] - before) + terms.compliance * y[k] + terms.q;
      before = product[k];
    }
    const Triple next =
        triple < solve.contacts ? step_contact(triple, y, u) : step_rows(first, y, u);
    SumPair sums;
    if (triple < solve.contacts && (next[0] > 0 || u[0] < 0)) {
      // A contact that only its correction holds still has not come to rest.
      const double left = lag(triple, u) * scale;
      sums.first = left * left;
    }
    for (int k = 0, row = first; k < 3; ++k, ++row) {
      const double slope = (y[k] - next[k]) * solve.rows[row].bound / stride * scale;
      sums.merge({slope * slope, slope * (next[k] - x[row])});
      other[row] = next[k];
    }
    return sums;
  }

  /// μ‖u_t‖ - c
  [[nodiscard]] STICTION_HD double lag(int contact, const Triple& u) const {
    return solve.mu[contact] * std::sqrt(u[1] * u[1] + u[2] * u[2]) - solve.corrections()[contact];
  }

  [[nodiscard]] STICTION_HD Triple step_contact(int contact, const Triple& y, Triple u) const {
    solve.corrections()[contact] += pace * lag(contact, u);
    u[0] += solve.corrections()[contact];
    return project_on_cone(minus(y, times(u, stride / solve.rows[3 * contact].bound)),
                           solve.mu[contact]);
  }

  [[nodiscard]] STICTION_HD Triple step_rows(int first, const Triple& y, const Triple& u) const {
    Triple next{};
    for (int k = 0, row = first; k < 3; ++k, ++row) {
      const auto [lower, upper] = solve.bounds[row - 3 * solve.contacts].at(x);
      next[k] = smaller(larger(y[k] - stride / solve.rows[row].bound * u[k], lower), upper);
    }
    return next;
  }
};

template <class Crew>
STICTION_HD void advance_gradient(Crew& crew, const GradientSolve& solve, std::int64_t asked) {
  Course& course = solve.state->course;
  const std::int64_t end = course.sweeps + sweeps_allowed(course, asked);
  std::int64_t done = course.sweeps;
  if (done >= end) return;
  std::int64_t restarted_at = solve.state->restarted_at;
  const double stride = solve.state->stride;
  const double scale = course.scale;
  double size = course.step;
  while (done < end) {
    const auto k = static_cast<double>(done - restarted_at);
    const double pace = larger(kCorrectionPace / (k + kCorrectionPace), +kLeastPace);
    const GradientStep step{solve,  solve.x(done), solve.x(done + 1), k / (k + 3), pace,
                            stride, scale};
    if (done++ % kStepsPerReview != 0) {
      crew.multiply(step.x, step);
      continue;
    }
    const SumPair sums = crew.sum_products(step.x, step);
    if (sums.second > 0) restarted_at = done;
    size = std::sqrt(sums.first);
    if (calls_for_check(course, size)) break;
  }
  if (!crew.leads()) return;
  course.sweeps = done;
  course.step = size;
  solve.state->restarted_at = restarted_at;
}

STICTION_HD Certificate certify_triple(const GradientSolve& solve, const double* x, int triple,
                                       const Triple& product) {
  const ErrorMeasure measure = solve.state->course.goal.measure;
  const int first = 3 * triple;
  Certificate certificate;
  Triple u{};
  Triple q{};
  for (int k = 0; k < 3; ++k) {
    const GradientProblem::Row& terms = solve.rows[first + k];
    q[k] = terms.q;
    u[k] = product[k] + terms.compliance * x[first + k] + q[k];
  }
  const auto add = [&](ErrorTerms<double> terms, int row) {
    terms.rounding = larger(terms.rounding, solve.rows[row].rounding);
    certificate.add(terms);
  };
  if (triple < solve.contacts) {
    add(contact_error({x[first], x[first + 1], x[first + 2]}, u, q, solve.mu[triple],
                      solve.rows[first].diagonal, measure),
        first);
  }
  for (int k = 0, row = first; k < 3 && triple >= solve.contacts; ++k, ++row) {
    const auto [lower, upper, scaled_by] = solve.bounds[row - 3 * solve.contacts];
    add(row_error(x[row], u[k], q[k], {lower, upper, scaled_by >= 0},
                  scaled_by >= 0 ? x[scaled_by] : 0, solve.rows[row].diagonal, measure),
        row);
  }
  return certificate;
}

template <class Crew>
STICTION_HD void check_gradient(Crew& crew, const GradientSolve& solve, Sweeper::When when) {
  Course& course = solve.state->course;
  if (!should_check(course, when)) return;
  const double* x = solve.x(course.sweeps);
  const Certificate certificate = crew.sum_products(x, [&](int triple, const Triple& product) {
    return certify_triple(solve, x, triple, product);
  });
  if (!crew.hears(crew.leads() && judge(course, certificate))) return;
  crew.each([&](int triple) {
    for (int row = 3 * triple; row < 3 * triple + 3; ++row) solve.best()[row] = x[row];
  });
}

}  // namespace stiction::kernels::math
