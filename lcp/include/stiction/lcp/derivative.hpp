#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <stop_token>

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/lcp/problem.hpp"

namespace stiction {

struct DerivativeSettings {
  /// Impulses with a larger solution_error are refused. Infinity takes any that are finite.
  double tolerance = 1e-4;
  /// Directions in which the active part of W is below this share of its size count as singular.
  /// 0 means 1e-5 for float and 1e-10 for double.
  double cutoff = 0;
  /// Makes a constructor throw Interrupted.
  std::stop_token stop{};
  /// Called just before each look at `stop`, as that of Settings is.
  std::function<void()> on_poll{};
};

/// A Derivative has no best iterate to return when it is stopped.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("the derivative was interrupted") {}
};

/// Where the gradient of a loss goes, for each array of a problem. Empty views are skipped.
template <class T>
struct Gradients {
  VectorView<T> q{};
  /// For a dense W, n × n entries in its layout, without padding. For a sparse one, an entry for
  /// each of its `values`. Entry (i, j) is q's gradient at i times the impulse at j.
  VectorView<T> matrix{};
  VectorView<T> mu{};     ///< Of a friction problem.
  VectorView<T> lower{};  ///< Of a BoxedLcp.
  VectorView<T> upper{};  ///< Of a BoxedLcp.
};

/// How far gradients can be trusted. They are the true ones if there are no kinks and the system
/// is not singular; docs/derivatives.md says what they are otherwise.
struct GradientResult {
  double error = 0;     ///< The solution_error of the impulses.
  int active_rows = 0;  ///< The size of the system that was factorised.
  /// Contacts or rows on the edge between two states, where the derivative is one-sided. They count
  /// as touching rather than separating, and as sticking rather than sliding.
  int kinks = 0;
  /// Whether other impulses nearby solve the problem too, as with redundant contacts.
  bool singular = false;
  /// The share of the given gradient that was left out, because it asks which of those impulses
  /// were taken. It is near 0 for a loss that is the same for all of them.
  double unresolved = 0;
};

/// The derivative of a problem's solution with respect to its data, by implicit differentiation.
///
/// A constructor checks the impulses, and factorises the rows that are active. It keeps copies, so
/// the arrays need not outlive it. All work is in float64 on the host. Arrays in device memory are
/// copied on the device's stream, and each call waits for its copies.
///
/// Bad input, impulses that do not solve the problem, or too little memory throw InputError, and
/// nothing is written. One object serves one thread at a time.
template <class T>
class Derivative {
 public:
  Derivative(const Lcp<T>& problem, VectorView<const T> impulses,
             const Device& device = Device::best(), const DerivativeSettings& settings = {});
  Derivative(const BoxedLcp<T>& problem, VectorView<const T> impulses,
             const Device& device = Device::best(), const DerivativeSettings& settings = {});
  Derivative(const FrictionProblem<T>& problem, VectorView<const T> impulses,
             const Device& device = Device::best(), const DerivativeSettings& settings = {});
  Derivative(const SparseFrictionProblem<T>& problem, VectorView<const T> impulses,
             const Device& device = Device::best(), const DerivativeSettings& settings = {});
  Derivative(Derivative&& other) noexcept;
  Derivative& operator=(Derivative&& other) noexcept;
  ~Derivative();

  /// The vector-Jacobian product: turns the gradient of a loss with respect to the impulses into
  /// those with respect to the problem. It overwrites `gradients`, and may be called many times.
  GradientResult backward(VectorView<const T> impulse_gradient, const Gradients<T>& gradients);

 private:
  class Workspace;
  std::unique_ptr<Workspace> workspace_;
};

extern template class Derivative<float>;
extern template class Derivative<double>;

}  // namespace stiction
