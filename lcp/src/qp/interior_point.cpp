// The predictor-corrector method of Mehrotra, "On the implementation of a primal-dual interior
// point method" (1992), with the multiple centrality correctors of Gondzio (1996).

#include "qp/interior_point.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "program/algebra.hpp"

// Let v = (x, A x) be the values of the lines. Each side has a slack w > 0 and a multiplier z > 0,
// and the y of an inequality is the sum of its sides' sign · z. The method follows the path
//
//   P x + c − Aᵀy − Σ sign · z = 0      sign · (v − bound) − w = 0      A x = b      w z = μ
//
// towards μ = 0, from a start that need meet none of these equations.
namespace stiction::programs {
namespace {

// A step goes a share of the way to the boundary that lies between these.
constexpr double kShareOfShortStep = 0.9;
constexpr double kShareOfFullStep = 0.995;
constexpr int kMostIdleSteps = 15;
// A healthy run seldom idles this long.
constexpr int kIdleStepsBeforeShift = 4;
constexpr double kRealGain = 0.8;

constexpr double kRoundingLevel = 1e-15;
// Where a few terms dwarf the rest, the products w z must fall far below the objective's rounding.
constexpr double kLeastProducts = 1e-24;
constexpr double kGuessedZero = 1e-8;
// A side this many times farther than the others starts with a multiplier that is smaller to match.
constexpr double kFarSide = 1e3;

// Gondzio's correctors aim at a step this much longer, with products within this factor of μ.
constexpr int kMostRecentrings = 2;
constexpr double kHopedLengthening = 0.2;
constexpr double kWidthOfCentre = 10;

double mean_of(const Values& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double distance_to_zero(const Values& values, const Values& changes) {
  double distance = kInfinity;
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (changes[k] < 0) distance = std::min(distance, -values[k] / changes[k]);
  }
  return distance;
}

// A step that is cut short comes from a poorly centred point, and keeps farther from the boundary.
double length_within(double distance) {
  const double share = std::lerp(kShareOfShortStep, kShareOfFullStep, std::min(distance, 1.0));
  return std::min(1.0, share * distance);
}

}  // namespace

InteriorPoint::InteriorPoint(const Program& given, Units units, Monitor& monitor, int threads)
    : program_(given, units, monitor.deadline()),
      system_(program_, threads, monitor.deadline()),
      monitor_(&monitor) {
  if (!monitor.allows_work()) return;
  const int n = program_.columns();
  kernels::cpu::reserve_huge_pages(std::size_t{2} * (n + program_.rows()), sides_);
  for (int line = 0; line < n + program_.rows(); ++line) {
    if (is_equality(line)) continue;
    const double lower = line < n ? program_.lower[line] : program_.row_lower[line - n];
    const double upper = line < n ? program_.upper[line] : program_.row_upper[line - n];
    if (std::isfinite(lower)) sides_.push_back({line, 1, lower});
    if (std::isfinite(upper)) sides_.push_back({line, -1, upper});
  }
  if (!monitor.allows_work()) return;
  point_ = {Values(n), Values(program_.rows()), Values(sides_.size()), Values(sides_.size())};
}

bool InteriorPoint::is_equality(int line) const {
  const int i = line - program_.columns();
  return i >= 0 && program_.row_lower[i] == program_.row_upper[i];
}

bool InteriorPoint::advance() {
  const bool exact = errors_.largest() < kRoundingLevel &&
                     dot(point_.slacks, point_.multipliers) < kLeastProducts * objective_size_;
  if (idle_steps_ >= kMostIdleSteps || exact || !monitor_->allows_work()) return false;
  if (!(std::exchange(started_, true) ? step() : start()) || !assess()) return false;
  note_progress();
  if (idle_steps_ == kIdleStepsBeforeShift) system_.shift_regularisation_to_rows();
  return true;
}

// Where a slack and its multiplier both tend to 0, the path brings x only to the root of the gap.
bool InteriorPoint::polish() {
  if (sides_.empty()) return false;
  auto& [x, y, slacks, multipliers] = point_;
  for (std::size_t k = 0; k < sides_.size(); ++k) {
    (slacks[k] < multipliers[k] ? slacks[k] : multipliers[k]) *= kGuessedZero;
  }
  if (!take_full_step()) return false;
  for (double& slack : slacks) slack = std::max(slack, 0.0);
  for (double& multiplier : multipliers) multiplier = std::max(multiplier, 0.0);
  sum_multipliers();
  return assess();
}

bool InteriorPoint::assess() {
  if (!all_finite(point_.x) || !all_finite(point_.y)) return false;
  find_residuals();
  find_errors();
  return true;
}

// Θ = Σ z / w
bool InteriorPoint::factor() {
  theta_.assign(program_.columns() + program_.rows(), 0);
  for (std::size_t k = 0; k < sides_.size(); ++k) {
    theta_[sides_[k].line] += point_.multipliers[k] / point_.slacks[k];
  }
  Values weights = theta_;
  for (int line = program_.columns(); line < std::ssize(weights); ++line) {
    weights[line] = is_equality(line) ? 0 : 1 / theta_[line];
  }
  while (monitor_->allows_work() && !system_.exhausted()) {
    if (system_.factor(weights)) return true;
  }
  return false;
}

bool InteriorPoint::take_full_step() {
  sum_multipliers();
  if (!monitor_->allows_work()) return false;
  find_residuals();
  if (!monitor_->allows_work() || !factor()) return false;
  std::optional<Point> step = newton_step(changes_to_zero());
  if (!step) return false;
  step_ = std::move(*step);
  move({1, 1});
  return true;
}

// One full Newton step from x = 0 meets the linear equations.
bool InteriorPoint::start() {
  for (std::size_t k = 0; k < sides_.size(); ++k) {
    point_.slacks[k] = std::max(1.0, -sides_[k].sign * sides_[k].bound);
    point_.multipliers[k] = 1 / point_.slacks[k];
  }
  if (!take_full_step()) return false;
  if (!sides_.empty()) move_inside();
  return true;
}

// After Mehrotra: one shift makes every w and z positive, and a second makes their products alike.
void InteriorPoint::move_inside() {
  auto& [x, y, slacks, multipliers] = point_;
  const double primal_shift = 1 + std::max(0.0, -1.5 * std::ranges::min(slacks));
  const double dual_shift = 1 + std::max(0.0, -1.5 * std::ranges::min(multipliers));
  for (std::size_t k = 0; k < sides_.size(); ++k) {
    slacks[k] += primal_shift;
    multipliers[k] =
        (multipliers[k] + dual_shift) * std::min(1.0, kFarSide * primal_shift / slacks[k]);
  }
  const double mu = dot(slacks, multipliers) / static_cast<double>(sides_.size());
  const double second_shift = mu / (2 * mean_of(multipliers));
  for (std::size_t k = 0; k < sides_.size(); ++k) {
    slacks[k] += second_shift;
    multipliers[k] = std::max(multipliers[k], mu / kWidthOfCentre / slacks[k]);
  }
  sum_multipliers();
}

// The predictor aims at μ = 0. How far it gets sets the corrector's aim, and its own second-order
// term Δw Δz is taken off in advance.
bool InteriorPoint::step() {
  if (!factor()) return false;
  Values changes = changes_to_zero();
  std::optional<Point> found = newton_step(changes);
  if (!found) return false;
  step_ = std::move(*found);
  Lengths lengths = longest(step_);
  if (!sides_.empty()) {
    const double mu = -mean_of(changes);
    const double target =
        mu * std::min(1.0, std::pow(mean_of(products_after(step_, lengths)) / mu, 3));
    for (std::size_t k = 0; k < sides_.size(); ++k) {
      changes[k] += target - step_.slacks[k] * step_.multipliers[k];
    }
    found = newton_step(changes);
    if (!found) return false;
    step_ = std::move(*found);
    lengths = longest(step_);
    recentre(std::move(changes), target, lengths);
  }
  if (!monitor_->allows_work()) return false;
  move(lengths);
  return true;
}

// With r the residual of a side and t the wanted change of its product,
//
//   Δw = sign · Δv + r      Δz = (t − z Δw) / w      Σ sign · Δz = h − Θ Δv,
//
// where h = Σ sign · (t − z r) / w. That leaves, for the columns and for the inequalities,
//
//   (P + Θ) Δx − AᵀΔy = h − residual      A Δx + Δy / Θ = h / Θ.
std::optional<InteriorPoint::Point> InteriorPoint::newton_step(const Values& product_changes) {
  const int n = program_.columns();
  const auto& [x, y, slacks, multipliers] = point_;
  Values right_side(theta_.size());
  for (std::size_t k = 0; k < sides_.size(); ++k) {
    const auto& [line, sign, bound] = sides_[k];
    const double h = sign * (product_changes[k] - multipliers[k] * side_residuals_[k]) / slacks[k];
    right_side[line] += line < n ? h : h / theta_[line];
  }
  add_multiple(-1, line_residuals_, right_side);
  const Values answer = system_.solve(right_side);
  if (!monitor_->allows_work()) return {};

  Point step{Values(answer.begin(), answer.begin() + n), Values(y.size()), slacks, multipliers};
  add_multiple(-1, std::span(answer).subspan(n), step.y);
  for (std::size_t k = 0; k < sides_.size(); ++k) {
    const auto& [line, sign, bound] = sides_[k];
    const double change = line < n ? answer[line] : right_side[line] + answer[line] / theta_[line];
    step.slacks[k] = sign * change + side_residuals_[k];
    step.multipliers[k] = (product_changes[k] - multipliers[k] * step.slacks[k]) / slacks[k];
  }
  restore_stationarity(step);
  if (!monitor_->allows_work()) return {};
  return step;
}

// At an active side, Δz = (t − z Δw) / w multiplies the error of the solve by z / w, which grows
// without bound. There the line's own equation of stationarity gives Δz instead.
void InteriorPoint::restore_stationarity(Point& step) const {
  Values missing(line_residuals_.begin(), line_residuals_.begin() + program_.columns());
  program_.hessian.add_product(step.x, missing);
  program_.matrix.subtract_transposed_product(step.y, missing);
  missing.insert(missing.end(), step.y.begin(), step.y.end());
  for (std::size_t k = 0; k < sides_.size(); ++k) {
    missing[sides_[k].line] -= sides_[k].sign * step.multipliers[k];
  }
  for (std::size_t k = 0; k < sides_.size(); ++k) {
    const auto& [line, sign, bound] = sides_[k];
    if (point_.multipliers[k] < point_.slacks[k]) continue;
    step.multipliers[k] += sign * std::exchange(missing[line], 0);
  }
}

// P ties the dual residual to x, so only a linear program can take two lengths.
InteriorPoint::Lengths InteriorPoint::longest(const Point& step) const {
  const double primal = length_within(distance_to_zero(point_.slacks, step.slacks));
  const double dual = length_within(distance_to_zero(point_.multipliers, step.multipliers));
  if (program_.hessian.entries() == 0) return {primal, dual};
  return {std::min(primal, dual), std::min(primal, dual)};
}

Values InteriorPoint::changes_to_zero() const {
  Values changes(sides_.size());
  for (std::size_t k = 0; k < sides_.size(); ++k) {
    changes[k] = -point_.slacks[k] * point_.multipliers[k];
  }
  return changes;
}

Values InteriorPoint::products_after(const Point& step, Lengths lengths) const {
  Values products(sides_.size());
  for (std::size_t k = 0; k < sides_.size(); ++k) {
    products[k] = (point_.slacks[k] + lengths.primal * step.slacks[k]) *
                  (point_.multipliers[k] + lengths.dual * step.multipliers[k]);
  }
  return products;
}

// Gondzio's correctors: the few products that would block a longer step are pulled towards the
// target, for the price of one more solve with the same factors.
void InteriorPoint::recentre(Values changes, double target, Lengths& lengths) {
  for (int round = 0; round < kMostRecentrings; ++round) {
    if (!monitor_->allows_work()) return;
    if (std::min(lengths.primal, lengths.dual) > 1 - kHopedLengthening / 2) return;
    const Values products =
        products_after(step_, {std::min(1.0, lengths.primal + kHopedLengthening),
                               std::min(1.0, lengths.dual + kHopedLengthening)});
    const double highest = target * kWidthOfCentre;
    for (std::size_t k = 0; k < sides_.size(); ++k) {
      changes[k] += std::max(
          std::clamp(products[k], target / kWidthOfCentre, highest) - products[k], -highest);
    }
    std::optional<Point> candidate = newton_step(changes);
    if (!candidate) return;
    const Lengths longer = longest(*candidate);
    if (!(longer.primal * longer.dual > 1.01 * lengths.primal * lengths.dual)) return;
    step_ = std::move(*candidate);
    lengths = longer;
  }
}

void InteriorPoint::move(Lengths lengths) {
  add_multiple(lengths.primal, step_.x, point_.x);
  add_multiple(lengths.primal, step_.slacks, point_.slacks);
  add_multiple(lengths.dual, step_.y, point_.y);
  add_multiple(lengths.dual, step_.multipliers, point_.multipliers);
  sum_multipliers();
}

void InteriorPoint::sum_multipliers() {
  const int n = program_.columns();
  for (const Side& side : sides_) {
    if (side.line >= n) point_.y[side.line - n] = 0;
  }
  for (std::size_t k = 0; k < sides_.size(); ++k) {
    if (sides_[k].line >= n) point_.y[sides_[k].line - n] += sides_[k].sign * point_.multipliers[k];
  }
}

void InteriorPoint::find_residuals() {
  const int n = program_.columns();
  const auto& [x, y, slacks, multipliers] = point_;
  Values values(n + program_.rows());
  std::ranges::copy(x, values.begin());
  program_.matrix.add_product(x, std::span(values).subspan(n));
  curvature_.assign(n, 0);
  program_.hessian.add_product(x, curvature_);

  kernels::cpu::reserve_huge_pages(values.size(), line_residuals_);
  line_residuals_.assign(program_.cost.begin(), program_.cost.end());
  add_multiple(1, curvature_, line_residuals_);
  program_.matrix.subtract_transposed_product(y, line_residuals_);
  for (int i = 0; i < program_.rows(); ++i) {
    line_residuals_.push_back(is_equality(n + i) ? values[n + i] - program_.row_lower[i] : 0);
  }
  side_residuals_.resize(sides_.size());
  for (std::size_t k = 0; k < sides_.size(); ++k) {
    const auto& [line, sign, bound] = sides_[k];
    if (line < n) line_residuals_[line] -= sign * multipliers[k];
    side_residuals_[k] = sign * (values[line] - bound) - slacks[k];
  }
}

void InteriorPoint::find_errors() {
  const int n = program_.columns();
  const auto& [x, y, slacks, multipliers] = point_;
  const auto row_residuals = std::span(line_residuals_).subspan(n);
  const auto note = [](double& error, double residual, double size) {
    error = std::max(error, std::abs(residual) / (1 + size));
  };
  errors_.primal = errors_.dual = 0;
  for (std::size_t k = 0; k < sides_.size(); ++k) {
    note(errors_.primal, side_residuals_[k], std::abs(sides_[k].bound) + slacks[k]);
  }
  for (int i = 0; i < program_.rows(); ++i) {
    note(errors_.primal, row_residuals[i], std::abs(program_.row_lower[i]));
  }
  for (int j = 0; j < n; ++j) {
    note(errors_.dual, line_residuals_[j], std::abs(program_.cost[j]) + std::abs(curvature_[j]));
  }
  // An offset may make the objective small, but a large one must not excuse a rough x.
  const double varying = dot(program_.cost, x) + dot(curvature_, x) / 2;
  objective_size_ = std::min(1.0, program_.given_unit_of_objective()) +
                    std::min(std::abs(varying), std::abs(varying + program_.offset));
  const double primal_drift = dot(multipliers, side_residuals_) + dot(y, row_residuals);
  const double dual_drift = dot(x, line_residuals_);
  errors_.objective =
      (dot(slacks, multipliers) + std::abs(primal_drift) + std::abs(dual_drift)) / objective_size_;
}

// The two residuals and the gap each fall at their own pace, and one may have to wait for another.
void InteriorPoint::note_progress() {
  const std::array now{errors_.primal, errors_.dual, dot(point_.slacks, point_.multipliers)};
  const std::array floors{kRoundingLevel, kRoundingLevel, kLeastProducts * objective_size_};
  ++idle_steps_;
  for (std::size_t k = 0; k < now.size(); ++k) {
    if (last_gains_[k] <= floors[k] || !(now[k] < kRealGain * last_gains_[k])) continue;
    last_gains_[k] = now[k];
    idle_steps_ = 0;
  }
}

}  // namespace stiction::programs
