#include <algorithm>
#include <cmath>
#include <system_error>
#include <utility>

#include "io/hdf5_input.hpp"
#include "io/readers.hpp"
#include "io/refuse.hpp"

namespace stiction::io {
namespace {

using hdf5::InputGroup;

/// One of a matrix's arrays `p`, `i` and `x`. It may be longer than the part in use.
class Array {
 public:
  Array(const InputGroup& group, const char* name)
      : path_(group.path(name)), values_(group.numbers(name)) {}

  [[nodiscard]] std::int64_t within(std::int64_t position, std::int64_t least,
                                    std::int64_t most) const {
    const double value = at(position);
    if (value < static_cast<double>(least) || value > static_cast<double>(most)) {
      refuse("{}[{}] is {}, outside the range {} to {}", path_, position, value, least, most);
    }
    if (value != std::trunc(value)) {
      refuse("{}[{}] must be a whole number, not {}", path_, position, value);
    }
    return static_cast<std::int64_t>(value);
  }

  [[nodiscard]] double finite(std::int64_t position) const {
    const double value = at(position);
    if (!std::isfinite(value)) refuse("{}[{}] is not finite: {}", path_, position, value);
    return value;
  }

 private:
  [[nodiscard]] double at(std::int64_t position) const {
    if (position >= std::ssize(values_)) {
      refuse("{} has length {}, which is too short for its matrix", path_, values_.size());
    }
    return values_[static_cast<std::size_t>(position)];
  }

  std::string path_;
  std::vector<double> values_;
};

SparseMatrix read_matrix(const InputGroup& group) {
  const std::int64_t rows = group.integer("m", 0, kMaxDimension);
  const std::int64_t columns = group.integer("n", 0, kMaxDimension);
  const std::int64_t nz = group.integer("nz", kCompressedRows, kMaxDimension);
  const Array p(group, "p");
  const Array i(group, "i");
  const Array x(group, "x");

  MatrixBuilder matrix(group.path(), rows, columns);
  if (nz >= 0) {
    // `i` holds the rows and `p` the columns, though the comments in fclib.h say the opposite.
    for (std::int64_t k = 0; k < nz; ++k) {
      const std::int64_t row = i.within(k, 0, rows - 1);
      const std::int64_t column = p.within(k, 0, columns - 1);
      matrix.add(row, column, x.finite(k));
    }
    return std::move(matrix).finish();
  }

  const bool by_column = nz == kCompressedColumns;
  std::int64_t k = p.within(0, 0, 0);
  for (std::int64_t outer = 0; outer < (by_column ? columns : rows); ++outer) {
    for (const std::int64_t end = p.within(outer + 1, k, kMaxDimension); k < end; ++k) {
      const std::int64_t inner = i.within(k, 0, (by_column ? rows : columns) - 1);
      matrix.add(by_column ? inner : outer, by_column ? outer : inner, x.finite(k));
    }
  }
  return std::move(matrix).finish();
}

SparseMatrix read_matrix(const InputGroup& group, std::size_t rows, std::size_t columns) {
  SparseMatrix matrix = read_matrix(group);
  if (matrix.rows != rows || matrix.columns != columns) {
    refuse("{} is {} x {}, but the vectors need it to be {} x {}", group.path(), matrix.rows,
           matrix.columns, rows, columns);
  }
  return matrix;
}

std::vector<double> read_finite(const InputGroup& vectors, const char* name) {
  std::vector<double> values = vectors.numbers(name);
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (!std::isfinite(values[k])) {
      refuse("{}[{}] is not finite: {}", vectors.path(name), k, values[k]);
    }
  }
  return values;
}

std::vector<double> read_friction(const InputGroup& vectors) {
  std::vector<double> mu = read_finite(vectors, "mu");
  for (std::size_t k = 0; k < mu.size(); ++k) {
    if (mu[k] < 0) refuse("{}[{}] is negative: {}", vectors.path("mu"), k, mu[k]);
  }
  return mu;
}

std::vector<double> read_velocities(const InputGroup& vectors, const char* name,
                                    std::size_t contacts, std::size_t dimension) {
  std::vector<double> values = read_finite(vectors, name);
  if (values.size() != dimension * contacts) {
    refuse("{} has length {}, but mu of length {} in {}D needs {}", vectors.path(name),
           values.size(), contacts, dimension, dimension * contacts);
  }
  return values;
}

/// "upper" or "lower" if only that side of the diagonal has entries, and otherwise nothing.
std::string_view lone_triangle(const SparseMatrix& matrix) {
  const bool upper = std::ranges::any_of(
      matrix.entries, [](const Entry& entry) { return entry.row < entry.column; });
  const bool lower = std::ranges::any_of(
      matrix.entries, [](const Entry& entry) { return entry.row > entry.column; });
  if (upper == lower) return {};
  return upper ? "upper" : "lower";
}

SparseMatrix mirrored(const SparseMatrix& triangle, std::string name) {
  const auto size = static_cast<std::int64_t>(triangle.rows);
  MatrixBuilder whole(std::move(name), size, size);
  for (const auto& [i, j, value] : triangle.entries) {
    whole.add(i, j, value);
    if (i != j) whole.add(j, i, value);
  }
  return std::move(whole).finish();
}

InputGroup problem_group(const InputGroup& root) {
  for (const char* name : {"fclib_local", "fclib_global"}) {
    if (root.has(name)) return root.group(name);
  }
  if (root.has("fclib_local_rolling") || root.has("fclib_global_rolling")) {
    refuse("holds a problem with rolling friction, which is not supported");
  }
  refuse("is HDF5 but not FCLIB: it has neither /fclib_local nor /fclib_global");
}

}  // namespace

