#pragma once

// Accelerated projected gradient descent (APGD; Mazhar et al. 2015), with the restarts of
// O'Donoghue and Candès (2015). Every constraint is updated at once, as if W were the diagonal P/s,
// and Nesterov's momentum makes up for the short steps:
//
//   y = x + k/(k + 3) (x - x_before),   u = W y + q,   x ← Π(y - s P⁻¹(u + c e_n))
//
// Π projects on the cones and bounds, and k counts the steps since the momentum last pointed
// uphill. W y follows from W x and W x_before, so a step takes one product.
//
// With De Saxcé's correction c = μ‖u_t‖, a fixed point is exact Coulomb friction. But the problem
// is convex only while c stands still, and otherwise momentum feeds on friction, as a squeal does.
// So c follows that value the more slowly, the higher the momentum.

#include <cmath>
#include <cstdint>

#include "methods/check.hpp"
#include "methods/loop.hpp"
#include "methods/method.hpp"

namespace stiction::kernels::math {

template <class Op>
struct Gradient {
  using Operator = Op;
  using T = typename Op::Scalar;

  struct Scalars {
    SolveState state{};
    double stride = 0;  ///< s. It is 0 until it has been calibrated.
    std::int64_t restarted_at = 0;
  };

  struct alignas(16) Constraint {
    /// Its entry of a diagonal P with xᵀW x ≤ xᵀP x, or nearly so.
    double bound = 1;
    double correction = 0;
    ConstraintLaw law{};
  };

  Op op{};
  Islands islands{};
  Scalars* scalars = nullptr;
  Constraint* constraints = nullptr;
  /// The iterates after an even and after an odd number of steps.
  double* even = nullptr;
  double* odd = nullptr;
  double* product_before = nullptr;
  /// The iterate in the caller's precision, and its product. Calibration borrows both.
  double* rounded = nullptr;
  double* products = nullptr;
  bool fits = true;

  static Gradient allocate(Arena& arena, const Op& given) {
    Gradient made{given, Islands::allocate(arena, given.nodes(), given.constraints()),
                  arena.take<Scalars>(given.worlds()), arena.take<Constraint>(given.constraints())};
    for (double** array :
         {&made.even, &made.odd, &made.product_before, &made.rounded, &made.products}) {
      arena.provide(*array, made.layout().first_row_of(given.constraints()));
    }
    return made;
  }

  [[nodiscard]] STICTION_HD Gradient world(int index) const {
    const auto [own, first, usable] = op.world(index);
    return {own,
            islands.within(own.nodes(), own.constraints(), first),
            scalars + index,
            constraints + first.constraint,
            even + first.row,
            odd + first.row,
            product_before + first.row,
            rounded + first.row,
            products + first.row,
            usable};
  }

  [[nodiscard]] STICTION_HD SolveState& state() const { return scalars->state; }

  template <class Team>
  STICTION_HD_RARE void start(const Team& team, const StopCriteria& criteria) const {
    if (!begin_solve(team, WorldOf<Op>{op, {}, fits}, islands, state(), criteria)) return;
    op.prepare(team);
    if (team.leads()) scalars->stride = 0;
    team.for_each(islands.constraints, [this](int index) {
      const ConstraintLaw law = op.law(index, state());
      constraints[index] = {.law = law};
      for (int k = 0, row = layout().first_row_of(index); k < layout().width_of(index);
           ++k, ++row) {
        even[row] = odd[row] = law.idle ? 0 : op.impulse(row);
        product_before[row] = 0;
      }
    });
  }

  template <class Team>
  STICTION_HD void advance(const Team& team, std::int64_t asked) const {
    if (sweeps_allowed(state(), asked) <= 0) return;
    const bool calibrated = scalars->stride > 0;
    std::int64_t restarted_at = calibrated ? scalars->restarted_at : 0;
    const double stride = calibrated ? scalars->stride : calibrate(team);
    const double scale = state().scale;
    math::advance(team, state(), asked, [&](const Iteration& iteration) {
      const auto k = static_cast<double>(iteration.index - restarted_at);
      const double pace = larger(kCorrectionPace / (k + kCorrectionPace), +kLeastPace);
      const Step step{
          *this, iterate(iteration.index), iterate(iteration.index + 1), k / (k + 3), pace, stride,
          scale};
      Sums sums = op.template apply<Sums>(team, islands, step.x, Identity{}, step);
      if (iteration.index % kStepsPerReview != 0) {
        team.sync();
        return +kUnmeasured;
      }
      sums = team.combine(sums);
      if (sums.second > 0) restarted_at = iteration.index + 1;
      return sums.first;
    });
    if (!team.leads()) return;
    scalars->stride = stride;
    scalars->restarted_at = restarted_at;
  }

  template <class Team>
  STICTION_HD_RARE void check(const Team& team) const {
    const double* x = iterate(state().sweeps);
    team.for_each(layout().first_row_of(islands.constraints),
                  [&](int row) { rounded[row] = static_cast<T>(x[row]); });
    multiply(team);
    math::check(
        team, op, islands, state(), rounded, products,
        [this](int index) { return constraints[index].law; },
        [this](int index) {
          layout().write(even, index, {});
          layout().write(odd, index, {});
        });
  }

