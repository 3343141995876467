#include <algorithm>
#include <cmath>
#include <system_error>
#include <utility>

#include "io/fclib.hpp"
#include "io/hdf5_input.hpp"
#include "io/refuse.hpp"

namespace stiction::io {
namespace {

using hdf5::InputGroup;

/// One of a matrix's arrays `p`, `i` and `x`. It may be longer than the part in use.
template <class T>
class Array {
 public:
  Array(std::string path, std::vector<T> values)
      : path_(std::move(path)), values_(std::move(values)) {}

  [[nodiscard]] T at(std::int64_t position) const {
    if (position >= std::ssize(values_)) {
      refuse("{} has length {}, which is too short for its matrix", path_, values_.size());
    }
    return values_[static_cast<std::size_t>(position)];
  }

  [[nodiscard]] T within(std::int64_t position, T least, T most) const {
    const T value = at(position);
    if (value < least || value > most) {
      refuse("{}[{}] is {}, outside the range {} to {}", path_, position, value, least, most);
    }
    return value;
  }

  [[nodiscard]] T finite(std::int64_t position) const {
    const T value = at(position);
    if (!std::isfinite(value)) refuse("{}[{}] is not finite: {}", path_, position, value);
    return value;
  }

 private:
  std::string path_;
  std::vector<T> values_;
};

SparseMatrix read_matrix(const InputGroup& group) {
  const std::int64_t rows = group.integer("m", 0, kMaxDimension);
  const std::int64_t columns = group.integer("n", 0, kMaxDimension);
  const std::int64_t nz = group.integer("nz", kCompressedRows, kMaxDimension);
  const Array p(group.path("p"), group.integers("p"));
  const Array i(group.path("i"), group.integers("i"));
  const Array x(group.path("x"), group.reals("x"));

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
  std::vector<double> values = vectors.reals(name);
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

/// Some finite-element codes store half of a symmetric M, with no flag to say so.
void note_lone_triangle(const SparseMatrix& mass, std::vector<std::string>& notices) {
  const auto& entries = mass.entries;
  const bool upper = std::any_of(entries.begin(), entries.end(),
                                 [](const Entry& entry) { return entry.row < entry.column; });
  const bool lower = std::any_of(entries.begin(), entries.end(),
                                 [](const Entry& entry) { return entry.row > entry.column; });
  if (upper != lower) {
    notices.push_back(fmt::format("M holds only its {} triangle; it is solved as stored",
                                  upper ? "upper" : "lower"));
  }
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
  return H5Fis_hdf5(path.c_str()) > 0;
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
  } else {
    auto& global = problem.form.emplace<GlobalForm>();
    global.w = read_velocities(vectors, "w", problem.mu.size(), dimension);
    global.f = read_finite(vectors, "f");
    global.mass = read_matrix(group.group("M"), global.f.size(), global.f.size());
    global.h = read_matrix(group.group("H"), global.f.size(), global.w.size());
    note_lone_triangle(global.mass, problem.notices);
  }
  return problem;
}

}  // namespace stiction::io
