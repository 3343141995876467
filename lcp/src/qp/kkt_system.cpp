// The regularised system is quasi-definite, after Vanderbei (1995). Its solves are refined by the
// generalised conjugate residual method of Eisenstat, Elman and Schultz (1983).

#include "qp/kkt_system.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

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

// The method's vectors, and those of the refinement.
constexpr double kBytesPerKktRow = 600;
constexpr const char* kKktFactors = "the interior-point method's factorisation";

/// It has both triangles, and zeros on its diagonal. Returns nothing past the deadline.
std::optional<linear::SparseColumns> kkt_without_diagonal(const Program& program,
                                                          const Deadline& deadline) {
  const int lines = program.columns() + program.rows();
  const double entries = program.hessian.entries() + 2.0 * program.matrix.entries();
  linear::require_room_to_order(entries + lines, kKktFactors);
  if (deadline.has_passed()) return {};
  kernels::cpu::Poller poller(deadline);
  const Matrix transpose = program.matrix.transposed(poller);
  linear::SparseColumns kkt;
  kkt.reserve(lines, static_cast<std::size_t>(entries) + lines);
  // Those of a row's entries that land between two rows of the whole.
  const auto append = [&](const Matrix& matrix, int i, int shift, int above, int below) {
    for (int k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
      const int row = shift + matrix.indices[k];
      if (above < row && row < below) kkt.append(row, matrix.values[k]);
    }
  };
  const int n = program.columns();
  for (int line = 0; line < lines; ++line) {
    const int first = kkt.starts.back();
    append(line < n ? program.hessian : program.matrix, line < n ? line : line - n, 0, -1, line);
    kkt.append(line, 0);
    if (line < n) append(program.hessian, line, 0, line, lines);
    if (line < n) append(transpose, line, n, line, lines);
    kkt.end_column();
    if (poller.stops_after(kkt.starts.back() - first)) return {};
  }
  return kkt;
}

}  // namespace

KktSystem::KktSystem(const Program& program, int threads, Deadline deadline)
    : columns_(program.columns()),
      deadline_(std::move(deadline)),
      hessian_diagonal_(program.hessian.diagonal()),
      diagonal_(program.columns() + program.rows()),
      units_(diagonal_.size()),
      factors_(kKktFactors, linear::ScalarFactors::Kind::symmetric, threads) {
  std::optional<linear::SparseColumns> kkt = kkt_without_diagonal(program, deadline_);
  if (!kkt || !factors_.analyse(*kkt, deadline_, kBytesPerKktRow * kkt->size())) return;
  matrix_ = std::move(*kkt);
  diagonal_places_.reserve(matrix_.size());
  for (int i = 0; i < matrix_.size(); ++i) {
    diagonal_places_.push_back(linear::diagonal_place(matrix_, i));
  }
}

bool KktSystem::factor(std::span<const double> weights) {
  if (deadline_.has_passed()) return false;
  for (int i = 0; i < std::ssize(diagonal_); ++i) {
    const double size = weights[i] + (i < columns_ ? hessian_diagonal_[i] : 0);
    const double sign = i < columns_ ? 1 : -1;
    diagonal_[i] = sign * (size + kProximalWeight);
    units_[i] = std::sqrt(1 + size);
    matrix_.values[diagonal_places_[i]] =
        sign * (size + (i < columns_ ? column_share_ : row_share_) * regularisation_);
  }
  bool factored = factors_.factor(matrix_, deadline_) == linear::ScalarFactors::Outcome::done;
  for (int i = 0; i < std::ssize(diagonal_); ++i) {
    matrix_.values[diagonal_places_[i]] = diagonal_[i];
    factored = factored && (factors_.pivot(i) > 0) == (i < columns_);
  }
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
  // It is symmetric, so its columns serve as rows.
  for (int i = 0; i < matrix_.size(); ++i) {
    double sum = 0;
    for (int k = matrix_.starts[i]; k < matrix_.starts[i + 1]; ++k) {
      sum += matrix_.values[k] * v[matrix_.rows[k]];
    }
    result[i] = sum / units_[i];
  }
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
  if (deadline_.has_passed()) return right_side;
  for (std::size_t i = 0; i < right_side.size(); ++i) right_side[i] /= units_[i];
  const auto residual_of = [&](const Values& v) {
    Values residual = right_side;
    add_multiple(-1, product(v), residual);
    return residual;
  };
  Values answer = rough_solution(right_side);
  if (deadline_.has_passed()) return answer;
  Values residual = residual_of(answer);
  const double enough = kRefinedResidual * norm(right_side);
  std::vector<Values> corrections;
  std::vector<Values> images;  // orthonormal
  while (std::ssize(corrections) < kMostRefinements && norm(residual) > enough &&
         !deadline_.has_passed()) {
    Values correction = rough_solution(residual);
    if (deadline_.has_passed()) break;
    Values image = product(correction);
    for (std::size_t k = 0; k < images.size(); ++k) {
      const double overlap = dot(image, images[k]);
      add_multiple(-overlap, images[k], image);
      add_multiple(-overlap, corrections[k], correction);
    }
    const double size = norm(image);
    if (!std::isnormal(size) || deadline_.has_passed()) break;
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
