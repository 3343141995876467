#include "lp/answer.hpp"

#include <algorithm>
#include <cmath>

namespace stiction::lp {

void Answer::begin() {
  rays_.forget();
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

Optimality Answer::round_and_measure(std::span<double> point, std::span<double> duals) {
  for (std::size_t j = 0; j < point.size(); ++j) {
    point[j] = std::min(std::max(point[j], program_->lower[j]), program_->upper[j]);
  }
  round(point);
  round(duals);
  return optimality_.measure(*program_, point, duals);
}

void Answer::offer_point(bool forced) {
  const Optimality measured = round_and_measure(trial_x, trial_y);
  if (!(measured.error < (forced ? programs::kInfinity : error_))) return;
  x.swap(trial_x);
  y.swap(trial_y);
  error_ = measured.error;
  objective_ = measured.objective;
}

bool Answer::offer_infeasibility_ray(double tolerance) {
  programs::tidy_infeasibility_ray(*program_, trial_y);
  round(trial_y);
  const double error = rays_.infeasibility_error(trial_y);
  if (!(error <= tolerance)) return false;
  y.swap(trial_y);
  error_ = error;
  return true;
}

bool Answer::offer_unboundedness_ray(double tolerance) {
  programs::tidy_unboundedness_ray(*program_, trial_x);
  round(trial_x);
  const double error = rays_.unboundedness_error(trial_x);
  if (!(error <= tolerance)) return false;
  x.swap(trial_x);
  error_ = error;
  return true;
}

double Answer::norm_of_near_bounds() const {
  const programs::Matrix& matrix = program_->matrix;
  long double sum = 0;
  for (int i = 0; i < program_->rows(); ++i) {
    double activity = 0;
    for (int k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
      activity += matrix.values[k] * x[matrix.indices[k]];
    }
    const double lower = program_->row_lower[i];
    const double upper = program_->row_upper[i];
    const long double near = std::min(programs::bound_size(lower, upper),
                                      std::abs(std::min(std::max(activity, lower), upper)));
    sum += near * near;
  }
  return static_cast<double>(std::sqrt(sum));
}

std::span<const double> Answer::reduced_costs(bool of_ray) {
  std::ranges::fill(trial_x, 0);
  if (of_ray) {
    program_->matrix.add_transposed_product(y, trial_x, -1);
  } else {
    optimality_.measure(*program_, x, y, trial_x);
  }
  return trial_x;
}

}  // namespace stiction::lp
