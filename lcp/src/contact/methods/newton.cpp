// Newton's method needs a regular Jacobian, which redundant contacts deny it. So it solves a series
// of proximal problems, each about the answer c of the last, with the velocities
//
//   v = W x + q + σ (x - c)
//
// Each is the root of the function of Alart and Curnier (1991), for any ρ > 0:
//
//   F(x) = x - Π(x - ρ v)
//
// Π clamps a bounded row, makes a normal impulse non-negative, and projects the tangents on the
// disc of μ times that. F is smooth wherever no constraint changes its state, so a step holds every
// state fixed, and solves the linear equations that are left.
//
// A small σ makes the series converge fast, and a large one makes each problem easy. In a pile, a
// few wedged contacts keep changing state while the rest have settled. So each constraint has its
// own σ: it falls everywhere after a success, and rises only where the residual lingers.

#include "contact/methods/newton.hpp"

#include <algorithm>
#include <cmath>

#include "contact/methods/subspace.hpp"

namespace stiction::methods {
namespace {

// σ is relative to W's diagonal. Below the least, rounding swamps the redundant directions.
constexpr double kFirstSigma = 1e-2;
constexpr double kLeastSigma = 1e-12;
constexpr double kMostSigma = 3;
// σ also stays above this part of the relative residual, which bounds a step along a null space.
constexpr double kSigmaPerResidual = 0.1;

// A proximal problem is solved once its residual is this part of the pull σ (x - c).
constexpr double kAccuracy = 0.3;
constexpr int kQuickSteps = 2;
constexpr int kMostSteps = 8;
constexpr double kAfterQuickSuccess = 0.1;
constexpr double kAfterSuccess = 0.3;
constexpr double kAfterFailure = 3;
// The series creeps if the residual keeps this part from one centre to the next. Load is then
// shifting between redundant contacts, and the centre leads by the last move to hurry it along.
constexpr double kCreeping = 0.7;
// The residual lingers at a constraint that has this part of the largest.
constexpr double kLingering = 0.1;
constexpr double kAfterLingering = 4;

// A full step that raises the residual often finds the right states for the next, and a search for
// descent takes more steps in all. So the line search only cuts back an explosion.
constexpr double kMostGrowth = 1e4;
constexpr double kBacktrack = 0.3;
constexpr double kShortestStep = 1e-6;

class Newton {
 public:
  Newton(const Analysis& analysis, const Values& start)
      : analysis_(&analysis), system_(&analysis.system), x_(start), centre_(start) {
    const Values& diagonal = system_->diagonal();
    for (int row = 0; row < rows_; ++row) stiffness_[row] = diagonal[row] > 0 ? diagonal[row] : 1;
    // A ρ of its own for each tangent would turn the friction away from the slip.
    for (int row = 0; row < system_->first_bounded_row(); row += 3) {
      stiffness_[row + 1] = stiffness_[row + 2] =
          std::max(stiffness_[row + 1], stiffness_[row + 2]);
    }
    system_->velocities(x_, u_);
    begin_problem();
  }

  [[nodiscard]] const Values& impulses() const { return x_; }
  [[nodiscard]] const Values& velocities() const { return u_; }

  void step() {
    ++steps_;
    if (!find_direction()) return give_up_problem();
    const bool full = search_line();
    if (residual_ <= kAccuracy * pull()) return accept_problem();
    if (steps_ == kMostSteps || !std::isfinite(residual_)) return give_up_problem();
    if (steps_ >= kQuickSteps || !full) stiffen_where_residual_lingers();
  }

 private:
  [[nodiscard]] double rho(int row) const { return 1 / (stiffness_[row] + sigma_[row]); }

  /// Sets z = x - ρ v and its projection, and returns ‖F(x)‖.
  double evaluate(const Values& x, const Values& u) {
    for (int i = 0; i < rows_; ++i) {
      z_[i] = x[i] - rho(i) * (u[i] + sigma_[i] * (x[i] - centre_[i]));
    }
    for (int i = 0; i < system_->first_bounded_row(); i += 3) {
      projected_[i] = std::max(z_[i], 0.0);
      const double radius = system_->mu[i / 3] * projected_[i];
      const double tangent = length(z_[i + 1], z_[i + 2]);
      const double shrink = tangent > radius ? radius / tangent : 1;
      projected_[i + 1] = shrink * z_[i + 1];
      projected_[i + 2] = shrink * z_[i + 2];
    }
    system_->clamp_bounded_rows(z_, projected_);
    return distance(x, projected_);
  }

