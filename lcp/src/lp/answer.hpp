#pragma once

#include <span>

#include "lp/presolve.hpp"
#include "program/certificate.hpp"
#include "program/transfer.hpp"

namespace stiction::lp {

/// The best answer to a program so far. All that enters it has been rounded to the caller's
/// precision and then measured in float64 on the caller's data. It keeps its memory.
class Answer {
 public:
  /// The program may change between solves, and must outlive this.
  explicit Answer(const GivenProgram& program) : program_(&program) {}

  /// Takes x and y, as they stand, for the answer to beat. A start from zeros seldom stands, so its
  /// error counts as infinite until measure() is called.
  void begin(const Deadline& deadline);
  void measure();

  /// Takes the trial point if it is finite, and either no worse or `forced`.
  void offer_point(bool forced);

  /// Takes trial_y as a ray of infeasibility, or trial_x as one of descent, if it is one to within
  /// the tolerance, and says so.
  bool offer_ray(programs::Ray kind, double tolerance);

  /// The error is that of the point, or of the ray if there is one.
  [[nodiscard]] double error() const { return error_; }
  [[nodiscard]] double objective() const { return objective_; }

  /// The columns' multipliers that go with y. They take the place of trial_x.
  std::span<const double> reduced_costs(bool of_ray);

  programs::Rounding round = nullptr;
  Values x;
  Values y;
  Values trial_x;
  Values trial_y;

 private:
  [[nodiscard]] Optimality round_and_measure(std::span<double> point,
                                             std::span<double> duals) const;

  const GivenProgram* program_;
  programs::RayCheck rays_{*program_, programs::Ray::infeasibility};
  double error_ = 0;
  double objective_ = 0;
};

}  // namespace stiction::lp
