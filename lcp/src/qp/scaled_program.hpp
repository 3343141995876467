#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "deadline.hpp"
#include "program/program.hpp"

namespace stiction::programs {

/// From which units equilibration starts.
enum class Units : std::uint8_t {
  /// They undo whatever units a program came in, and make its median bound and cost 1.
  natural,
  /// They make the least bound and cost 1, which many huge ones would otherwise drown.
  least,
  given,
};

/// A program in units that make its entries, bounds and costs of order 1, without its fixed columns
/// and the rows that hold whatever x is. Every unit is a power of two, so scaling rounds nothing.
class ScaledProgram : public Program {
 public:
  /// `given` must outlive it. Past the deadline, the scaling is left unfinished.
  ScaledProgram(const Program& given, Units start, const Deadline& deadline);

  /// These return to the given program's units and places. x is moved into its bounds.
  [[nodiscard]] Values given_x(std::span<const double> x) const;
  [[nodiscard]] Values given_direction(std::span<const double> direction) const;
  [[nodiscard]] Values given_duals(std::span<const double> y) const;

  /// What an objective of 1 in the given units is in these.
  [[nodiscard]] double given_unit_of_objective() const { return 1 / objective_unit_; }

 private:
  void copy_what_varies(const Deadline& deadline);
  void rescale(Values column_factors, Values row_factors);
  void rescale_objective(Units start);
  void equilibrate();

  const Program* given_;
  std::vector<int> given_columns_;
  std::vector<int> given_rows_;
  Values column_units_;
  Values row_units_;
  double objective_unit_ = 1;
};

}  // namespace stiction::programs
