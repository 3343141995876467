#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "monitor.hpp"
#include "qp/kkt_system.hpp"
#include "qp/scaled_program.hpp"

namespace stiction::programs {

/// Mehrotra's predictor-corrector method on one program. It only steps; its caller decides.
class InteriorPoint {
 public:
  /// `given` and `monitor` must outlive it.
  InteriorPoint(const Program& given, Units units, Monitor& monitor, int threads);

  /// The first call finds a starting point, and each later one takes a step. Returns false at a
  /// limit, and when the method has broken down or stopped gaining.
  [[nodiscard]] bool advance();

  /// Guesses which bounds are active, and steps to where just those hold. The result may be worse,
  /// and no step can follow it. Returns false if it was not taken.
  [[nodiscard]] bool polish();

  /// The iterate and its last step, in the given units.
  [[nodiscard]] Values x() const { return program_.given_x(point_.x); }
  [[nodiscard]] Values y() const { return program_.given_duals(point_.y); }
  [[nodiscard]] Values x_step() const { return program_.given_direction(step_.x); }
  [[nodiscard]] Values y_step() const { return program_.given_duals(step_.y); }

  /// Relative errors, taken row by row and in the scaled units.
  struct Errors {
    double primal = kInfinity;
    double dual = kInfinity;
    double objective = kInfinity;  ///< The gap, with what the residuals may add to it.

    [[nodiscard]] double largest() const { return std::max({primal, dual, objective}); }
  };
  [[nodiscard]] const Errors& errors() const { return errors_; }

 private:
  /// One finite bound of an inequality: sign · (its line's value − bound) ≥ 0. The lines are the
  /// columns, and then the rows.
  struct Side {
    int line;
    double sign;
    double bound;
  };

  /// An iterate, or a step of one.
  struct Point {
    Values x{};
    Values y{};
    Values slacks{};       ///< Of each side.
    Values multipliers{};  ///< Of each side.
  };

  struct Lengths {
    double primal;
    double dual;
  };

  [[nodiscard]] bool is_equality(int line) const;
  [[nodiscard]] bool factor();
  [[nodiscard]] bool take_full_step();
  [[nodiscard]] bool start();
  void move_inside();
  [[nodiscard]] bool step();
  /// Returns nothing at a limit.
  [[nodiscard]] std::optional<Point> newton_step(const Values& product_changes);
  void restore_stationarity(Point& step) const;
  [[nodiscard]] Lengths longest(const Point& step) const;
  [[nodiscard]] Values changes_to_zero() const;
  [[nodiscard]] Values products_after(const Point& step, Lengths lengths) const;
  void recentre(Values changes, double target, Lengths& lengths);
  void move(Lengths lengths);
  void sum_multipliers();
  void find_residuals();
  [[nodiscard]] bool assess();
  void find_errors();
  void note_progress();

  ScaledProgram program_;
  KktSystem system_;
  Monitor* monitor_;
  std::vector<Side> sides_;
  Point point_;
  Point step_;
  bool started_ = false;

  Values theta_;           ///< Θ of each line.
  Values line_residuals_;  ///< Of each column's stationarity, and of each equality.
  Values side_residuals_;
  Values curvature_;  ///< P x
  Errors errors_;
  double objective_size_ = 1;
  std::array<double, 3> last_gains_{kInfinity, kInfinity,
                                    kInfinity};  ///< The errors at their last real gains.
  int idle_steps_ = 0;
};

}  // namespace stiction::programs
