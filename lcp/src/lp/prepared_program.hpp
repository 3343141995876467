#pragma once

#include <array>
#include <cstddef>

#include "lp/answer.hpp"
#include "lp/presolve.hpp"
#include "lp/scaling.hpp"
#include "stiction/kernels/internal/pdhg_engine.hpp"

namespace stiction::lp {

/// Shows an engine the presolved program with its scales, and the answer so far as its start.
class PreparedProgram final : public kernels::PdhgProblem {
 public:
  PreparedProgram(const GivenProgram& program, const Presolve& presolve, const Scaling& scaling,
                  const Answer& answer, const Deadline& deadline)
      : program_(&program), presolve_(&presolve), answer_(&answer), deadline_(deadline) {
    row_scale = scaling.row_scale();
    column_scale = scaling.column_scale();
    units = scaling.units();
    scratch = program.scratch;
  }

  [[nodiscard]] bool list_entries(const Visit& visit) const override {
    const programs::GivenMatrix& matrix = program_->matrix;
    std::array<Entry, kBatchEntries> batch{};
    std::size_t count = 0;
    bool in_time = !deadline_.has_passed();
    for (int line = 0; line < matrix.lines() && in_time; ++line) {
      matrix.for_each_in(line, [&](int index, double value, int /*place*/) {
        batch[count++] = matrix.by_rows ? Entry{line, index, value} : Entry{index, line, value};
        if (count < batch.size()) return;
        visit(batch);
        count = 0;
        in_time = !deadline_.has_passed();
      });
    }
    visit(std::span(batch).first(count));
    return in_time;
  }

  [[nodiscard]] Line row(int i) const override {
    const Interval bounds = presolve_->row_bounds(i);
    return {bounds.lower, bounds.upper, answer_->y[i]};
  }

  [[nodiscard]] Line column(int j) const override {
    const Interval bounds = presolve_->bounds(j);
    return {bounds.lower, bounds.upper, answer_->x[j], program_->cost[j]};
  }

 private:
  /// They fit in the first cache, and outweigh a look at the clock.
  static constexpr std::size_t kBatchEntries = 1024;

  const GivenProgram* program_;
  const Presolve* presolve_;
  const Answer* answer_;
  Deadline deadline_;
};

}  // namespace stiction::lp
