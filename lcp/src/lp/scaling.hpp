#pragma once

#include <span>
#include <vector>

#include "lp/presolve.hpp"
#include "stiction/kernels/internal/pdhg.hpp"

namespace stiction::lp {

/// Finds the scales under which PDHG converges soonest, and its step. It keeps its memory.
class Scaling {
 public:
  /// Both must outlive the calls below.
  void fit(const Program& program, const Presolve& presolve);

  /// The presolved and scaled program, with a warm start.
  [[nodiscard]] kernels::PdhgProblem problem(std::span<const double> x,
                                             std::span<const double> y) const;
  [[nodiscard]] const kernels::PdhgUnits& units() const { return units_; }
  [[nodiscard]] double step() const { return step_; }

 private:
  template <class Visit>
  void for_each_size(int row, Visit visit) const;

  void mark_noise();
  void even_out_entries();
  bool centre_ranges();
  template <class Combine>
  bool equilibrate(Combine combine);
  void find_units();
  double estimate_norm();

  const Program* program_ = nullptr;
  const Presolve* presolve_ = nullptr;
  Values row_scale_;
  Values column_scale_;
  // Each has an element for each column.
  std::vector<bool> is_noise_;  ///< Of each entry.
  Values gathered_;
  Values spare_;
  kernels::PdhgUnits units_;
  double step_ = kernels::kSafeStep;
};

}  // namespace stiction::lp