  /// ‖σ (x - c)‖, or the least residual that rounding allows if that is more.
  [[nodiscard]] double pull() const {
    double sum = 0;
    for (int i = 0; i < rows_; ++i) sum += std::pow(sigma_[i] * (x_[i] - centre_[i]), 2);
    return std::max(std::sqrt(sum), 16 * std::numeric_limits<double>::epsilon() * norm(x_));
  }

  // The step goes first to a base b, which obeys what the states prescribe for the impulses. From
  // there, it moves within the subspace that they leave free, until the equations hold.
  bool find_direction() {
    evaluate(x_, u_);
    subspace_.clear();
    base_ = projected_;
    std::fill(direction_.begin(), direction_.end(), 0);
    for (const int constraint : analysis_->order) {
      const int row = system_->first_row_of(constraint);
      if (constraint < system_->contacts()) {
        linearise_contact(row);
      } else if (const auto [lower, upper] = system_->bounds_of(row).at(projected_.data());
                 lower < z_[row] && z_[row] < upper) {
        set_free(row);
      }
    }
    for (int row = system_->first_bounded_row(); row < rows_; ++row) tie_to_scaling_row(row);
    if (!subspace_.factor(sigma_)) return false;

    system_->velocities(base_, trial_u_);
    for (int i = 0; i < rows_; ++i) {
      direction_[i] -= trial_u_[i] + sigma_[i] * (base_[i] - centre_[i]);
    }
    subspace_.solve(direction_);
    for (int i = 0; i < rows_; ++i) direction_[i] += base_[i] - x_[i];
    return true;
  }

  /// The row gets the equation v = 0.
  int set_free(int row) {
    base_[row] = x_[row];
    return subspace_.free(row);
  }

  void linearise_contact(int row) {
    if (z_[row] <= 0) return;
    const int normal = set_free(row);
    const double mu = system_->mu[row / 3];
    if (mu == 0) return;
    // Friction that would reverse passes through sticking, or else it flips back and forth.
    const bool reverses = x_[row] > 0 && z_[row + 1] * x_[row + 1] + z_[row + 2] * x_[row + 2] < 0;
    if (reverses || length(z_[row + 1], z_[row + 2]) <= mu * z_[row]) {
      set_free(row + 1);
      set_free(row + 2);
    } else {
      linearise_slip(row, normal, mu);
    }
  }

  // Let t = z_t/‖z_t‖, let p be across it, and let κ = μ z_n/‖z_t‖. To first order, F = 0 means
  //
  //   v_n = 0,   t·x_t = μ x_n,   p·v_t + e p·x_t = 0   with e = (1 - κ)/(κ ρ)
  //
  // The unknown for p·x_t has the weight 1/√(1 + e), which keeps its diagonal entry near 1.
  void linearise_slip(int row, int normal, double mu) {
    const double tangent = length(z_[row + 1], z_[row + 2]);
    const std::array<double, 2> t{z_[row + 1] / tangent, z_[row + 2] / tangent};
    const std::array<double, 2> p{-t[1], t[0]};
    const double e = std::min((tangent / (mu * z_[row]) - 1) / rho(row + 1), kRigid);
    const double across = p[0] * x_[row + 1] + p[1] * x_[row + 2];
    const int turn = subspace_.add_unknown(e / (1 + e));
    for (int k = 0; k < 2; ++k) {
      subspace_.follow(row + 1 + k, normal, mu * t[k]);
      subspace_.own(row + 1 + k, turn, p[k] / std::sqrt(1 + e));
      base_[row + 1 + k] = mu * x_[row] * t[k] + across * p[k];
      direction_[row + 1 + k] = -e * across * p[k];
    }
  }

