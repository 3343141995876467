#pragma once

#include <optional>
#include <span>

#include "deadline.hpp"
#include "program/algebra.hpp"
#include "stiction/lcp/fit.hpp"

namespace stiction::fits {

using programs::Values;

/// The data of a fit in float64, without the samples of weight 0. Every fit minimises a loss of the
/// values v = factors ∘ (A x − offsets), plus Σ ridges ∘ x².
struct Samples {
  Values matrix{};  ///< Row by row, with the intercept's ones.
  Values offsets{};
  Values factors{};
  Values weights{};
  Values ridges{};
  double rounding = 0;  ///< The machine epsilon of the type in which the data came.
  bool from_device = false;
  /// Once this has passed, the products below break off and give NaN, which no check accepts.
  Overtime overtime{};

  [[nodiscard]] std::size_t rows() const { return factors.size(); }
  [[nodiscard]] std::size_t columns() const { return ridges.size(); }
  [[nodiscard]] std::span<const double> row(std::size_t i) const {
    return std::span(matrix).subspan(i * columns(), columns());
  }

  [[nodiscard]] Values values_at(const Values& x) const;

  /// What a step of x adds to the values.
  [[nodiscard]] Values changes_by(const Values& step) const;

  [[nodiscard]] double penalty(const Values& x) const;

  /// The objective's gradient, where the loss has these slopes, and the size of what was added up.
  struct Gradient {
    Values sums;
    Values sizes;
  };
  [[nodiscard]] Gradient gradient(const Values& slopes, const Values& x) const;
};

/// Checks and copies a fit's data, which must suit `coefficients`. `device` fetches arrays in
/// device memory. Throws InputError, naming the field and the index. Returns nothing if it is still
/// copying in the deadline's overtime.
template <class T>
std::optional<Samples> checked_samples(const NormFit<T>& fit, VectorView<T> coefficients,
                                       const Device& device, const Deadline& deadline);

template <class T>
std::optional<Samples> checked_samples(const LogisticFit<T>& fit, VectorView<T> coefficients,
                                       const Device& device, const Deadline& deadline);

}  // namespace stiction::fits
