#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "stiction/kernels/device.hpp"

namespace stiction {

enum class Status : std::uint8_t {
  solved,           ///< The float64 check found an error within the tolerance.
  infeasible,       ///< A checked certificate shows that there is no solution.
  unbounded,        ///< A checked certificate shows that the objective has no bound.
  unchecked,        ///< The tolerance was 0, and every requested sweep ran.
  iteration_limit,  ///< The sweeps ran out.
  time_limit,       ///< The time ran out.
  interrupted,      ///< The stop token asked for it.
  stalled,          ///< The error has stopped falling.
  diverged,         ///< The iterates grow without bound.
  invalid_input,    ///< Data on the device or in a batch is bad. The impulses are untouched.
};

/// The schedule of a Gauss-Seidel sweep; docs/ladder.md describes each.
enum class Variant : std::uint8_t {
  automatic,
  reference,
  simd,
  per_row,
  single_block,
  block_dependent,
  independent,
  full_kernel,
  per_colour,  ///< For sparse problems and problems of bodies only.
};

/// How a problem is solved; docs/solvers.md says which suits what.
enum class Method : std::uint8_t {
  automatic,  ///< Gauss-Seidel, and the others where that is too slow.
  pgs,        ///< Projected Gauss-Seidel.
  admm,
  newton,
  lemke,           ///< For an Lcp only.
  gradient,        ///< Accelerated projected gradients.
  interior_point,  ///< For contacts, and for linear and quadratic programs.
  pdhg,            ///< For linear programs.
  hungarian,       ///< For assignments.
};

/// `scaled` turns impulses into velocities with W's diagonal, so that the error does not depend on
/// units. `plain` does not, and is the measure that FCLIB publishes.
enum class ErrorMeasure : std::uint8_t { scaled, plain };

/// What a solve did. Plain data, so that a kernel can write it.
struct Result {
  Status status = Status::invalid_input;
  Backend backend = Backend::cpu;        ///< Where it ran.
  Variant variant = Variant::automatic;  ///< The schedule that ran.
  Method method = Method::pgs;           ///< The one that found the returned impulses.
  bool through_host = false;             ///< Arrays in device memory were copied to the host.
  std::int64_t iterations = 0;
  double error = 0;         ///< Of the returned impulses, evaluated in float64.
  double seconds = 0;       ///< Set-up and solve. 0 from `enqueue`.
  double columns_read = 0;  ///< Of a dense matrix, in the mean sweep.
  double objective = 0;     ///< Of a program, a fit or an assignment.
};

/// The names that the command line uses, such as "iteration_limit" and "full-kernel".
std::string_view to_string(Status status);
std::string_view to_string(Variant variant);
std::string_view to_string(Method method);
std::optional<Variant> variant_named(std::string_view name);
std::optional<Method> method_named(std::string_view name);

}  // namespace stiction
