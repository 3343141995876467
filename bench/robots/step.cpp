#include "bench/robots/step.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "joint_space/constants.hpp"
#include "stiction/kernels/errors.hpp"

namespace stiction::bench::robots {

JointSpaceProblem<double> RobotStep::problem() const {
  const std::size_t freedoms = velocity.size();
  return {.mass = {mass.data(), freedoms, freedoms, Layout::row_major},
          .jacobian = {jacobian.data(), target.size(), freedoms, Layout::row_major},
          .velocity = velocity,
          .target = target,
          .compliance = compliance,
          .mu = mu,
          .lower = lower,
          .upper = upper,
          .scaled_by = scaled_by};
}

// An open gap may close within the step, and each constraint gives by c about its last impulse x₀:
//
//   u = J v - target + gap / h + c (x - x₀)
PosedStep pose(RobotStep step) {
  const auto freedoms = std::ssize(step.velocity);
  const auto count = std::ssize(step.target);
  const Eigen::LLT<Eigen::MatrixXd> factor(
      Eigen::MatrixXd::Map(step.mass.data(), freedoms, freedoms));
  if (factor.info() != Eigen::Success) throw InputError("M is not positive definite");
  const Eigen::MatrixXd transposed = Eigen::MatrixXd::Map(step.jacobian.data(), freedoms, count);
  const Eigen::MatrixXd response = factor.solve(transposed);

  PosedStep posed{{}, step.target, step.compliance, std::vector<double>(count)};
  posed.response.assign(response.data(), response.data() + response.size());
  const auto contacts = std::ssize(step.mu);
  const NamedImpulses& last = step.last;
  for (std::ptrdiff_t i = 0; i < std::ssize(step.ids); ++i) {
    const auto first = i + 2 * std::min(i, contacts);
    const auto old = std::ranges::find(last.ids, step.ids[i]) - last.ids.begin();
    const auto old_first = old + 2 * std::min(old, static_cast<std::ptrdiff_t>(last.contacts));
    if (step.gaps[i] > kernels::joint::kSlop * step.size) {
      posed.target[first] -= step.gaps[i] / step.seconds;
    }
    const double give =
        kernels::joint::kGiveOfDiagonal * transposed.col(first).dot(response.col(first));
    for (int k = 0; k < (i < contacts ? 3 : 1); ++k) {
      if (old < std::ssize(last.ids)) posed.start[first + k] = last.values[old_first + k];
      posed.compliance[first + k] += give;
      posed.target[first + k] += give * posed.start[first + k];
    }
  }
  posed.given = std::move(step);
  return posed;
}

}  // namespace stiction::bench::robots