 private:
  // Steps are stable while s λ < 4/3, for the largest eigenvalue λ of P⁻¹W. The power method finds
  // most of λ in a few products, and the rest is within that margin.
  static constexpr int kPowerSteps = 24;
  // P is close to W by its making, so a longer stride than this is an accident of the start.
  static constexpr double kLongestStride = 4;
  // In step k, the correction goes a/(k + a) of the way to its value. With no least share, it would
  // settle only as a power of k.
  static constexpr double kCorrectionPace = 10;
  static constexpr double kLeastPace = 0.005;
  // A sum over all rows costs a GPU as much as a step.
  static constexpr int kStepsPerReview = 8;

  /// Two sums that are taken in one pass.
  struct Sums {
    double first = 0;
    double second = 0;

    STICTION_HD void merge(const Sums& other) {
      first += other.first;
      second += other.second;
    }
  };

  /// One step of each constraint. It sums the squared step, and the slope along the momentum.
  struct Step {
    const Gradient& method;
    const double* x;
    double* other;  ///< x_before, and then the next x.
    double momentum;
    double pace;  ///< Of the correction.
    double stride;
    double scale;

    STICTION_HD void operator()(Sums& sums, int index, const Vector3<double>& product) const {
      const RowLayout rows = method.layout();
      Constraint& own = method.constraints[index];
      const Vector3<double> now = rows.read(x, index);
      const Vector3<double> y = plus(now, times(minus(now, rows.read(other, index)), momentum));
      const Vector3<double> change = minus(product, rows.read(method.product_before, index));
      const Vector3<double> u = plus(plus(product, times(change, momentum)), own.law.q);
      const double length = stride / own.bound;
      Vector3<double> next = minus(y, times(u, length));
      if (index < rows.contacts) {
        const double lag = own.law.mu * std::sqrt(u[1] * u[1] + u[2] * u[2]) - own.correction;
        own.correction += pace * lag;
        next[0] -= length * own.correction;
        next = project_on_cone(next, own.law.mu);
        // A contact that only its correction holds still has not come to rest.
        const double left = (1 - pace) * lag * scale;
        if (next[0] > 0 || u[0] < 0) sums.first += left * left;
      } else {
        const auto [lower, upper] = own.law.bounds.at(x);
        next = {smaller(larger(next[0], lower), upper), 0, 0};
      }
      const Vector3<double> slope = times(minus(y, next), scale / length);
      sums.merge({dot(slope, slope), dot(slope, minus(next, now))});
      rows.write(method.product_before, index, product);
      rows.write(other, index, next);
    }
  };

  [[nodiscard]] STICTION_HD RowLayout layout() const { return {op.contacts()}; }
  [[nodiscard]] STICTION_HD double* iterate(std::int64_t steps) const {
    return steps % 2 == 0 ? even : odd;
  }

  template <class Team>
  STICTION_HD_RARE void multiply(const Team& team) const {
    multiply_open(team, op, islands, rounded, products);
  }

  /// A diagonal entry of W, or a usual one in place of zero.
  [[nodiscard]] STICTION_HD double usable_diagonal(const ConstraintLaw& law, int k) const {
    const double zero = kZeroDiagonal<T> * state().largest_diagonal;
    if (law.diagonal[k] > zero) return law.diagonal[k];
    if (law.diagonal[0] > zero) return law.diagonal[0];
    return state().largest_diagonal > 0 ? state().largest_diagonal : 1;
  }

  // P is Gershgorin's bound, after scaling W to a diagonal d of ones. It shortens the steps where
  // many contacts share a body, and nowhere else:
  //
  //   P_i = Σ_j |W_ij| √(d_i/d_j)
  /// Finds P, and returns s.
  template <class Team>
  [[nodiscard]] STICTION_HD_RARE double calibrate(const Team& team) const {
    team.for_each(islands.constraints, [this](int index) {
      Vector3<double> weights{};
      for (int k = 0; k < 3 && islands.is_open(index); ++k) {
        weights[k] = 1 / std::sqrt(usable_diagonal(constraints[index].law, k));
      }
      layout().write(rounded, index, weights);
      layout().write(products, index, {});
    });
    op.template apply<Nothing>(
        team, islands, rounded, Magnitude{},
        [this](Nothing& /*unused*/, int index, const Vector3<double>& sums) {
          Constraint& own = constraints[index];
          const int row = layout().first_row_of(index);
          own.bound = usable_diagonal(own.law, 0);
          Vector3<double> irregular{};
          for (int k = 0; k < 3; ++k) {
            if (k < layout().width_of(index)) {
              own.bound = larger(sums[k] / rounded[row + k], own.bound);
            }
            irregular[k] =
                static_cast<double>(0x9E37'79B9U * (row + k) * (row + k + 1U) >> 16U) - 32767;
          }
          layout().write(products, index, times(irregular, std::sqrt(own.bound)));
        });
    team.sync();
    // Each pass takes x = P⁻¹W x from the last product, and sums xᵀP x.
    double before = 0;
    double after = 0;
    for (int done = 0; done <= kPowerSteps; ++done) {
      if (done > 0) multiply(team);
      before = after;
      after = team.template reduce<double>(islands.constraints, [this](double& sum, int index) {
        const Constraint& own = constraints[index];
        const Vector3<double> x =
            times(layout().read(products, index), own.law.idle ? 0 : 1 / own.bound);
        layout().write(rounded, index, x);
        sum += dot(times(x, own.bound), x);
      });
    }
    return smaller(std::sqrt(before / after), +kLongestStride);
  }
};

}  // namespace stiction::kernels::math
