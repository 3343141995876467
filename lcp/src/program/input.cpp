#include "program/input.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "available_memory.hpp"
#include "messages.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction::programs {
namespace {

// The copy, and the two transposes that put it in order.
constexpr double kBytesPerCopiedEntry = 36;
constexpr double kBytesPerCopiedLine = 48;
// A P that was computed as a product is symmetric only to so many roundings of its diagonal.
constexpr double kRoundingsOfAsymmetry = 1024;
// Device memory changes its precision in pieces on the stack, so that a repeat allocates nothing.
constexpr std::size_t kStagedElements = 16384;

/// What errors call a matrix and its arrays.
struct MatrixNames {
  const char* matrix;
  const char* starts;
  const char* indices;
  const char* values;
};
constexpr MatrixNames kMatrixNames{"matrix", "matrix.starts", "matrix.indices", "matrix.values"};
constexpr MatrixNames kHessianNames{"hessian", "hessian.starts", "hessian.indices",
                                    "hessian.values"};

template <class T>
void copy_elements(const Device& device, VectorView<const T> from, VectorView<T> to) {
  detail::copy(device, detail::as_bytes(from), detail::as_bytes(to));
}

template <class From, class To>
void copy_to_host(const char* name, VectorView<const From> view, const Device& device,
                  std::vector<To>& copy) {
  require_reachable(name, view, device);
  if (view.memory() == Memory::host) return copy.assign(view.data(), view.data() + view.size());
  copy.resize(view.size());
  std::array<From, kStagedElements> staged{};
  for (std::size_t first = 0; first < view.size(); first += staged.size()) {
    const std::size_t count = std::min(staged.size(), view.size() - first);
    copy_elements<From>(device, {view.data() + first, count, Memory::device},
                        {staged.data(), count});
    std::copy_n(staged.data(), count, copy.data() + first);
  }
}

template <class T>
T nearest_finite(double value) {
  constexpr double kLargest = std::numeric_limits<T>::max();
  return static_cast<T>(std::clamp(value, -kLargest, kLargest));
}

void require_finite(const char* name, const Values& values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isfinite(values[i])) continue;
    throw InputError(sentence(name, '[', i, "] is ", values[i], ", but must be finite"));
  }
}

/// `none` is the infinity that stands for no bound.
template <class T>
void load_bounds(const char* name, VectorView<const T> view, std::size_t count, const char* things,
                 double none, const Device& device, Values& bounds) {
  if (!view.empty()) require_size(name, view, count, things);
  fetch(name, view, device, bounds);
  bounds.resize(count, none);
  for (std::size_t i = 0; i < count; ++i) {
    if (std::isnan(bounds[i]) || bounds[i] == -none) {
      throw InputError(
          sentence(name, '[', i, "] is ", bounds[i], ", but must be finite or ", none));
    }
    if ((none > 0 ? bounds[i] : -bounds[i]) >= kInfiniteBound) bounds[i] = none;
  }
}

void require_pattern(const MatrixNames& names, const Matrix& matrix) {
  const auto entries = static_cast<int>(matrix.indices.size());
  for (int i = 0; i <= matrix.rows(); ++i) {
    const int least = i == matrix.rows() ? entries : i == 0 ? 0 : matrix.starts[i - 1];
    const int start = matrix.starts[i];
    if (start >= least && start <= (i == 0 ? 0 : entries)) continue;
    throw InputError(sentence(names.starts, '[', i, "] is ", start,
                              ", but the starts must begin at 0, never fall, and end at the ",
                              entries, " entries of indices"));
  }
  for (int k = 0; k < entries; ++k) {
    if (matrix.indices[k] >= 0 && matrix.indices[k] < matrix.columns) continue;
    throw InputError(sentence(names.indices, '[', k, "] is ", matrix.indices[k],
                              ", but must be at least 0 and below ", matrix.columns));
  }
}

bool rows_ascend(const Matrix& matrix) {
  const auto first = matrix.indices.begin();
  for (int i = 0; i < matrix.rows(); ++i) {
    if (!std::is_sorted(first + matrix.starts[i], first + matrix.starts[i + 1])) return false;
  }
  return true;
}