  /// A row at a bound that another row scales moves in proportion to that one.
  void tie_to_scaling_row(int row) {
    const int leader = system_->bounds_of(row).scaled_by;
    if (leader < 0 || subspace_.unknown_of(row) >= 0 || projected_[leader] == 0) return;
    const int unknown = subspace_.unknown_of(leader);
    if (unknown < 0) return;
    const double ratio = projected_[row] / projected_[leader];
    base_[row] = ratio * x_[leader];
    subspace_.follow(row, unknown, ratio);
  }

  /// Returns whether it took the full step.
  bool search_line() {
    double share = 1;
    for (;; share *= kBacktrack) {
      for (int i = 0; i < rows_; ++i) trial_x_[i] = x_[i] + share * direction_[i];
      system_->velocities(trial_x_, trial_u_);
      residual_ = evaluate(trial_x_, trial_u_);
      if (share == 1) {
        for (int i = 0; i < rows_; ++i) misfit_[i] = std::abs(trial_x_[i] - projected_[i]);
      }
      if (residual_ <= kMostGrowth * first_residual_ || share < kShortestStep) break;
    }
    x_.swap(trial_x_);
    u_.swap(trial_u_);
    return share == 1;
  }

  void stiffen_where_residual_lingers() {
    const double threshold = kLingering * *std::max_element(misfit_.begin(), misfit_.end());
    for (int constraint = 0; constraint < system_->constraints(); ++constraint) {
      const int first = system_->first_row_of(constraint);
      const int end = system_->first_row_of(constraint + 1);
      if (*std::max_element(misfit_.begin() + first, misfit_.begin() + end) <= threshold) continue;
      std::fill(sigma_.begin() + first, sigma_.begin() + end,
                std::min(kAfterLingering * sigma_[first], kMostSigma));
    }
  }

  void accept_problem() {
    const double factor = steps_ <= kQuickSteps ? kAfterQuickSuccess : kAfterSuccess;
    const double residual_before = first_residual_;
    centre_ = x_;
    begin_problem();
    if (!last_answer_.empty() && first_residual_ > kCreeping * residual_before) {
      for (int i = 0; i < rows_; ++i) centre_[i] += x_[i] - last_answer_[i];
    }
    last_answer_ = x_;
    const double least = kSigmaPerResidual * first_residual_ / (1 + norm(x_));
    for (double& sigma : sigma_) sigma = std::max({factor * sigma, least, kLeastSigma});
  }

  void give_up_problem() {
    for (double& sigma : sigma_) sigma = std::min(kAfterFailure * sigma, kMostSigma);
    x_ = centre_;
    system_->velocities(x_, u_);
    begin_problem();
  }

  void begin_problem() {
    steps_ = 0;
    first_residual_ = evaluate(x_, u_);
  }

  /// As good as infinite for e, and still safe to multiply.
  static constexpr double kRigid = 1e30;

  const Analysis* analysis_;
  const ScaledSystem* system_;
  int rows_ = system_->rows();
  Subspace subspace_{*system_};
  Values stiffness_ = Values(rows_);

  Values x_;
  Values u_;
  Values centre_;
  Values last_answer_;
  Values sigma_ = Values(rows_, kFirstSigma);
  int steps_ = 0;  ///< On this proximal problem.
  double first_residual_ = 0;
  double residual_ = 0;

  Values z_ = Values(rows_);
  Values projected_ = Values(rows_);
  Values base_;
  Values direction_ = Values(rows_);
  Values trial_x_ = Values(rows_);
  Values trial_u_;
  Values misfit_ = Values(rows_);  ///< |F| after the full step.
};

}  // namespace

void run_newton(const Analysis& analysis, BestIterate& tracker, int patience) {
  tracker.begin_turn(Method::newton);
  Newton newton(analysis, tracker.best());
  StallDetector waiting(patience, tracker.best_error());
  while (tracker.allows_iteration(analysis.factor_cost)) {
    newton.step();
    if (!waiting.lasts(tracker.offer(newton.impulses(), newton.velocities()))) return;
  }
}

}  // namespace stiction::methods
