// The root of F(x) = x - Π(x - u/ρ), where Π clamps a bounded row, makes a normal impulse
// non-negative, and projects the tangents on the disc of μ times that. Each step holds every
// constraint's state fixed, and adds σρ to the diagonal of W. That keeps the loads of redundant
// contacts from overshooting, and σ falls with the residual, as in Levenberg and Marquardt's
// method.

#include "joint_space/warm_newton.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "joint_space/constants.hpp"

namespace stiction::joint_space {

namespace math = kernels::math;

double WarmNewton::largest_residual(const DenseIsland& island) const {
  double worst = 0;
  double sum = 0;
  for (int index = 0; index < island.count(); ++index) {
    const ConstraintLaw& law = island.law(index);
    const Triple& u = u_[index];
    double residual = 0;
    if (law.is_contact) {
      const Triple impulse = math::times(x_[index], law.diagonal[0]);
      Triple z = math::minus(impulse, u);
      z[0] -= law.mu * math::slip_of(u);
      const Triple miss = math::minus(impulse, math::project_on_cone(z, law.mu));
      residual = std::sqrt(math::dot(miss, miss));
    } else {
      const int anchor = law.bounds.scaled_by;
      residual = std::abs(math::bounded_residual(
          x_[index][0], u[0], law.bounds.scaled(anchor < 0 ? 0 : x_[anchor][0]), law.diagonal[0]));
    }
    worst = std::max(worst, residual - law.rounding);
    sum += residual;
  }
  return std::isfinite(sum) ? worst : HUGE_VAL;
}

void WarmNewton::linearise_contact(const ConstraintLaw& law, int index, double sigma) {
  const Triple& x = x_[index];
  const Triple& u = u_[index];
  Linearisation& line = lines_[index] = {};
  Triple& f = f_[index] = math::opposite(x);
  const double normal = x[0] - u[0] / law.diagonal[0];
  if (!(normal > 0)) return;
  line.a[0] = sigma * law.diagonal[0];
  line.b[0] = 1;
  f[0] = -u[0];
  const double rho = std::max(law.diagonal[1], law.diagonal[2]);
  if (law.mu == 0 || rho == 0) return;
  const Triple z = math::minus(x, math::times(u, 1 / rho));
  const double tangent = math::slip_of(z);
  line.a[2] = sigma * rho;
  line.b[2] = 1;
  if (tangent <= law.mu * normal) {
    line.a[1] = line.a[2];
    line.b[1] = 1;
    f = math::opposite(u);
    return;
  }
  // With t along z's tangent part and p across it, a sliding contact has
  //
  //   t·x = μ x_n,   p·u + e p·x = 0   with e = ρ (‖z_t‖/(μ z_n) - 1)
  const double e = std::min(tangent / (law.mu * normal) - 1, kStiffestTurn) * rho;
  line.t = {z[1] / tangent, z[2] / tangent};
  line.k = law.mu;
  line.a[2] += e;
  const Triple own = line.to_own_axes(x);
  f[1] = law.mu * x[0] - own[1];
  f[2] = -(line.to_own_axes(u)[2] + e * own[2]);
}

void WarmNewton::linearise_row(const DenseIsland& island, int index, double sigma) {
  const ConstraintLaw& law = island.law(index);
  const double x = x_[index][0];
  const double z = x - u_[index][0] / law.diagonal[0];
  Linearisation& line = lines_[index] = {};
  const int contact = law.bounds.scaled_by;
  const bool closed = contact >= 0 && lines_[contact].b[0] > 0;
  const double anchor =
      closed ? x_[contact][0] - u_[contact][0] / island.law(contact).diagonal[0] : 0;
  const auto [lower, upper] = law.bounds.scaled(anchor);
  if (lower < z && z < upper) {
    line.a[0] = sigma * law.diagonal[0];
    line.b[0] = 1;
    f_[index] = {-u_[index][0], 0, 0};
    return;
  }
  double bound = z <= lower ? lower : upper;
  if (closed) {
    line.k = bound / anchor;
    bound = line.k * x_[contact][0];
  }
  f_[index] = {bound - x, 0, 0};
}

void WarmNewton::find_velocities(DenseIsland& island) {
  island.multiply(x_.data(), u_.data());
  for (int index = 0; index < island.count(); ++index) {
    u_[index] = math::plus(u_[index], island.law(index).q);
  }
}

bool WarmNewton::has_sliding_contact(const DenseIsland& island) const {
  for (int index = 0; index < island.contacts(); ++index) {
    const double bound = island.law(index).mu * x_[index][0];
    if (bound > 0 && math::slip_of(x_[index]) > kSticking * bound) return true;
  }
  return false;
}

// A full step that raises the residual a little often finds the right states for the next. So the
// search only cuts back one that overshoots, and needs no product with W to do that.
double WarmNewton::search_line(DenseIsland& island, double before) {
  const int count = island.count();
  du_ = u_;
  for (int index = 0; index < count; ++index) x_[index] = math::plus(x_[index], dx_[index]);
  find_velocities(island);
  double residual = largest_residual(island);
  if (residual <= kMostGrowth * before) return residual;
  for (int index = 0; index < count; ++index) du_[index] = math::minus(u_[index], du_[index]);
  double share = 1;
  for (int halving = 0; halving < kMostHalvings && residual > kMostGrowth * before; ++halving) {
    share /= 2;
    for (int index = 0; index < count; ++index) {
      x_[index] = math::minus(x_[index], math::times(dx_[index], share));
      u_[index] = math::minus(u_[index], math::times(du_[index], share));
    }
    residual = largest_residual(island);
  }
  return residual;
}

WarmNewton::Outcome WarmNewton::run(DenseIsland& island, const Goal& goal, Triple* best) {
  const int count = island.count();
  x_.assign(best, best + count);
  for (std::vector<Triple>* array : {&u_, &f_, &dx_, &du_}) array->resize(count);
  lines_.resize(count);
  find_velocities(island);
  double residual = largest_residual(island);
  if (residual <= goal.of_start) return {0, true};
  // While all contacts stick, a close start needs one undamped step.
  bool damps = residual > kCloseStart * goal.need || has_sliding_contact(island);
  double sigma_per_error = kSigmaPerError;
  double least = residual;
  int steps = 0;
  while (steps < goal.most_steps && std::isfinite(residual)) {
    const double error = std::min(residual / goal.need, 1.0);
    const double sigma = std::max(damps ? sigma_per_error * error : 0, kLeastSigma);
    damps = true;
    for (int index = 0; index < count; ++index) {
      const ConstraintLaw& law = island.law(index);
      law.is_contact ? linearise_contact(law, index, sigma) : linearise_row(island, index, sigma);
    }
    ++steps;
    if (!island.factor(lines_.data())) break;
    island.solve(lines_.data(), f_.data(), dx_.data());
    const double before = std::exchange(residual, search_line(island, residual));
    sigma_per_error = residual < kGoodStep * before ? kGoodStep * sigma_per_error : kSigmaPerError;
    if (residual < least) {
      least = residual;
      std::ranges::copy(x_, best);
    }
    if (least <= goal.residual) break;
  }
  return {steps, least <= goal.residual};
}

}  // namespace stiction::joint_space
