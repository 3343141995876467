// ADMM is as in Boyd et al. (2011), and the correction is that of De Saxcé and Feng (1998).
//
// ADMM splits the problem into impulses z and velocities w that obey the contact law, and impulses
// x that obey the dynamics. In the form of Douglas and Rachford, its whole state is one vector v:
//
//   z = Π(v),   ŵ = ρ (z - v)      Π projects on the cones and bounds
//   w = ŵ - μ ‖ŵ_t‖ e_n            De Saxcé's correction, undone
//   (W + ρ) x = ρ z + w - q
//   v ← v + x - z
//
// z and ŵ are complementary by construction, so x = z is exact Coulomb friction and not its convex
// relaxation. The linear step is a proximal one: ρ keeps it regular whatever the rank of W, and one
// factorisation serves until ρ changes.

#include "contact/methods/admm.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "contact/methods/anderson.hpp"
#include "contact/methods/subspace.hpp"

namespace stiction::methods {
namespace {

// ρ is relative to W's diagonal.
constexpr double kFirstRho = 0.1;
constexpr double kLeastRho = 1e-9;
constexpr double kMostRho = 1e3;
// A new ρ costs a factorisation, so it must differ by the least factor. It differs by no more than
// the most, since the residuals swing.
constexpr double kLeastChange = 3;
constexpr double kMostChange = 10;
constexpr int kFewestIterationsPerRho = 25;
// An error costs a product with W, which is a good part of an iteration.
constexpr int kIterationsPerError = 4;

class Admm {
 public:
  Admm(const Analysis& analysis, Values start) : system_(&analysis.system), z_(std::move(start)) {
    subspace_.clear();
    for (const int constraint : analysis.order) {
      const int end = system_->first_row_of(constraint + 1);
      for (int row = system_->first_row_of(constraint); row < end; ++row) subspace_.free(row);
    }
    system_->velocities(z_, w_);
  }

  [[nodiscard]] const Values& impulses() const { return z_; }

  /// Goes on from z and w with another ρ. Returns false if W + ρ is singular.
  bool restart(double rho) {
    rho_ = rho;
    anderson_.forget();
    for (int i = 0; i < rows_; ++i) v_[i] = z_[i] - w_[i] / rho;
    for (int i = 0; i < system_->first_bounded_row(); i += 3) v_[i] -= correction(i) / rho;
    project(v_);
    return subspace_.factor(Values(rows_, rho));
  }

  void step() {
    find_change();
    anderson_.advance(v_, change_);
    project(v_);
  }

  /// A step that also returns the ρ to go on with: one that balances the primal residual ‖x - z‖
  /// with the change of z.
  double step_and_balance() {
    find_change();
    const Values previous = z_;
    Values next = v_;
    for (int i = 0; i < rows_; ++i) next[i] += change_[i];
    project(next);
    const double ratio = std::sqrt(distance(x_, z_) / distance(previous, z_));
    const bool balanced = !(ratio > kLeastChange || ratio < 1 / kLeastChange);
    const double rho =
        std::clamp(rho_ * std::clamp(ratio, 1 / kMostChange, kMostChange), kLeastRho, kMostRho);
    if (!balanced && rho != rho_) return rho;
    anderson_.advance(v_, change_);
    project(v_);
    return rho_;
  }

 private:
  [[nodiscard]] double correction(int row) const {
    return system_->mu[row / 3] * length(w_[row + 1], w_[row + 2]);
  }

  void project(const Values& v) {
    for (int i = 0; i < system_->first_bounded_row(); i += 3) {
      const auto nearest = project_on_cone({v[i], v[i + 1], v[i + 2]}, system_->mu[i / 3]);
      std::copy(nearest.begin(), nearest.end(), z_.begin() + i);
    }
    system_->clamp_bounded_rows(v, z_);
    for (int i = 0; i < rows_; ++i) w_[i] = rho_ * (z_[i] - v[i]);
    for (int i = 0; i < system_->first_bounded_row(); i += 3) w_[i] -= correction(i);
  }

  void find_change() {
    for (int i = 0; i < rows_; ++i) x_[i] = rho_ * z_[i] + w_[i] - system_->q[i];
    subspace_.solve(x_);
    for (int i = 0; i < rows_; ++i) change_[i] = x_[i] - z_[i];
  }

  const ScaledSystem* system_;
  int rows_ = system_->rows();
  Subspace subspace_{*system_};
  Anderson anderson_;
  double rho_ = 0;
  Values z_;
  Values w_;
  Values v_ = Values(rows_);
  Values x_ = Values(rows_);
  Values change_ = Values(rows_);
};

}  // namespace

void run_admm(const Analysis& analysis, BestIterate& tracker, int patience) {
  tracker.begin_turn(Method::admm);
  Admm admm(analysis, tracker.best());
  StallDetector waiting(patience, tracker.best_error());
  Values u;
  double factored_rho = 0;
  double rho = kFirstRho;
  std::int64_t next_balance = kFewestIterationsPerRho;
  for (std::int64_t done = 1; tracker.allows_iteration(analysis.solve_cost); ++done) {
    if (rho != factored_rho) {
      tracker.charge(analysis.factor_cost);
      factored_rho = rho;
      if (!admm.restart(rho)) return;
    }
    if (done < next_balance) {
      admm.step();
    } else {
      rho = admm.step_and_balance();
      next_balance += std::max<std::int64_t>(kFewestIterationsPerRho, done / 10);
    }
    if (done % kIterationsPerError != 0) continue;
    analysis.system.velocities(admm.impulses(), u);
    if (!waiting.lasts(tracker.offer(admm.impulses(), u), kIterationsPerError)) return;
  }
}

}  // namespace stiction::methods
