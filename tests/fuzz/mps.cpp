#include <algorithm>
#include <cmath>
#include <limits>

#include "fuzz/harness.hpp"
#include "fuzz/targets.hpp"
#include "stiction/lcp/program_file.hpp"

namespace stiction::fuzz {
namespace {

template <class T>
void check_compressed(const SparseMatrixView<T>& matrix) {
  const auto starts = span_of(matrix.starts);
  const auto rows = span_of(matrix.indices);
  require(starts.size() == matrix.columns + 1 && starts.front() == 0 &&
              std::is_sorted(starts.begin(), starts.end()) && starts.back() == std::ssize(rows) &&
              rows.size() == matrix.values.size(),
          "the columns share out the entries");
  for (const std::size_t row : rows) require(row < matrix.rows, "each entry lies in a row");
  require_finite(span_of(matrix.values));
}

template <class T>
void check_bounds(VectorView<const T> lower, VectorView<const T> upper, std::size_t count) {
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  require(lower.size() == count && upper.size() == count, "each row and column has its bounds");
  for (const T bound : span_of(lower)) require(bound < kInfinity, "a lower bound can be met");
  for (const T bound : span_of(upper)) require(bound > -kInfinity, "an upper bound can be met");
}

template <class T>
void check_program(const io::ProgramFile& file) {
  const auto program = unless_refused([&] { return file.program<T>(); });
  if (!program) return;
  const LinearProgram<T>& linear = program->linear();
  require(linear.cost.size() == file.columns(), "each column has a cost");
  require(std::isfinite(linear.offset), "the offset is finite");
  require_finite(span_of(linear.cost));
  check_compressed(linear.matrix);
  check_compressed(program->quadratic().hessian);
  check_bounds(linear.row_lower, linear.row_upper, file.rows());
  check_bounds(linear.lower, linear.upper, file.columns());
}

}  // namespace

bool mps(std::string_view input) {
  const auto file = unless_refused([&] {
    return io::read_program(scratch_file("program.mps", input),
                            {.max_unpacked_bytes = kMaxUnpackedBytes, .relax_integers = true});
  });
  if (!file) return false;
  require_printable(file->notices());
  check_program<double>(*file);
  check_program<float>(*file);
  return true;
}

}  // namespace stiction::fuzz
