#include "io/factored_mass.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include "io/refuse.hpp"
#include "linear/stable_lu.hpp"

namespace stiction::io {
namespace {

using linear::SparseColumns;
using Values = std::vector<double>;

/// A solve with M that is off by more than this leaves W too uncertain for any useful tolerance.
constexpr double kMaxSolveError = 1e-4;

/// The error of one solve is only a sample of that of the others.
constexpr double kSafetyFactor = 10;

constexpr const char* kMassFactors = "the factor of M";

SparseColumns by_columns(SparseMatrix stored) {
  std::vector<Entry> entries = std::move(stored.entries);
  // Each column fills from its end.
  std::ranges::reverse(entries);
  SparseColumns matrix{std::vector<int>(stored.columns + 1), std::vector<int>(entries.size()),
                       Values(entries.size())};
  for (const Entry& entry : entries) ++matrix.starts[entry.column];
  std::partial_sum(matrix.starts.begin(), matrix.starts.end(), matrix.starts.begin());
  for (const auto& [row, column, value] : entries) {
    const int place = --matrix.starts[column];
    matrix.rows[place] = static_cast<int>(row);
    matrix.values[place] = value;
  }
  return matrix;
}

}  // namespace

struct FactoredMass::Factors {
  /// Rounding rarely leaves a singular matrix an exactly zero pivot, so solve for a known x. It is
  /// scaled by the diagonal, so that masses of very different sizes do not count as
  /// ill-conditioning.
  double solve_error(const SparseColumns& mass) {
    Values known(scale.size());
    for (int i = 0; i < mass.size(); ++i) known[i] = std::sin(i + 1) / scale[i];
    Values x(scale.size());
    mass.add_product(known, x);
    lu.solve(x);
    double largest = 0;
    for (int i = 0; i < mass.size() && !std::isnan(largest); ++i) {
      const double off = std::abs(x[i] - known[i]) * scale[i];
      if (!(off <= largest)) largest = off;
    }
    return largest;
  }

  /// Appends HᵀM⁻¹ times the forces, which it overwrites.
  void append_velocities(Values& forces, Orientation orientation, Values& velocities) {
    if (!lumped.empty()) {
      for (std::size_t i = 0; i < forces.size(); ++i) forces[i] /= lumped[i];
    } else if (orientation == Orientation::plain) {
      lu.solve(forces);
    } else {
      lu.solve_transposed(forces);
    }
    for (int j = 0; j < h.size(); ++j) {
      double sum = 0;
      for (int k = h.starts[j]; k < h.starts[j + 1]; ++k) sum += h.values[k] * forces[h.rows[k]];
      velocities.push_back(sum);
    }
  }

  // The M of an implicit integrator may be neither symmetric nor definite.
  linear::StableLu lu{kMassFactors};
  Values lumped;  // M itself, if it is diagonal
  SparseColumns h;
  Values scale;  // √|M_ii|, or 1 for 0
  double error = 0;
};

FactoredMass::FactoredMass(SparseMatrix mass, SparseMatrix h, const Interruption& interruption)
    : factors_(std::make_unique<Factors>()) {
  using Outcome = linear::StableLu::Outcome;
  linear::require_room_to_order(static_cast<double>(mass.entries.size()), kMassFactors);
  const auto matrix = linear::with_symmetric_pattern(by_columns(std::move(mass)), interruption);
  if (!matrix) throw Interrupted();
  for (int j = 0; j < matrix->size(); ++j) {
    const double diagonal = std::abs(matrix->values[linear::diagonal_place(*matrix, j)]);
    factors_->scale.push_back(diagonal > 0 ? std::sqrt(diagonal) : 1);
  }
  const Outcome outcome = factors_->lu.factor(*matrix, interruption);
  if (outcome == Outcome::interrupted) throw Interrupted();
  if (outcome != Outcome::done) refuse("M is singular");
  const double error = factors_->error = factors_->solve_error(*matrix);
  if (std::isnan(error) || error > kMaxSolveError) {
    refuse("M is singular or nearly so: a solve with it is off by {:.1e}", error);
  }
  if (matrix->starts.back() == matrix->size()) factors_->lumped = matrix->values;
  factors_->h = by_columns(std::move(h));
}

FactoredMass::FactoredMass(FactoredMass&& other) noexcept = default;
FactoredMass::~FactoredMass() = default;

double FactoredMass::uncertainty() const {
  return kSafetyFactor * (factors_->error + std::numeric_limits<double>::epsilon());
}

Values FactoredMass::free_velocities(const Values& f) const {
  Values forces = f;
  Values velocities;
  factors_->append_velocities(forces, Orientation::plain, velocities);
  return velocities;
}

Values FactoredMass::velocities(const Values& r, Orientation orientation) const {
  const SparseColumns& h = factors_->h;
  Values velocities;
  velocities.reserve(r.size());
  Values forces;
  while (velocities.size() < r.size()) {
    forces.assign(factors_->scale.size(), 0);
    h.add_product(std::span(r).subspan(velocities.size(), h.size()), forces);
    factors_->append_velocities(forces, orientation, velocities);
  }
  return velocities;
}

Values FactoredMass::lumped_diagonal() const {
  const SparseColumns& h = factors_->h;
  Values diagonal(h.size());
  for (int j = 0; j < h.size(); ++j) {
    for (int k = h.starts[j]; k < h.starts[j + 1]; ++k) {
      diagonal[j] += std::pow(h.values[k] / factors_->scale[h.rows[k]], 2);
    }
  }
  return diagonal;
}

}  // namespace stiction::io