bool is_hdf5(const std::filesystem::path& path) {
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(path, unreadable)) return false;
  const hdf5::Guard guard;
  return H5Fis_hdf5(text_of(path).c_str()) > 0;
}

StoredProblem read_fclib(const std::filesystem::path& path) {
  const hdf5::Guard guard;
  const InputGroup group = problem_group(InputGroup::root_of(path));
  for (const char* name : {"V", "R", "G"}) {
    if (group.has(name)) {
      refuse("has equality constraints ({}), which are not supported", group.path(name));
    }
  }
  const auto dimension = static_cast<std::size_t>(group.integer("spacedim", 2, 3));
  const InputGroup vectors = group.group("vectors");
  StoredProblem problem{
      .kind = ProblemKind::friction, .mu = read_friction(vectors), .planar = dimension == 2};

  if (group.path() == "/fclib_local") {
    auto& local = problem.form.emplace<LocalForm>();
    local.q = read_velocities(vectors, "q", problem.mu.size(), dimension);
    local.matrix = read_matrix(group.group("W"), local.q.size(), local.q.size());
    // W is often not symmetric, so a triangular one may be meant.
    if (const std::string_view half = lone_triangle(local.matrix); !half.empty()) {
      problem.notices.push_back(
          fmt::format("W has only its {} triangle, and is solved as stored", half));
    }
  } else {
    auto& global = problem.form.emplace<GlobalForm>();
    global.w = read_velocities(vectors, "w", problem.mu.size(), dimension);
    global.f = read_finite(vectors, "f");
    global.mass = read_matrix(group.group("M"), global.f.size(), global.f.size());
    global.h = read_matrix(group.group("H"), global.f.size(), global.w.size());
    // FCLIB's M is symmetric, and some finite-element codes store half of it, with no flag.
    if (const std::string_view half = lone_triangle(global.mass); !half.empty()) {
      global.mass = mirrored(global.mass, group.path("M"));
      problem.notices.push_back(
          fmt::format("M holds only its {} triangle, which is mirrored", half));
    }
  }
  return problem;
}

}  // namespace stiction::io
