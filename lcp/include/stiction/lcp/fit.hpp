#pragma once

#include <string_view>

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/result.hpp"
#include "stiction/kernels/view.hpp"
#include "stiction/lcp/settings.hpp"

namespace stiction {

/// With the residuals r = A x − b, minimise ridge ‖x‖² plus
///
///     Σ w |r|ᵖ  for 1 ≤ p ≤ 2,     (Σ w |r|ᵖ)^(2/p)  for p > 2,     (max w |r|)²  for p = ∞.
///
/// The root keeps a large p from overflowing. Without a ridge it changes no coefficient.
template <class T>
struct NormFit {
  MatrixView<T> matrix{};         ///< A, with a row for each sample.
  VectorView<const T> targets{};  ///< b
  VectorView<const T> weights{};  ///< Optional. None is negative, and 0 leaves a sample out.
  double p = 2;
  double ridge = 0;
  bool intercept =
      false;  ///< Adds a last coefficient, for a column of ones, which the ridge spares.
};

/// Minimise ridge ‖x‖² + Σ w log(1 + exp(∓aᵀx)), with − for the samples whose label is 1. The
/// probability of that label is then 1 / (1 + exp(−aᵀx)).
template <class T>
struct LogisticFit {
  MatrixView<T> matrix{};         ///< The features a, with a row for each sample.
  VectorView<const T> labels{};   ///< 1 for one class, and 0 or −1 for the other.
  VectorView<const T> weights{};  ///< As in NormFit.
  double ridge = 0;
  bool intercept = true;  ///< As in NormFit.
};

struct FitResult : Result {
  /// With the status `diverged`, why there is no optimum and what to do. The text lives for ever.
  std::string_view advice{};
};

/// Fits linear models to dense data, given in float or double, by Newton's method in float64. On a
/// GPU, that forms and factors each Newton system; all else goes through the host.
template <class T>
class FitSolver {
 public:
  /// Of the settings, it reads the tolerance, the limits, the stop token and the callback. The
  /// method must be `automatic` or `newton`.
  explicit FitSolver(const Device& device = Device::best(), Settings settings = {});

  /// Changes take effect with the next solve.
  [[nodiscard]] Settings& settings() { return settings_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }

  /// `coefficients` gets one for each column, and then the intercept if there is one. It is not
  /// read. Short of the tolerance it gets the best iterate, which is finite. Separable classes
  /// without a ridge have no optimum, and end as `diverged`.
  ///
  /// Bad input, such as p < 1, throws InputError and leaves `coefficients` untouched.
  FitResult solve(const NormFit<T>& fit, VectorView<T> coefficients);
  FitResult solve(const LogisticFit<T>& fit, VectorView<T> coefficients);

 private:
  Device device_;
  Settings settings_;
};

extern template class FitSolver<float>;
extern template class FitSolver<double>;

}  // namespace stiction
