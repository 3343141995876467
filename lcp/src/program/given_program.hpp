#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "deadline.hpp"
#include "program/given_matrix.hpp"
#include "program/program.hpp"
#include "stiction/kernels/vector.hpp"
#include "stiction/lcp/program.hpp"

namespace stiction::programs {

struct Interval {
  double lower = -kInfinity;
  double upper = kInfinity;

  /// The bound to which a multiplier of this sign belongs. It is infinite if the sign is wrong.
  [[nodiscard]] double bound_for(double multiplier) const {
    return multiplier > 0 ? lower : multiplier < 0 ? upper : 0;
  }

  /// The larger magnitude among the bounds that are finite, or 0.
  [[nodiscard]] double size() const {
    return std::max(std::isfinite(lower) ? std::abs(lower) : 0,
                    std::isfinite(upper) ? std::abs(upper) : 0);
  }

  [[nodiscard]] double nearest_to(double value) const {
    return std::min(std::max(value, lower), upper);
  }
};

/// The bounds of the rows or of the columns. A missing bound reads as infinite.
struct Bounds {
  Numbers lower{-kInfinity};
  Numbers upper{kInfinity};

  Interval operator[](int k) const {
    const Interval given{lower[k], upper[k]};
    return {given.lower <= -kInfiniteBound ? -kInfinity : given.lower,
            given.upper >= kInfiniteBound ? kInfinity : given.upper};
  }
};

/// The scales against which the error measure judges what has no size of its own, such as a row
/// whose bound and terms are all 0. They follow any change of units, and no large bound or cost
/// can raise them.
struct LeastSizes {
  std::span<const double> of_columns{};
  std::span<const double> of_rows{};
  double of_objective = 1;

  [[nodiscard]] double of_reduced_cost(int j) const { return of_objective / of_columns[j]; }
  [[nodiscard]] double of_dual(int i) const { return of_objective / of_rows[i]; }
};

/// A QuadraticProgram that has been checked, read where it lies on the host.
struct GivenProgram {
  GivenMatrix hessian{};  ///< Exactly symmetric. That of a linear program has no entries.
  GivenMatrix matrix{};
  Numbers cost{};
  Bounds row_bounds{};
  Bounds bounds{};
  double offset = 0;
  LeastSizes least{};
  /// The machine epsilon of the type in which the data came.
  double rounding = std::numeric_limits<double>::epsilon();
  /// Whether a row or a column has its lower bound above its upper one.
  bool has_crossed_bounds = false;
  /// Otherwise the deadline cut short its check or the fit of its least sizes, and no answer may
  /// be called solved.
  bool is_complete = true;
  /// The check of an answer breaks off once this has passed.
  Overtime overtime{};
  /// Two doubles for each row and each column, which all who work on the program use in turn.
  Scratch scratch{};

  [[nodiscard]] int rows() const { return matrix.rows; }
  [[nodiscard]] int columns() const { return matrix.columns; }

  /// r = −Aᵀy
  void negated_transposed_product(std::span<const double> y, std::span<double> r) const;
};

/// Owns a GivenProgram's scratch memory.
class ScratchMemory {
 public:
  /// Makes room for so many rows and columns together. It allocates only to grow.
  Scratch fit(std::size_t lines);

 private:
  Vector<std::byte> bytes_{Device::cpu(1)};
};

GivenMatrix view_of(const Matrix& matrix);

/// It has no least sizes yet.
GivenProgram view_of(const Program& program, ScratchMemory& memory);

/// Each needs the memory of a second matrix for a moment, and means nothing if the poller stops.
Matrix copy_of(const GivenMatrix& matrix, kernels::cpu::Poller& poller);
Program copy_of(const GivenProgram& program, kernels::cpu::Poller& poller);

}  // namespace stiction::programs