/// Adds up neighbours in the same place, and drops zeros.
void merge_entries(const char* name, Matrix& matrix) {
  int kept = 0;
  int k = 0;
  for (int i = 0; i < matrix.rows(); ++i) {
    const int end = matrix.starts[i + 1];
    while (k < end) {
      const int j = matrix.indices[k];
      double sum = 0;
      for (; k < end && matrix.indices[k] == j; ++k) sum += matrix.values[k];
      if (std::isinf(sum)) {
        throw InputError(sentence("the entries of ", name, " at (", i, ", ", j, ") overflow"));
      }
      matrix.indices[kept] = j;
      matrix.values[kept] = sum;
      if (sum != 0) ++kept;
    }
    matrix.starts[i + 1] = kept;
  }
  matrix.indices.resize(kept);
  matrix.values.resize(kept);
}

template <class T>
void load_matrix(const MatrixNames& names, const SparseMatrixView<T>& view, const Device& device,
                 Matrix& matrix, Matrix& spare) {
  const bool by_rows = view.layout == Layout::row_major;
  const std::size_t lines = by_rows ? view.rows : view.columns;
  require_size(names.values, view.values, view.indices.size(), "indices");
  if (!view.starts.empty() || !view.indices.empty()) {
    require_size(names.starts, view.starts, lines + 1,
                 by_rows ? "starts: one for each row, and the end of the last"
                         : "starts: one for each column, and the end of the last");
  }
  Matrix& given = by_rows ? matrix : spare;
  given.columns = static_cast<int>(by_rows ? view.columns : view.rows);
  copy_to_host(names.starts, view.starts, device, given.starts);
  given.starts.resize(lines + 1);
  copy_to_host(names.indices, view.indices, device, given.indices);
  copy_to_host(names.values, view.values, device, given.values);
  require_pattern(names, given);
  require_finite(names.values, given.values);
  if (!by_rows) {
    matrix.assign_transpose(spare);
  } else if (!rows_ascend(matrix)) {
    spare.assign_transpose(matrix);
    matrix.assign_transpose(spare);
  }
  merge_entries(names.matrix, matrix);
}

double entry_at(const Matrix& matrix, int i, int j) {
  const auto first = matrix.indices.begin();
  const auto end = first + matrix.starts[i + 1];
  const auto found = std::lower_bound(first + matrix.starts[i], end, j);
  return found != end && *found == j ? matrix.values[found - first] : 0;
}

/// (P + Pᵀ) / 2, for a P that differs from it by rounding alone.
Matrix symmetric_part(const Matrix& hessian, double rounding) {
  Matrix mirror;
  mirror.assign_transpose(hessian);
  Values root(hessian.rows());
  for (int i = 0; i < hessian.rows(); ++i) root[i] = std::sqrt(std::abs(entry_at(hessian, i, i)));
  Matrix mean{.columns = hessian.columns};
  for (int i = 0; i < hessian.rows(); ++i) {
    int k = hessian.starts[i];
    int l = mirror.starts[i];
    while (k < hessian.starts[i + 1] || l < mirror.starts[i + 1]) {
      const int own = k < hessian.starts[i + 1] ? hessian.indices[k] : hessian.columns;
      const int other = l < mirror.starts[i + 1] ? mirror.indices[l] : hessian.columns;
      const int j = std::min(own, other);
      const double here = own == j ? hessian.values[k++] : 0;
      const double there = other == j ? mirror.values[l++] : 0;
      if (std::abs(here - there) > kRoundingsOfAsymmetry * rounding * root[i] * root[j]) {
        throw InputError(sentence("hessian has ", here, " at (", i, ", ", j, ") and ", there,
                                  " at (", j, ", ", i,
                                  "), but must be symmetric, with both triangles stored"));
      }
      mean.append(j, here / 2 + there / 2);
    }
    mean.end_row();
  }
  return mean;
}

/// Gives a matrix that was left out its shape, and refuses any other that does not fit the cost.
template <class T>
SparseMatrixView<T> shaped(const char* name, SparseMatrixView<T> view, bool square,
                           std::size_t columns) {
  if (view.rows == 0 && view.columns == 0 && view.indices.empty() && view.values.empty()) {
    return {.rows = square ? columns : 0, .columns = columns};
  }
  if (view.rows > kMaxProgramElements) {
    throw InputError(
        sentence(name, " has ", view.rows, " rows, past the limit of ", kMaxProgramElements));
  }
  require_at_most(name, view.indices.size(), kMaxProgramElements);
  if (view.columns != columns || (square && view.rows != columns)) {
    throw InputError(sentence(name, " is ", view.rows, " by ", view.columns, ", but cost has ",
                              columns, " entries"));
  }
  return view;
}

}  // namespace

