#pragma once

#include <span>

#include "lp/presolve.hpp"
#include "program/optimality.hpp"
#include "program/rays.hpp"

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

  /// Each takes trial_y or trial_x if it is a ray to within the tolerance, and says so.
  bool offer_infeasibility_ray(double tolerance);
  bool offer_unboundedness_ray(double tolerance);

  /// Of the point or the ray.
  [[nodiscard]] double error() const { return error_; }
  [[nodiscard]] double objective() const { return objective_; }

  /// The columns' multipliers that go with y. They take the place of trial_x.
  std::span<const double> reduced_costs(bool of_ray);

  /// programs::round_to, for the caller's precision.
  void (*round)(std::span<double>) = nullptr;
  Values x;
  Values y;
  Values trial_x;
  Values trial_y;

 private:
  [[nodiscard]] Optimality round_and_measure(std::span<double> point,
                                             std::span<double> duals) const;
  bool offer_ray(programs::RayCheck& check, Values& trial, Values& place, double tolerance);

  const GivenProgram* program_;
  programs::RayCheck rays_{*program_, programs::Ray::infeasibility};
  double error_ = 0;
  double objective_ = 0;
};

}  // namespace stiction::lp
