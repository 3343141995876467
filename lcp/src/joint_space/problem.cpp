#include "joint_space/problem.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "joint_space/constants.hpp"
#include "messages.hpp"

namespace stiction::joint_space {
namespace {

using kernels::joint::kMostAsymmetry;
using kernels::joint::kMostScaledRows;

/// Entries of M or J. Their count must fit an int.
constexpr std::size_t kMostEntries = std::size_t{1} << 30;

template <class View>
void require_host(const char* name, const View& view) {
  require_that(view.memory() == Memory::host, name,
               " is in device memory, but a joint-space problem must be in host memory");
}

template <class T>
void require_array(const char* name, VectorView<T> view, std::size_t count, const char* things) {
  require_host(name, view);
  require_size(name, view, count, things);
}

template <class T>
void require_matrix(const char* name, const MatrixView<T>& matrix, std::size_t rows,
                    std::size_t columns) {
  require_host(name, matrix);
  require_that(matrix.rows() == rows && matrix.columns() == columns, name, " is ", matrix.rows(),
               " by ", matrix.columns(), ", but the problem needs ", rows, " by ", columns);
  require_at_most(name, rows * columns, kMostEntries);
  require_that(rows * columns == 0 || matrix.data() != nullptr, name, " is a null pointer");
  require_that(matrix.stride() >= line_length(matrix), name, " has a stride that is too short");
}

template <class T>
double entry_of(const char* name, const MatrixView<T>& matrix, std::size_t i, std::size_t j) {
  const bool by_rows = matrix.layout() == Layout::row_major;
  const double value = matrix.data()[by_rows ? i * matrix.stride() + j : j * matrix.stride() + i];
  require_that(std::isfinite(value), name, '(', i, ", ", j, ") is not finite");
  return value;
}

/// Appends the block of `matrix` from `begin` up to `end`.
template <class T>
void append_block(const MatrixView<T>& matrix, int begin, int end, Problem& problem) {
  const int offset = problem.freedoms() - begin;
  std::size_t at = problem.mass.size();
  problem.meter.resize(problem.mass, at + std::size_t{1} * (end - begin) * (end - begin));
  for (int i = begin; i < end; ++i) {
    problem.meter.count(end - begin);
    for (int j = begin; j < end; ++j) {
      const double own = entry_of("mass", matrix, i, j);
      const double mirror = entry_of("mass", matrix, j, i);
      const double scale = std::sqrt(std::abs(entry_of("mass", matrix, i, i))) *
                           std::sqrt(std::abs(entry_of("mass", matrix, j, j)));
      require_that(std::abs(own - mirror) <= kMostAsymmetry * scale, "mass(", offset + i, ", ",
                   offset + j, ") is ", own, " and its mirror image is ", mirror,
                   ", but M must be symmetric, with both triangles filled");
      problem.mass[at++] = own / 2 + mirror / 2;
    }
  }
  problem.block_starts.push_back(offset + end);
}

/// Splits a matrix into its smallest diagonal blocks, so that islands can be told apart.
template <class T>
void append_blocks(const MatrixView<T>& matrix, Problem& problem) {
  const auto size = static_cast<int>(matrix.rows());
  for (int begin = 0, end = 0, i = 0; i < size; ++i) {
    end = std::max(end, i + 1);
    problem.meter.count(size - end);
    for (int j = end; j < size; ++j) {
      if (entry_of("mass", matrix, i, j) != 0 || entry_of("mass", matrix, j, i) != 0) end = j + 1;
    }
    if (end > i + 1) continue;
    append_block(matrix, begin, end, problem);
    begin = end;
  }
}

template <class T>
void read_mass(const JointSpaceProblem<T>& given, Problem& problem) {
  const std::size_t freedoms = given.velocity.size();
  problem.block_starts.assign(1, 0);
  problem.first_parts.clear();
  problem.mass.clear();
  if (given.block_sizes.empty() && given.mass_blocks.empty()) {
    require_matrix("mass", given.mass, freedoms, freedoms);
    return append_blocks(given.mass, problem);
  }
  require_that(given.mass.rows() == 0, "give mass or mass_blocks, but not both");
  require_array("block_sizes", given.block_sizes, given.block_sizes.size(), "blocks");
  const std::span<const int> sizes(given.block_sizes.data(), given.block_sizes.size());
  std::size_t rows = 0;
  std::size_t entries = 0;
  for (const int size : sizes) {
    require_that(size > 0, "block_sizes has ", size, ", but a size must be positive");
    rows += size;
    entries += std::size_t{1} * size * size;
    require_at_most("mass_blocks", entries, kMostEntries);
  }
  require_that(rows == freedoms, "the blocks of M have ", rows, " rows, but velocity has ",
               freedoms, " entries");
  require_array("mass_blocks", given.mass_blocks, entries, "entries in its blocks");
  const T* block = given.mass_blocks.data();
  for (const std::size_t size : sizes) {
    const int first = problem.blocks();
    append_blocks(MatrixView<T>(block, size, size, Layout::row_major), problem);
    problem.first_parts.resize(problem.blocks(), first);
    block += size * size;
  }
}

template <class T>
void read_dense_jacobian(const MatrixView<T>& given, Problem& problem) {
  problem.starts.assign(1, 0);
  problem.columns.clear();
  problem.values.clear();
  for (std::size_t i = 0; i < given.rows(); ++i) {
    problem.meter.count(problem.freedoms());
    for (std::size_t j = 0; j < given.columns(); ++j) {
      const double value = entry_of("jacobian", given, i, j);
      if (value == 0) continue;
      problem.columns.push_back(static_cast<int>(j));
      problem.values.push_back(value);
    }
    problem.starts.push_back(static_cast<int>(problem.values.size()));
  }
}

/// Calls `visit(row, column, value)` for each entry that is not zero, and checks it first.
template <class T, class Visit>
void for_each_entry(const SparseMatrixView<T>& given, WorkMeter& meter, const Visit& visit) {
  const bool by_rows = given.layout == Layout::row_major;
  const auto lines = static_cast<int>(by_rows ? given.rows : given.columns);
  const auto length = static_cast<int>(by_rows ? given.columns : given.rows);
  const int* starts = given.starts.data();
  for (int line = 0; line < lines; ++line) {
    require_that(starts[line] <= starts[line + 1] && starts[0] == 0 &&
                     static_cast<std::size_t>(starts[line + 1]) <= given.values.size(),
                 "sparse_jacobian.starts[", line + 1, "] is out of order or past the entries");
    meter.count(starts[line + 1] - starts[line]);
    for (int at = starts[line]; at < starts[line + 1]; ++at) {
      const int index = given.indices.data()[at];
      const double value = given.values.data()[at];
      require_that(index >= 0 && index < length, "sparse_jacobian.indices[", at, "] is ", index,
                   ", but must be from 0 to ", length - 1);
      require_that(std::isfinite(value), "sparse_jacobian.values[", at, "] is not finite");
      if (value != 0) visit(by_rows ? line : index, by_rows ? index : line, value);
    }
  }
}

template <class T>
void read_sparse_jacobian(const SparseMatrixView<T>& given, Problem& problem) {
  problem.starts.assign(given.rows + 2, 0);
  if (!given.starts.empty() || !given.values.empty()) {
    const std::size_t lines = given.layout == Layout::row_major ? given.rows : given.columns;
    require_array("sparse_jacobian.starts", given.starts, lines + 1, "lines and an end");
    require_array("sparse_jacobian.indices", given.indices, given.values.size(), "entries");
    require_array("sparse_jacobian.values", given.values, given.values.size(), "entries");
    require_at_most("sparse_jacobian", given.values.size(), kMostEntries);
    // A counting sort by rows, whose cursors end as the starts.
    for_each_entry(given, problem.meter, [&](int row, int, double) { ++problem.starts[row + 2]; });
    std::partial_sum(problem.starts.begin(), problem.starts.end(), problem.starts.begin());
    problem.meter.resize(problem.columns, problem.starts.back());
    problem.meter.resize(problem.values, problem.starts.back());
    for_each_entry(given, problem.meter, [&](int row, int column, double value) {
      const int at = problem.starts[row + 1]++;
      problem.columns[at] = column;
      problem.values[at] = value;
    });
  }
  problem.starts.pop_back();
}

template <class T>
void read_jacobian(const JointSpaceProblem<T>& given, Problem& problem) {
  const std::size_t rows = given.impulse_count();
  const std::size_t freedoms = given.velocity.size();
  const SparseMatrixView<T>& sparse = given.sparse_jacobian;
  if (sparse.rows == 0) {
    if (rows > 0 || given.jacobian.rows() > 0) {
      require_matrix("jacobian", given.jacobian, rows, freedoms);
    }
    return read_dense_jacobian(given.jacobian, problem);
  }
  require_that(given.jacobian.rows() == 0, "give jacobian or sparse_jacobian, but not both");
  require_that(sparse.rows == rows && sparse.columns == freedoms, "sparse_jacobian is ",
               sparse.rows, " by ", sparse.columns, ", but the problem needs ", rows, " by ",
               freedoms);
  read_sparse_jacobian(sparse, problem);
}

template <class T>
void read_bounds(const JointSpaceProblem<T>& given, Problem& problem) {
  const std::size_t count = given.lower.size();
  require_array("lower", given.lower, count, "bounded rows");
  require_array("upper", given.upper, count, "bounded rows");
  if (!given.scaled_by.empty()) require_array("scaled_by", given.scaled_by, count, "bounded rows");
  problem.bounds.resize(count);
  // The starts of J are filled later, and until then count the rows that each contact scales.
  std::vector<int>& scaled_rows = problem.starts;
  scaled_rows.assign(problem.mu.size(), 0);
  for (std::size_t i = 0; i < count; ++i) {
    const double lower = given.lower.data()[i];
    const double upper = given.upper.data()[i];
    const int contact = given.scaled_by.empty() ? -1 : given.scaled_by.data()[i];
    require_that(lower <= upper && lower < HUGE_VAL && upper > -HUGE_VAL, "bounded row ", i,
                 " has lower ", lower, " and upper ", upper, ", which leave no impulse");
    require_that(contact >= -1 && contact < problem.contacts(), "scaled_by[", i, "] is ", contact,
                 ", but must be -1 or one of the ", problem.contacts(), " contacts");
    require_that(contact < 0 || ++scaled_rows[contact] <= kMostScaledRows, "contact ", contact,
                 " scales more than ", kMostScaledRows, " rows");
    problem.bounds[i] = {lower, upper, contact};
  }
}

void require_not_negative(const char* name, const std::vector<double>& values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    require_that(values[i] >= 0, name, '[', i, "] is ", values[i], ", but must not be negative");
  }
}

void require_moderate(const char* name, const std::vector<double>& values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    require_that(std::abs(values[i]) <= kernels::joint::kWidestScale, name, '[', i, "] is ",
                 values[i], ", which is too far from 1 for float64: choose other units");
  }
}

}  // namespace

