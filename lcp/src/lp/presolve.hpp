#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "program/program.hpp"

namespace stiction::lp {

using programs::Program;
using programs::Values;

/// Takes empty, free and singleton rows and empty and fixed columns out of a program. The matrix
/// stays where it is: what remains is marked, and has bounds of its own. It keeps its memory.
class Presolve {
 public:
  struct Lines {
    std::vector<std::uint8_t> kept;
    /// A column that was taken out is fixed at its lower bound.
    Values lower;
    Values upper;
  };

  /// The program must have no crossed bounds, and must outlive the calls below.
  void reduce(const Program& program);

  [[nodiscard]] const Lines& rows() const { return rows_; }
  [[nodiscard]] const Lines& columns() const { return columns_; }
  /// The program's own, with the cost of the fixed columns.
  [[nodiscard]] double offset() const { return offset_; }

  /// These complete an answer to what remains, which has 0 for the lines that were taken out.
  /// `spare` has an element for each column.
  void restore_x(std::span<double> x) const;
  void restore_duals(std::span<double> y, std::span<double> spare) const;
  void restore_ray(std::span<double> y, std::span<double> spare) const;

  /// Each writes a ray and returns true if presolve itself met a contradiction, or a column along
  /// which the cost falls for ever. It has gone on as if that were rounding, which it may be.
  [[nodiscard]] bool infeasibility_ray(std::span<double> y, std::span<double> spare) const;
  [[nodiscard]] bool unboundedness_ray(std::span<double> x) const;

 private:
  /// A row with one entry, which became bounds on that entry's column.
  struct Singleton {
    int row = 0;
    int column = 0;
    double coefficient = 0;
    bool set_lower = false;
    bool set_upper = false;
  };

  /// The line that comes closest to being a ray.
  struct Suspect {
    int line = -1;
    double direction = 0;
    double severity = 0;
  };

  int take_out_fixed_columns();
  int survey_rows(bool may_take_out);
  bool take_out_row(int i, int entries, int last_entry);
  void suspect_row(int i, double least, double most);
  void fix_empty_columns();
  void pass_to_rows(std::span<double> y, std::span<double> reduced_costs, bool with_cost) const;

  const Program* program_ = nullptr;
  Lines rows_;
  Lines columns_;
  double offset_ = 0;
  std::vector<std::uint8_t> occupied_;
  std::vector<Singleton> singletons_;
  Suspect contradiction_;
  Suspect descent_;
};

}  // namespace stiction::lp
