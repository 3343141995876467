#include "program/input.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "messages.hpp"

namespace stiction::programs {
namespace {

using kernels::cpu::Poller;

// These cover the scratch memory, the least sizes, and the copies of arrays.
constexpr double kBytesPerCheckedLine = 56;
constexpr std::size_t kBytesPerFetchedEntry = 12;
// A P that was computed as a product is symmetric only to so many roundings of its diagonal.
constexpr double kRoundingsOfAsymmetry = 1024;

/// Returns how many are not 0.
int require_finite(const char* name, Numbers values, int count) {
  int nonzeros = 0;
  for (int k = 0; k < count; ++k) {
    nonzeros += values[k] != 0 ? 1 : 0;
    require_that(std::isfinite(values[k]), name, '[', k, "] is ", values[k],
                 ", but must be finite");
  }
  return nonzeros;
}

bool any_cross(const Bounds& bounds, int count) {
  for (int k = 0; k < count; ++k) {
    if (bounds[k].lower > bounds[k].upper) return true;
  }
  return false;
}

void require_starts(const char* name, const GivenMatrix& matrix, int places) {
  for (int i = 0; i <= matrix.lines(); ++i) {
    const int least = i == matrix.lines() ? places : i == 0 ? 0 : matrix.starts[i - 1];
    const int start = matrix.starts[i];
    require_that(start >= least && start <= (i == 0 ? 0 : places), name, '[', i, "] is ", start,
                 ", but the starts must begin at 0, never fall, and end at the ", places,
                 " entries of indices");
  }
}

void require_indices(const char* name, const GivenMatrix& matrix) {
  const int limit = matrix.line_length();
  for (int k = 0, places = matrix.places(); k < places; ++k) {
    require_that(matrix.indices[k] >= 0 && matrix.indices[k] < limit, name, '[', k, "] is ",
                 matrix.indices[k], ", but must be at least 0 and below ", limit);
  }
}

/// Calls `visit(line, place, value)` with the shared places and values of a GivenMatrix.
template <class Visit>
void for_each_shared_place(const GivenMatrix& matrix, Scratch scratch, Poller& poller,
                           Visit visit) {
  struct Position {
    int first_place = -1;
    bool is_shared = false;
    double sum = 0;
  };
  std::span<Position> positions;
  for (int line = 0; line < matrix.lines(); ++line) {
    const int begin = matrix.starts[line];
    const int end = matrix.starts[line + 1];
    const std::span<const int> indices(matrix.indices + begin, matrix.indices + end);
    if (std::ranges::adjacent_find(indices, std::greater_equal<>()) == indices.end()) continue;
    if (poller.stops_after(end - begin)) return;
    if (positions.empty()) positions = scratch.take<Position>(matrix.line_length());
    for (int k = begin; k < end; ++k) {
      Position& position = positions[matrix.indices[k]];
      if (position.first_place < begin) position = {k};
      position.is_shared = k != position.first_place;
      position.sum += matrix.values[k];
    }
    for (int k = begin; k < end; ++k) {
      const Position& position = positions[matrix.indices[k]];
      if (position.is_shared) visit(line, k, k == position.first_place ? position.sum : 0);
    }
  }
}

void add_up_shared_places(const char* name, GivenMatrix& matrix, Scratch scratch, Overrides& sums,
                          Poller& poller) {
  std::size_t count = 0;
  for_each_shared_place(matrix, scratch, poller, [&](int, int, double) { ++count; });
  if (count == 0) return;
  sums.clear();
  sums.places.reserve(count);
  sums.values.reserve(count);
  for_each_shared_place(matrix, scratch, poller, [&](int line, int place, double value) {
    const int index = matrix.indices[place];
    require_that(!std::isinf(value), "the entries of ", name, " at (",
                 matrix.by_rows ? line : index, ", ", matrix.by_rows ? index : line, ") overflow");
    matrix.entries += (value != 0 ? 1 : 0) - (matrix.values[place] != 0 ? 1 : 0);
    sums.add(place, value);
  });
  matrix.shared_places = sums.places;
  matrix.shared_values = sums.values;
}

/// Whether it can be read where it lies. The indices ascend, so a walk over the lines meets each
/// one's mirror images in its own order.
bool is_stored_symmetric(const GivenMatrix& hessian, Scratch scratch, Poller& poller) {
  if (!hessian.shared_places.empty() || !hessian.is_in_order()) return false;
  const std::span<int> mirrors = scratch.take<int>(hessian.lines());
  std::copy_n(hessian.starts, hessian.lines(), mirrors.begin());
  for (int i = 0; i < hessian.lines(); ++i) {
    if (poller.stops_after(hessian.length_of(i))) return false;
    for (int k = hessian.starts[i]; k < hessian.starts[i + 1]; ++k) {
      const int j = hessian.indices[k];
      if (j <= i) continue;
      const int mirror = mirrors[j]++;
      if (mirror == hessian.starts[j + 1] || hessian.indices[mirror] != i ||
          hessian.values[mirror] != hessian.values[k]) {
        return false;
      }
    }
    // Each entry before the diagonal has been met by now.
    if (mirrors[i] < hessian.starts[i + 1] && hessian.indices[mirrors[i]] < i) return false;
  }
  return true;
}

/// (P + Pᵀ) / 2, for a P that differs from it by rounding alone. It is unfinished if the poller
/// stops.
Matrix symmetric_part(const Matrix& hessian, double rounding, Poller& poller) {
  const Matrix mirror = hessian.transposed(poller);
  Values root = hessian.diagonal();
  for (double& entry : root) entry = std::sqrt(std::abs(entry));
  Matrix mean{.columns = hessian.columns};
  mean.reserve(hessian.entries());
  for (int i = 0; i < hessian.rows() && !poller.stops_after(mirror.length_of(i)); ++i) {
    int k = hessian.starts[i];
    int l = mirror.starts[i];
    while (k < hessian.starts[i + 1] || l < mirror.starts[i + 1]) {
      const int own = k < hessian.starts[i + 1] ? hessian.indices[k] : hessian.columns;
      const int other = l < mirror.starts[i + 1] ? mirror.indices[l] : hessian.columns;
      const int j = std::min(own, other);
      const double here = own == j ? hessian.values[k++] : 0;
      const double there = other == j ? mirror.values[l++] : 0;
      if (std::abs(here - there) > kRoundingsOfAsymmetry * rounding * root[i] * root[j]) {
        reject("hessian has ", here, " at (", i, ", ", j, ") and ", there, " at (", j, ", ", i,
               "), but must be symmetric, with both triangles stored");
      }
      mean.append(j, here / 2 + there / 2);
    }
    mean.end_row();
  }
  return mean;
}

template <class T>
std::size_t bytes_to_fetch(const SparseMatrixView<T>& view) {
  return touches_device(view) ? kBytesPerFetchedEntry * view.indices.size() : 0;
}

/// Gives a matrix that was left out its shape, and refuses any other that does not fit the cost.
template <class T>
SparseMatrixView<T> shaped(const char* name, SparseMatrixView<T> view, bool square,
                           std::size_t columns) {
  if (view.rows == 0 && view.columns == 0 && view.indices.empty() && view.values.empty()) {
    return {.rows = square ? columns : 0, .columns = columns};
  }
  require_that(view.rows <= kMaxProgramElements, name, " has ", view.rows,
               " rows, past the limit of ", kMaxProgramElements);
  require_at_most(name, view.indices.size(), kMaxProgramElements);
  require_that(view.columns == columns && (!square || view.rows == columns), name, " is ",
               view.rows, " by ", view.columns, ", but cost has ", columns, " entries");
  return view;
}

}  // namespace

/// What errors call a matrix and its arrays.
struct ProgramInput::MatrixNames {
  const char* matrix;
  const char* starts;
  const char* indices;
  const char* values;
};

/// The array itself, or its copy if it is in device memory. It is null if the array is empty.
template <class T>
const T* ProgramInput::on_host(const char* name, VectorView<const T> view) {
  require_reachable(name, view, device_);
  const T* const data = staging_.read(view);
  if (!view.empty() && any_on_device(view)) device_.synchronize();
  return data;
}

/// `none` is the infinity that stands for no bound.
template <class T>
Numbers ProgramInput::check_bounds(const char* name, VectorView<const T> view, int count,
                                   const char* things, double none) {
  if (view.empty()) return Numbers(none);
  require_size(name, view, count, things);
  const T* const bounds = on_host(name, view);
  for (int k = 0; k < count; ++k) {
    const double bound = bounds[k];
    require_that(!std::isnan(bound) && bound != -none, name, '[', k, "] is ", bound,
                 ", but must be finite or ", none);
  }
  return Numbers(bounds);
}

template <class T>
GivenMatrix ProgramInput::check_matrix(const MatrixNames& names, const SparseMatrixView<T>& view,
                                       Scratch scratch, Overrides& sums, Poller& poller) {
  GivenMatrix matrix{.rows = static_cast<int>(view.rows),
                     .columns = static_cast<int>(view.columns),
                     .by_rows = view.layout == Layout::row_major};
  const auto places = static_cast<int>(view.indices.size());
  require_size(names.values, view.values, places, "indices");
  if (view.starts.empty() && places == 0) return matrix;
  require_size(names.starts, view.starts, matrix.lines() + 1,
               matrix.by_rows ? "starts: one for each row, and the end of the last"
                              : "starts: one for each column, and the end of the last");
  matrix.starts = on_host(names.starts, view.starts);
  matrix.indices = on_host(names.indices, view.indices);
  matrix.values = Numbers(on_host(names.values, view.values));
  require_starts(names.starts, matrix, places);
  require_indices(names.indices, matrix);
  matrix.entries = require_finite(names.values, matrix.values, places);
  add_up_shared_places(names.matrix, matrix, scratch, sums, poller);
  if (matrix.entries == places && matrix.shared_places.empty()) {
    matrix.plain_values = matrix.values.doubles();
  }
  return matrix;
}

template <class T>
GivenProgram ProgramInput::check(const QuadraticProgram<T>& given, const Deadline& deadline) {
  const LinearProgram<T>& linear = given.linear;
  require_at_most("cost", linear.cost.size(), kMaxProgramElements);
  const SparseMatrixView<T> matrix = shaped("matrix", linear.matrix, false, linear.cost.size());
  const SparseMatrixView<T> hessian = shaped("hessian", given.hessian, true, linear.cost.size());
  const auto m = static_cast<int>(matrix.rows);
  const auto n = static_cast<int>(matrix.columns);
  // The dual of a program with a P has x among its variables.
  const std::size_t lines = matrix.rows + matrix.columns * (hessian.indices.empty() ? 1 : 2);
  const std::size_t fetched = bytes_to_fetch(matrix) + bytes_to_fetch(hessian);
  reservation_.require(kBytesPerCheckedLine * static_cast<double>(lines) +
                       static_cast<double>(fetched));
  require_that(std::isfinite(linear.offset), "offset is ", linear.offset, ", but must be finite");

  staging_.rewind();
  GivenProgram program{.cost = Numbers(on_host("cost", linear.cost)),
                       .offset = linear.offset,
                       .rounding = std::numeric_limits<T>::epsilon(),
                       .overtime = Overtime(deadline),
                       .scratch = scratch_.fit(lines)};
  require_finite("cost", program.cost, n);
  program.row_bounds = {check_bounds("row_lower", linear.row_lower, m, "rows", -kInfinity),
                        check_bounds("row_upper", linear.row_upper, m, "rows", kInfinity)};
  program.bounds = {check_bounds("lower", linear.lower, n, "columns", -kInfinity),
                    check_bounds("upper", linear.upper, n, "columns", kInfinity)};
  // The passes that miss the cache may break off, since nothing will then be solved.
  Poller poller(program.overtime);
  program.matrix = check_matrix({"matrix", "matrix.starts", "matrix.indices", "matrix.values"},
                                matrix, program.scratch, sums_, poller);
  Overrides hessian_sums;
  program.hessian = check_matrix({"hessian", "hessian.starts", "hessian.indices", "hessian.values"},
                                 hessian, program.scratch, hessian_sums, poller);
  if (program.hessian.entries == 0) {
    program.hessian = {.rows = n, .columns = n};
  } else if (is_stored_symmetric(program.hessian, program.scratch, poller)) {
    program.hessian.by_rows = true;
  } else {
    hessian_ = symmetric_part(copy_of(program.hessian, poller), program.rounding, poller);
    // The sums end with this call, and the entries that they stand for can be read one by one.
    program.hessian.shared_places = {};
    if (!poller.has_stopped()) program.hessian = view_of(hessian_);
  }
  program.is_complete = !poller.has_stopped();
  least_sizes_.fit(program, deadline);
  program.has_crossed_bounds = any_cross(program.row_bounds, m) || any_cross(program.bounds, n);
  return program;
}

template GivenProgram ProgramInput::check(const QuadraticProgram<float>&, const Deadline&);
template GivenProgram ProgramInput::check(const QuadraticProgram<double>&, const Deadline&);

}  // namespace stiction::programs