template <class T>
void read_finite(const char* name, VectorView<const T> given, std::size_t count, const char* things,
                 bool optional, std::vector<double>& copy) {
  if (optional && given.empty()) return copy.assign(count, 0);
  require_array(name, given, count, things);
  require_at_most(name, count, kMostEntries / 4);
  copy.assign(given.data(), given.data() + count);
  for (std::size_t i = 0; i < count; ++i) {
    require_that(std::isfinite(copy[i]), name, '[', i, "] is not finite");
  }
}

template <class T>
void require_output(const char* name, VectorView<T> output, std::size_t count, const char* things) {
  if (!output.empty()) require_array(name, output, count, things);
}

template <class T>
void read_problem(const JointSpaceProblem<T>& given, Problem& problem) {
  const std::size_t rows = given.impulse_count();
  problem.in_float = sizeof(T) == sizeof(float);
  read_finite("velocity", given.velocity, given.velocity.size(), "freedoms", false,
              problem.velocity);
  read_finite("mu", given.mu, given.mu.size(), "contacts", false, problem.mu);
  read_finite("target", given.target, rows, "rows", true, problem.target);
  read_finite("compliance", given.compliance, rows, "rows", true, problem.compliance);
  require_moderate("velocity", problem.velocity);
  require_moderate("target", problem.target);
  require_not_negative("mu", problem.mu);
  require_not_negative("compliance", problem.compliance);
  for (int i = 0; i < problem.contacts(); ++i) {
    require_that(problem.compliance[3 * i + 1] == problem.compliance[3 * i + 2],
                 "the tangents of contact ", i, " differ in their compliance");
  }
  read_bounds(given, problem);
  read_mass(given, problem);
  read_jacobian(given, problem);
}

template void read_problem(const JointSpaceProblem<float>&, Problem&);
template void read_problem(const JointSpaceProblem<double>&, Problem&);
template void read_finite(const char*, VectorView<const float>, std::size_t, const char*, bool,
                          std::vector<double>&);
template void read_finite(const char*, VectorView<const double>, std::size_t, const char*, bool,
                          std::vector<double>&);
template void require_output(const char*, VectorView<float>, std::size_t, const char*);
template void require_output(const char*, VectorView<double>, std::size_t, const char*);

}  // namespace stiction::joint_space
