#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "deadline.hpp"
#include "program/given_program.hpp"

namespace stiction::lp {

using programs::Entry;
using programs::GivenProgram;
using programs::Interval;
using programs::Side;
using programs::Values;

/// Takes empty, free and singleton rows and empty and fixed columns out of a program. The program
/// stays where it is: this marks what remains, and notes how its bounds differ. It keeps its
/// memory.
class Presolve {
 public:
  /// The program must have no crossed bounds, and must outlive the calls below. Those mean nothing
  /// if the deadline has passed.
  void reduce(const GivenProgram& program, const Deadline& deadline);

  /// 1 for each line that remains, and 0 for the others.
  [[nodiscard]] std::span<const std::uint8_t> kept_rows() const { return kept_rows_; }
  [[nodiscard]] std::span<const std::uint8_t> kept_columns() const { return kept_columns_; }

  [[nodiscard]] Interval row_bounds(int i) const {
    const Interval given = program_->row_bounds[i];
    return {given.lower - fixed_activity_[i], given.upper - fixed_activity_[i]};
  }

  /// Those of a column that was taken out are equal.
  [[nodiscard]] Interval bounds(int j) const {
    return narrowed_at_[j] < 0 ? program_->bounds[j] : narrowed_[narrowed_at_[j]];
  }

  /// What the fixed columns add to the objective.
  [[nodiscard]] double fixed_objective() const { return fixed_objective_; }

  /// These complete an answer to what remains, which has 0 for the lines that were taken out.
  void restore_x(std::span<double> x) const;
  void restore_duals(std::span<double> y) const { pass_to_rows(y, program_->cost); }
  void restore_ray(std::span<double> y) const { pass_to_rows(y, programs::Numbers()); }

  /// Each writes a ray and returns true if presolve itself met a contradiction, or a column along
  /// which the cost falls for ever. It has gone on as if that were rounding, which it may be.
  [[nodiscard]] bool infeasibility_ray(std::span<double> y) const;
  [[nodiscard]] bool unboundedness_ray(std::span<double> x) const;

 private:
  /// What a row holds.
  struct RowContents {
    double fixed = 0;
    /// In the columns that remain: how many, and the last of them.
    int entries = 0;
    int column = 0;
    double coefficient = 0;
  };

  /// A row with one entry, which became bounds on that entry's column.
  struct Singleton {
    int row = 0;
    int column = 0;
    double coefficient = 0;
    int round = 0;
    bool set_lower = false;
    bool set_upper = false;
  };

  /// The line that comes closest to being a ray.
  struct RayCandidate {
    int line = -1;
    double direction = 0;
    double severity = 0;
  };

  int take_out_fixed_columns();
  int inspect_rows(int round, kernels::cpu::Poller& poller);
  bool take_out_row(int i, const RowContents& contents, int round);
  void check_row_feasibility(int i, double least, double most);
  void fix_empty_columns();
  void narrow(int j, Interval to);
  void pass_to_rows(std::span<double> y, programs::Numbers cost) const;

  const GivenProgram* program_ = nullptr;
  std::vector<std::uint8_t> kept_rows_;
  std::vector<std::uint8_t> kept_columns_;
  std::vector<std::uint8_t> occupied_;
  Values fixed_activity_;         ///< What the fixed columns add to each row.
  std::vector<int> narrowed_at_;  ///< Negative for a column whose bounds are as given.
  std::vector<Interval> narrowed_;
  std::vector<Singleton> singletons_;
  double fixed_objective_ = 0;
  RayCandidate contradiction_;
  RayCandidate descent_;
};

}  // namespace stiction::lp