template <class T>
void load_program(const QuadraticProgram<T>& given, const Device& device, Program& program,
                  Matrix& spare) {
  const LinearProgram<T>& linear = given.linear;
  const std::size_t n = linear.cost.size();
  require_at_most("cost", n, kMaxProgramElements);
  const SparseMatrixView<T> matrix = shaped("matrix", linear.matrix, false, n);
  const SparseMatrixView<T> hessian = shaped("hessian", given.hessian, true, n);
  const std::size_t m = matrix.rows;
  const std::size_t entries = matrix.indices.size() + hessian.indices.size();
  if (entries > program.matrix.values.capacity() || m > program.row_lower.capacity() ||
      n > program.cost.capacity()) {
    require_memory(kBytesPerCopiedEntry * static_cast<double>(entries) +
                       kBytesPerCopiedLine * static_cast<double>(m + n),
                   "the program");
  }
  if (!std::isfinite(linear.offset)) {
    throw InputError(sentence("offset is ", linear.offset, ", but must be finite"));
  }
  program.offset = linear.offset;
  program.rounding = std::numeric_limits<T>::epsilon();
  fetch("cost", linear.cost, device, program.cost);
  require_finite("cost", program.cost);
  load_bounds("row_lower", linear.row_lower, m, "rows", -kInfinity, device, program.row_lower);
  load_bounds("row_upper", linear.row_upper, m, "rows", kInfinity, device, program.row_upper);
  load_bounds("lower", linear.lower, n, "columns", -kInfinity, device, program.lower);
  load_bounds("upper", linear.upper, n, "columns", kInfinity, device, program.upper);
  load_matrix(kMatrixNames, matrix, device, program.matrix, spare);
  load_matrix(kHessianNames, hessian, device, program.hessian, spare);
  if (program.hessian.entries() > 0) {
    program.hessian = symmetric_part(program.hessian, program.rounding);
  }
}

template <class T>
void require_fit(const ProgramSolution<T>& solution, const Program& program, const Device& device) {
  const auto require = [&](const char* name, VectorView<T> view, int count, const char* things) {
    require_size(name, view, count, things);
    require_reachable(name, view, device);
  };
  require("x", solution.x, program.columns(), "columns");
  if (!solution.duals.empty()) require("duals", solution.duals, program.rows(), "rows");
  if (solution.reduced_costs.empty()) return;
  require("reduced_costs", solution.reduced_costs, program.columns(), "columns");
}

template <class T>
void fetch(const char* name, VectorView<const T> view, const Device& device, Values& copy) {
  copy_to_host(name, view, device, copy);
}

template <class T>
void deliver(std::span<const double> values, VectorView<T> view, const Device& device) {
  if (view.memory() == Memory::host) {
    std::ranges::transform(values.first(view.size()), view.data(), nearest_finite<T>);
    return;
  }
  std::array<T, kStagedElements> staged{};
  for (std::size_t first = 0; first < view.size(); first += staged.size()) {
    const std::size_t count = std::min(staged.size(), view.size() - first);
    std::ranges::transform(values.subspan(first, count), staged.data(), nearest_finite<T>);
    copy_elements<T>(device, {staged.data(), count}, {view.data() + first, count, Memory::device});
  }
}

template <class T>
void round_to(std::span<double> values) {
  for (double& value : values) value = nearest_finite<T>(value);
}

template void load_program(const QuadraticProgram<float>&, const Device&, Program&, Matrix&);
template void load_program(const QuadraticProgram<double>&, const Device&, Program&, Matrix&);
template void require_fit(const ProgramSolution<float>&, const Program&, const Device&);
template void require_fit(const ProgramSolution<double>&, const Program&, const Device&);
template void fetch(const char*, VectorView<const float>, const Device&, Values&);
template void fetch(const char*, VectorView<const double>, const Device&, Values&);
template void deliver(std::span<const double>, VectorView<float>, const Device&);
template void deliver(std::span<const double>, VectorView<double>, const Device&);
template void round_to<float>(std::span<double>);
template void round_to<double>(std::span<double>);

}  // namespace stiction::programs
