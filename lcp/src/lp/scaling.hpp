#pragma once

#include <span>
#include <vector>

#include "lp/presolve.hpp"
#include "stiction/kernels/internal/pdhg.hpp"

namespace stiction::lp {

/// Finds the scales under which PDHG converges soonest, and its step. It keeps its memory.
class Scaling {
 public:
  /// The figures below mean nothing if the deadline has passed.
  void fit(const GivenProgram& program, const Presolve& presolve, const Deadline& deadline);

  /// 0 for the lines that presolve took out.
  [[nodiscard]] std::span<const double> row_scale() const { return row_scale_; }
  [[nodiscard]] std::span<const double> column_scale() const { return column_scale_; }
  [[nodiscard]] const kernels::PdhgUnits& units() const { return units_; }
  [[nodiscard]] double step() const { return step_; }

 private:
  void even_out_entries(const Deadline& deadline);
  void mark_noise(const Deadline& deadline);
  template <class Visit>
  void for_each_size(int line, Visit visit);
  template <class Counts>
  void centre_ranges(Counts counts, const Deadline& deadline);
  template <class Combine>
  bool equilibrate(Combine combine, const Deadline& deadline);
  void find_units(const Presolve& presolve);
  double estimate_norm(const Deadline& deadline);

  /// These scale the lines that the matrix is stored by, and those across them.
  Values& line_scale() { return program_->matrix.by_rows ? row_scale_ : column_scale_; }
  Values& cross_scale() { return program_->matrix.by_rows ? column_scale_ : row_scale_; }

  const GivenProgram* program_ = nullptr;
  Values row_scale_;
  Values column_scale_;
  std::vector<bool> is_noise_;  ///< By place. It is empty if no entry is.
  kernels::PdhgUnits units_;
  double step_ = kernels::kSafeStep;
};

}  // namespace stiction::lp
