#include "stiction/scene/bullet_mlcp.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <functional>

#include "bullet/algebra.hpp"
#include "bullet/policy.hpp"

namespace stiction {
namespace {

// Sweeps for each of Bullet's iterations. A matrix of up to so many rows gets the first number, a
// larger one as many updates in all, and none fewer than the second.
constexpr double kSmallMatrix = 128;
constexpr double kMostFactor = 100;
constexpr double kLeastFactor = 2;

std::int64_t most_sweeps(const BulletSettings& settings, int rows, int iterations) {
  if (settings.tolerance == 0) return iterations;
  if (settings.max_iterations > 0) return settings.max_iterations;
  const double factor = std::clamp(kMostFactor * kSmallMatrix / rows, kLeastFactor, kMostFactor);
  return std::llround(std::max(settings.budget * factor, 1.0) * iterations);
}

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
  const std::int64_t limit = most_sweeps(settings_, warm_start.rows(), iterations);
  const auto solve_with = [&](ContactSolver<btScalar>& solver, Variant variant) {
    solver.settings() = {.tolerance = settings_.tolerance,
                         .max_iterations = limit,
                         .variant = variant,
                         .min_iterations = std::min<std::int64_t>(iterations, limit),
                         .least_q_norm = solver::Policy::kLeastSpeed,
                         .method = Method::pgs};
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
