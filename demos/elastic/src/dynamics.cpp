#include "dynamics.hpp"

#include <algorithm>

namespace stiction::elastic {

Dynamics::Dynamics(const Block& block, double time_step, const Device& device)
    : block_(block), h_(time_step), masses_(block.masses()), cholesky_(device) {
  factor();
  find_compliance();
  rest_at({});
}

void Dynamics::factor() {
  const std::size_t n = block_.freedoms();
  std::vector<double> matrix = block_.stiffness();
  for (double& entry : matrix) entry *= h_ * h_;
  for (std::size_t i = 0; i < n; ++i) matrix[i * n + i] += masses_[i];
  if (!cholesky_.factor({matrix.data(), n, n, Layout::column_major})) {
    throw InputError("the block's material is not stable");
  }
}

void Dynamics::find_compliance() {
  const std::size_t n = block_.freedoms();
  const std::size_t rows = std::size_t{3} * block_.sole_nodes();
  std::vector<double> jacobian(rows * n);
  for (std::size_t row = 0; row < rows; ++row) jacobian[row * n + freedom_of(row)] = 1;
  compliance_.resize(rows * rows);
  cholesky_.delassus({jacobian.data(), rows, n, Layout::row_major},
                     {compliance_.data(), rows, rows, Layout::column_major});
}

const std::vector<double>& Dynamics::predict(const Triple& grip_velocity) {
  grip_velocity_ = grip_velocity;
  prediction_ = block_.forces(displacement_);
  for (std::size_t i = 0; i < prediction_.size(); ++i) {
    prediction_[i] = masses_[i] * (velocity_[i] - grip_velocity[i % 3]) - h_ * prediction_[i];
  }
  cholesky_.solve(prediction_);
  for (std::size_t i = 0; i < prediction_.size(); ++i) prediction_[i] += grip_velocity[i % 3];
  return prediction_;
}

void Dynamics::advance(std::span<const double> impulses) {
  std::fill(velocity_.begin(), velocity_.end(), 0);
  for (std::size_t row = 0; row < impulses.size(); ++row) {
    velocity_[freedom_of(row)] = impulses[row];
  }
  cholesky_.solve(velocity_);
  for (std::size_t i = 0; i < velocity_.size(); ++i) {
    velocity_[i] += prediction_[i];
    displacement_[i] += h_ * (velocity_[i] - grip_velocity_[i % 3]);
  }
  for (int k = 0; k < 3; ++k) grip_[k] += h_ * grip_velocity_[k];
}

void Dynamics::rest_at(const Triple& grip) {
  grip_ = grip;
  displacement_.assign(block_.freedoms(), 0);
  velocity_.assign(block_.freedoms(), 0);
}

Triple Dynamics::position(int node) const {
  Triple point = block_.position(node, displacement_);
  for (int k = 0; k < 3; ++k) point[k] += grip_[k];
  return point;
}

}  // namespace stiction::elastic
