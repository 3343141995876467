#include "stiction/scene/bullet_mlcp.hpp"

#include <algorithm>
#include <exception>
#include <functional>

#include "solver/algebra.hpp"
#include "solver/policy.hpp"

namespace stiction {
namespace {

template <class Change>
void copy(const btVectorXu& from, std::vector<btScalar>& to, Change change) {
  to.resize(from.rows());
  for (int row = 0; row < from.rows(); ++row) to[row] = change(from[row]);
}

}  // namespace

BulletMlcpSolver::BulletMlcpSolver(const Device& device, const BulletSettings& settings)
    : settings_(settings), solver_(device), fallback_(Device::cpu(device.threads())) {
  solver::Policy{settings}.validate();
}

bool BulletMlcpSolver::solveMLCP(const btMatrixXu& matrix, const btVectorXu& b, btVectorXu& x,
                                 const btVectorXu& lower, const btVectorXu& upper,
                                 const btAlignedObjectArray<int>& scaled_by, int iterations,
                                 bool /*use_sparsity*/) {
  report_ = {};
  if (matrix.rows() == 0) return true;
  try {
    copy(b, q_, std::negate());
    copy(lower, lower_, solver::bound);
    copy(upper, upper_, solver::bound);
    const MatrixView<btScalar> view(matrix.getBufferPointer(), matrix.rows(), matrix.cols(),
                                    Layout::row_major);
    const VectorView<const int> links(scaled_by.size() > 0 ? &scaled_by[0] : nullptr,
                                      scaled_by.size());
    const Result result = solve({view.as_symmetric(), q_, lower_, upper_, links}, x, iterations);
    report_.status = result.status;
    report_.backend = result.backend;
    report_.error = result.error;
    report_.iterations = result.iterations;
    report_.seconds = result.seconds;
    report_.islands = 1;
  } catch (const std::exception& error) {
    report_.status = Status::invalid_input;
    report_.faults.push_back({nullptr, error.what()});
  }
  if (report_.status == Status::invalid_input || report_.status == Status::diverged) return false;
  std::copy(x_.begin(), x_.end(), x.getBufferPointerWritable());
  return true;
}

Result BulletMlcpSolver::solve(const BoxedLcp<btScalar>& problem, const btVectorXu& warm_start,
                               int iterations) {
  solver::Policy policy{settings_};
  policy.info.m_numIterations = iterations;
  const auto solve_with = [&](ContactSolver<btScalar>& solver, Variant variant) {
    solver.settings() = policy.for_island(warm_start.rows(), Backend::cpu);
    solver.settings().variant = variant;
    copy(warm_start, x_, std::identity());
    return solver.solve(problem, x_);
  };
  try {
    return solve_with(solver_, settings_.variant);
  } catch (const DeviceError& error) {
    report_.device_failure = error.what();
    return solve_with(fallback_, Variant::automatic);
  }
}

}  // namespace stiction
