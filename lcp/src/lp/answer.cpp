#include "lp/answer.hpp"

#include <algorithm>
#include <cmath>

namespace stiction::lp {

void Answer::begin(const Deadline& deadline) {
  rays_.reset(deadline);
  trial_x.resize(x.size());
  trial_y.resize(y.size());
  error_ = programs::kInfinity;
  const auto is_set = [](double value) { return value != 0; };
  if (std::ranges::any_of(x, is_set) || std::ranges::any_of(y, is_set)) measure();
}

void Answer::measure() {
  const Optimality measured = round_and_measure(x, y);
  error_ = measured.error;
  objective_ = measured.objective;
}

Optimality Answer::round_and_measure(std::span<double> point, std::span<double> duals) const {
  for (int j = 0; j < std::ssize(point); ++j) point[j] = program_->bounds[j].nearest_to(point[j]);
  round(point);
  round(duals);
  return programs::measure_optimality(*program_, point, duals);
}

void Answer::offer_point(bool forced) {
  const Optimality measured = round_and_measure(trial_x, trial_y);
  if (std::isinf(measured.error) || (!forced && measured.error > error_)) return;
  x.swap(trial_x);
  y.swap(trial_y);
  error_ = measured.error;
  objective_ = measured.objective;
}

bool Answer::offer_ray(programs::Ray kind, double tolerance) {
  programs::RayCheck& check = rays_.for_kind(kind);
  Values& trial = kind == programs::Ray::descent ? trial_x : trial_y;
  check.normalise(trial);
  round(trial);
  if (!check.certifies(trial, tolerance)) return false;
  const double error = check.error(trial);
  if (std::isinf(error)) return false;  // The deadline has come since.
  error_ = error;
  trial.swap(kind == programs::Ray::descent ? x : y);
  return true;
}

std::span<const double> Answer::reduced_costs(bool of_ray) {
  std::ranges::fill(trial_x, 0);
  if (of_ray) {
    program_->negated_transposed_product(y, trial_x);
  } else {
    programs::measure_optimality(*program_, x, y, trial_x);
  }
  return trial_x;
}

}  // namespace stiction::lp
