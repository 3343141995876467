#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "stiction/kernels/device.hpp"
#include "stiction/kernels/internal/course.hpp"
#include "stiction/kernels/internal/host_device.hpp"

namespace stiction::kernels {

struct RowBounds {
  double lower = 0;
  double upper = 0;
  int scaled_by = -1;  ///< The row whose |impulse| multiplies the finite bounds, or -1.

  [[nodiscard]] STICTION_HD std::array<double, 2> at(const double* x) const {
    if (scaled_by < 0) return {lower, upper};
    const double factor = std::abs(x[scaled_by]);
    return {std::isfinite(lower) ? lower * factor : lower,
            std::isfinite(upper) ? upper * factor : upper};
  }
};

/// The nearest point of the Coulomb cone ‖x_t‖ ≤ μ x_n.
STICTION_HD std::array<double, 3> project_on_cone(const std::array<double, 3>& x, double mu) {
  const double tangent = std::sqrt(x[1] * x[1] + x[2] * x[2]);
  if (mu * tangent <= -x[0]) return {};
  if (tangent <= mu * x[0]) return x;
  const double normal = (x[0] + mu * tangent) / (1 + mu * mu);
  const double shrink = mu * normal / tangent;
  return {normal, shrink * x[1], shrink * x[2]};
}

/// A sparse matrix whose rows come in threes that share their columns, as those of a contact do.
struct TripleRows {
  std::vector<int> starts{0};
  std::vector<int> columns{};
  std::array<std::vector<double>, 3> values{};  ///< Of each of the three rows.

  [[nodiscard]] int triples() const { return static_cast<int>(starts.size()) - 1; }
};

/// Any contact problem in host memory and float64, with valid values. Its rows are those of the
/// contacts, and then bounded rows, padded to a multiple of three.
///
///   W = outer · inner + compliance
struct GradientProblem {
  TripleRows outer{};
  /// With no rows, it stands for the identity.
  TripleRows inner{};
  /// On the CPU, this may take the place of both.
  std::function<void(std::span<const double> x, std::span<double> product)> multiply{};

  struct Row {
    double q = 0;
    double compliance = 0;
    /// Of W, or more. It scales the error.
    double diagonal = 0;
    /// Of a positive diagonal P with xᵀW x ≤ xᵀP x, or nearly so. A contact's rows share one.
    double bound = 1;
    /// The part of its constraint's residual that the caller's precision accounts for.
    double rounding = 0;
  };
  std::vector<Row> rows{};
  std::vector<double> mu{};
  std::vector<RowBounds> bounds{};
};

/// Accelerated projected gradient steps on one back end, each of which counts as a sweep.
class GradientSweeper : public Sweeper {
 public:
  /// The impulses are in host memory, and without the padding.
  virtual void start(std::span<const double> warm_start, const Goal& goal) = 0;

  /// Waits, and writes the best iterate.
  virtual void finish(std::span<double> impulses) = 0;
};

std::unique_ptr<GradientSweeper> make_gradient_sweeper(const Device& device,
                                                       GradientProblem problem);

}  // namespace stiction::kernels
