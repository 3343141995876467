// The regularised system is quasi-definite, after Vanderbei (1995). Its solves are refined by the
// generalised conjugate residual method of Eisenstat, Elman and Schultz (1983).

#include "qp/kkt_system.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "available_memory.hpp"
#include "messages.hpp"
#include "program/algebra.hpp"

namespace stiction::programs {
namespace {

// A proximal term, centred on the iterate, keeps the equations regular where rows are dependent or
// the optimum is not unique. It changes the steps, and not where they end.
constexpr double kProximalWeight = 1e-13;
constexpr double kMostRegularisation = 1e-2;
constexpr double kRegularisationGrowth = 10;
constexpr int kMostRefinements = 10;
constexpr double kRefinedResidual = 1e-13;

// The factors and the ordering's graph have indices of type int.
constexpr double kMostFactorEntries = std::numeric_limits<int>::max() / 2.0;
constexpr double kBytesPerOrderedEntry = 100;
// The method's vectors, and those of the refinement.
constexpr double kBytesPerKktRow = 600;
constexpr const char* kKktFactors = "the interior-point method's factorisation";

void require_factor_room(double entries, double bytes, const char* what) {
  require_that(entries <= kMostFactorEntries, what, " needs more than the limit of ",
               static_cast<int>(kMostFactorEntries), " entries");
  require_memory(bytes, what);
}

linear::SparseColumns kkt_without_diagonal(const Program& program) {
  const double entries = program.hessian.entries() + 2.0 * program.matrix.entries();
  require_factor_room(entries, kBytesPerOrderedEntry * entries, kKktFactors);
  linear::SparseColumns kkt;
  const auto append_row = [&](const Matrix& matrix, int i, int first) {
    for (int k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
      const int row = first + matrix.indices[k];
      if (row != kkt.size()) kkt.append(row, matrix.values[k]);
    }
  };
  const Matrix transpose = program.matrix.transposed();
  for (int j = 0; j < program.columns(); ++j) {
    append_row(program.hessian, j, 0);
    append_row(transpose, j, program.columns());
    kkt.end_column();
  }
  for (int i = 0; i < program.rows(); ++i) {
    append_row(program.matrix, i, 0);
    kkt.end_column();
  }
  return kkt;
}

}  // namespace

std::vector<int> checked_order(const linear::SparseColumns& matrix, const char* what) {
  const double entries = static_cast<double>(matrix.starts.back()) + matrix.size();
  require_factor_room(entries, kBytesPerOrderedEntry * entries, what);
  linear::Elimination plan =
      linear::plan_elimination(matrix, std::vector<int>(matrix.size(), 1), kMostFactorEntries);
  require_factor_room(plan.entries,
                      linear::QuasiDefinite::bytes(entries, plan) + kBytesPerKktRow * matrix.size(),
                      what);
  return std::move(plan.order);
}

KktSystem::KktSystem(const Program& program)
    : columns_(program.columns()),
      off_diagonal_(kkt_without_diagonal(program)),
      hessian_diagonal_(program.hessian.diagonal()),
      diagonal_(off_diagonal_.size()),
      units_(off_diagonal_.size()),
      factors_(off_diagonal_, checked_order(off_diagonal_, kKktFactors)) {}

bool KktSystem::factor(std::span<const double> weights) {
  Values regularised(diagonal_.size());
  for (int i = 0; i < std::ssize(diagonal_); ++i) {
    const double size = weights[i] + (i < columns_ ? hessian_diagonal_[i] : 0);
    const double sign = i < columns_ ? 1 : -1;
    diagonal_[i] = sign * (size + kProximalWeight);
    units_[i] = std::sqrt(1 + size);
    regularised[i] = sign * (size + (i < columns_ ? column_share_ : row_share_) * regularisation_);
  }
  const bool factored = factors_.factor(regularised);
  regularisation_ = factored
                        ? std::max(kLeastRegularisation, regularisation_ / kRegularisationGrowth)
                        : regularisation_ * kRegularisationGrowth;
  return factored;
}

void KktSystem::shift_regularisation_to_rows() {
  column_share_ = kProximalWeight / kLeastRegularisation;
  row_share_ = kRegularisationGrowth;
}

bool KktSystem::exhausted() const { return regularisation_ > kMostRegularisation; }

Values KktSystem::product(const Values& v) const {
  Values result(v.size());
  for (std::size_t i = 0; i < v.size(); ++i) result[i] = diagonal_[i] * v[i];
  off_diagonal_.add_product(v, result);
  for (std::size_t i = 0; i < v.size(); ++i) result[i] /= units_[i];
  return result;
}

Values KktSystem::rough_solution(Values right_side) {
  for (std::size_t i = 0; i < right_side.size(); ++i) right_side[i] *= units_[i];
  factors_.solve(right_side);
  return right_side;
}

// Iterative refinement, with the corrections combined for the least residual (the generalised
// conjugate residual method). Plain refinement crawls where the regularisation outweighs a pivot.
Values KktSystem::solve(Values right_side) {
  for (std::size_t i = 0; i < right_side.size(); ++i) right_side[i] /= units_[i];
  const auto residual_of = [&](const Values& v) {
    Values residual = right_side;
    add_multiple(-1, product(v), residual);
    return residual;
  };
  Values answer = rough_solution(right_side);
  Values residual = residual_of(answer);
  const double enough = kRefinedResidual * norm(right_side);
  std::vector<Values> corrections;
  std::vector<Values> images;  // orthonormal
  while (std::ssize(corrections) < kMostRefinements && norm(residual) > enough) {
    Values correction = rough_solution(residual);
    Values image = product(correction);
    for (std::size_t k = 0; k < images.size(); ++k) {
      const double overlap = dot(image, images[k]);
      add_multiple(-overlap, images[k], image);
      add_multiple(-overlap, corrections[k], correction);
    }
    const double size = norm(image);
    if (!std::isnormal(size)) break;
    for (double& entry : image) entry /= size;
    for (double& entry : correction) entry /= size;
    Values refined = answer;
    add_multiple(dot(residual, image), correction, refined);
    Values left = residual_of(refined);
    if (!(norm(left) < norm(residual))) break;  // Rounding has taken over.
    answer = std::move(refined);
    residual = std::move(left);
    corrections.push_back(std::move(correction));
    images.push_back(std::move(image));
  }
  return answer;
}

}  // namespace stiction::programs
