#include "program/given_program.hpp"

#include "available_memory.hpp"
#include "stiction/kernels/internal/pdhg_engine.hpp"

namespace stiction::programs {
namespace {

// The copy, and the transpose that puts it in order.
constexpr double kBytesPerCopiedEntry = 24;
constexpr double kBytesPerCopiedLine = 32;

void copy_bounds(const Bounds& bounds, int count, Values& lower, Values& upper) {
  lower.resize(count);
  upper.resize(count);
  for (int k = 0; k < count; ++k) {
    lower[k] = bounds[k].lower;
    upper[k] = bounds[k].upper;
  }
}

}  // namespace

void GivenProgram::negated_transposed_product(std::span<const double> y,
                                              std::span<double> r) const {
  std::ranges::fill(r, 0);
  matrix.for_each_entry([&](Entry entry) { r[entry.column] -= entry.value * y[entry.row]; });
}

Scratch ScratchMemory::fit(std::size_t lines) {
  bytes_.reset(kernels::PdhgProblem::scratch_bytes(lines));
  return {bytes_.data(), bytes_.size()};
}

GivenMatrix view_of(const Matrix& matrix) {
  return {.rows = matrix.rows(),
          .columns = matrix.columns,
          .entries = matrix.entries(),
          .starts = matrix.starts.data(),
          .indices = matrix.indices.data(),
          .values = Numbers(matrix.values.data())};
}

GivenProgram view_of(const Program& program, ScratchMemory& memory) {
  const auto bounds = [](const Values& lower, const Values& upper) {
    return Bounds{Numbers(lower.data()), Numbers(upper.data())};
  };
  return {.hessian = view_of(program.hessian),
          .matrix = view_of(program.matrix),
          .cost = Numbers(program.cost.data()),
          .row_bounds = bounds(program.row_lower, program.row_upper),
          .bounds = bounds(program.lower, program.upper),
          .offset = program.offset,
          .scratch = memory.fit(program.lower.size() + program.rows())};
}

// A transpose comes out with its rows in order.
Matrix copy_of(const GivenMatrix& matrix, kernels::cpu::Poller& poller) {
  require_memory(kBytesPerCopiedEntry * matrix.entries +
                     kBytesPerCopiedLine * (static_cast<double>(matrix.rows) + matrix.columns),
                 "the program");
  Matrix lines{.columns = matrix.line_length()};
  lines.reserve(matrix.entries);
  for (int line = 0; line < matrix.lines(); ++line) {
    if (poller.stops_after(matrix.length_of(line))) return {};
    matrix.for_each_in(line, [&](int index, double value, int) { lines.append(index, value); });
    lines.end_row();
  }
  if (matrix.by_rows && matrix.is_in_order()) return lines;
  lines = lines.transposed(poller);
  if (matrix.by_rows) lines = lines.transposed(poller);
  return lines;
}

Program copy_of(const GivenProgram& program, kernels::cpu::Poller& poller) {
  Program copy{.hessian = copy_of(program.hessian, poller),
               .matrix = copy_of(program.matrix, poller),
               .offset = program.offset};
  if (poller.has_stopped()) return copy;
  copy.cost.resize(program.columns());
  for (int j = 0; j < program.columns(); ++j) copy.cost[j] = program.cost[j];
  copy_bounds(program.row_bounds, program.rows(), copy.row_lower, copy.row_upper);
  copy_bounds(program.bounds, program.columns(), copy.lower, copy.upper);
  return copy;
}

}  // namespace stiction::programs
