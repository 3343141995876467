#pragma once

#include <functional>
#include <memory>
#include <span>

#include "stiction/kernels/internal/course.hpp"

namespace stiction::kernels {

/// A friction problem in host memory, with finite values, whose W is known only by its products.
struct ImplicitProblem {
  std::function<void(std::span<const double> x, std::span<double> product)> multiply;
  std::span<const double> q;
  std::span<const double> mu;
  /// A diagonal P with xᵀW x ≤ xᵀP x, or nearly so.
  std::span<const double> bound;
};

/// Starts a solve on the CPU, whose sweeps are accelerated projected gradient steps. `impulses` is
/// the warm start, and gets each iterate that a check keeps.
std::unique_ptr<Sweeper> start_implicit(ImplicitProblem problem, std::span<double> impulses,
                                        const Goal& goal);

}  // namespace stiction::kernels
