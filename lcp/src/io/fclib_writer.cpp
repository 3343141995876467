#include <algorithm>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "available_memory.hpp"
#include "contact/sparse_input.hpp"
#include "io/hdf5.hpp"
#include "io/readers.hpp"
#include "io/refuse.hpp"
#include "linear/sparse_columns.hpp"

namespace stiction::io {
namespace {

using hdf5::checked;
using hdf5::Handle;

/// The steps in which HDF5 grows a file in memory.
constexpr std::size_t kImageIncrement = std::size_t{1} << 20U;

/// The arrays, HDF5's image of them, and our copy of that image.
constexpr double kCopiesInMemory = 3;

/// A matrix by lines, which are its columns or else those of its transpose.
struct Compressed {
  std::int32_t storage = kCompressedColumns;
  linear::SparseColumns lines{};

  void reserve(std::size_t size, std::size_t nonzeros) {
    if (nonzeros > kMaxDimension) {
      refuse("FCLIB's 32-bit indices cannot count {} entries", nonzeros);
    }
    constexpr double kEntryBytes = sizeof(std::int32_t) + sizeof(double);
    require_memory(kCopiesInMemory * kEntryBytes * static_cast<double>(nonzeros), "the file");
    lines.reserve(size, nonzeros);
  }

  void add(std::size_t index, double value) {
    if (value != 0) lines.append(static_cast<int>(index), value);
  }
};

template <class T>
void check_sizes(const FrictionProblem<T>& problem) {
  const MatrixView<T>& matrix = problem.matrix;
  const std::size_t size = 3 * problem.mu.size();
  if (matrix.rows() != size || matrix.columns() != size || problem.q.size() != size) {
    refuse("mu of length {} needs {} rows, but the matrix is {} x {} and q has length {}",
           problem.mu.size(), size, matrix.rows(), matrix.columns(), problem.q.size());
  }
  if (matrix.stride() < size) refuse("the stride {} is less than {}", matrix.stride(), size);
  require_on_host(matrix, size == 0, "the matrix");
  require_on_host(problem.q, "q");
  require_on_host(problem.mu, "mu");
}

template <class T>
Compressed compress(const MatrixView<T>& matrix) {
  const std::size_t size = matrix.rows();
  const bool by_column = matrix.layout() == Layout::column_major;
  const auto at = [&](std::size_t i, std::size_t j) {
    return matrix.data()[by_column ? j * matrix.stride() + i : i * matrix.stride() + j];
  };

  std::size_t nonzeros = 0;
  for (std::size_t column = 0; column < size; ++column) {
    for (std::size_t row = 0; row < size; ++row) nonzeros += at(row, column) != 0 ? 1 : 0;
  }

  Compressed compressed;
  compressed.reserve(size, nonzeros);
  for (std::size_t column = 0; column < size; ++column) {
    for (std::size_t row = 0; row < size; ++row) compressed.add(row, at(row, column));
    compressed.lines.end_column();
  }
  return compressed;
}

template <class T>
Compressed compress(const kernels::SparseProblem<T>& problem) {
  const T* end = problem.block(problem.row_starts[problem.contacts]);
  Compressed compressed{.storage = kCompressedRows};
  compressed.reserve(3 * problem.contacts,
                     end - problem.values - std::count(problem.values, end, T(0)));
  for (int row = 0; row < 3 * problem.contacts; ++row) {
    for (int at = problem.row_starts[row / 3]; at < problem.row_starts[row / 3 + 1]; ++at) {
      const auto first = 3 * static_cast<std::size_t>(problem.columns[at]);
      for (int k = 0; k < 3; ++k) compressed.add(first + k, problem.block(at)[row % 3 * 3 + k]);
    }
    compressed.lines.end_column();
  }
  return compressed;
}

template <class T>
kernels::SparseProblem<T> readable(const SparseFrictionProblem<T>& problem) {
  const SparseInput<T> input(problem, problem.q);
  if (input.shape().touches_device) refuse("the problem is in device memory; copy it to the host");
  const kernels::SparseProblem<T> arrays = in_place(input);
  for (int index = 0; index <= arrays.contacts; ++index) {
    if (!arrays.start_is_sound(index)) {
      throw InputError(describe(arrays, {kernels::Fault::Kind::row_starts, index}));
    }
  }
  return arrays;
}

Handle add_group(const Handle& parent, const char* name) {
  return {H5Gcreate2(parent.id(), name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT), name};
}

template <class T>
void add_list(const Handle& group, const char* name, const std::vector<T>& values) {
  static_assert(std::is_same_v<T, std::int32_t> || std::is_same_v<T, double>);
  const hid_t type = std::is_integral_v<T> ? H5T_NATIVE_INT32 : H5T_NATIVE_DOUBLE;
  const hsize_t length = values.size();
  const Handle space(H5Screate_simple(1, &length, nullptr), name);
  const Handle dataset(
      H5Dcreate2(group.id(), name, type, space.id(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT), name);
  if (values.empty()) return;
  checked(H5Dwrite(dataset.id(), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), name);
}

void add_integer(const Handle& group, const char* name, std::int64_t value) {
  add_list(group, name, std::vector{static_cast<std::int32_t>(value)});
}

void add_problem(const Handle& file, const Compressed& w, const std::vector<double>& q,
                 const std::vector<double>& mu) {
  const Handle problem = add_group(file, "fclib_local");
  add_integer(problem, "spacedim", 3);

  const Handle matrix = add_group(problem, "W");
  add_integer(matrix, "m", std::ssize(q));
  add_integer(matrix, "n", std::ssize(q));
  add_integer(matrix, "nz", w.storage);
  add_integer(matrix, "nzmax", std::ssize(w.lines.values));
  add_list(matrix, "p", w.lines.starts);
  add_list(matrix, "i", w.lines.rows);
  add_list(matrix, "x", w.lines.values);

  const Handle vectors = add_group(problem, "vectors");
  add_list(vectors, "q", q);
  add_list(vectors, "mu", mu);
}

/// Builds the file in memory, so that it reaches the disk like every other output.
template <class T>
std::string file_image(const Compressed& w, VectorView<const T> q, VectorView<const T> mu) {
  constexpr std::string_view kSubject = "the file";
  const hdf5::Guard guard;
  const Handle access(H5Pcreate(H5P_FILE_ACCESS), kSubject);
  checked(H5Pset_fapl_core(access.id(), kImageIncrement, /*backing_store=*/false), kSubject);
  // HDF5 first loads any file of this name, so it is one that cannot exist.
  const Handle file(H5Fcreate("/dev/null/image", H5F_ACC_TRUNC, H5P_DEFAULT, access.id()),
                    kSubject);
  add_problem(file, w, {q.data(), q.data() + q.size()}, {mu.data(), mu.data() + mu.size()});
  checked(H5Fflush(file.id(), H5F_SCOPE_LOCAL), kSubject);

  const ssize_t size = checked(H5Fget_file_image(file.id(), nullptr, 0), kSubject);
  std::string image(static_cast<std::size_t>(size), '\0');
  checked(H5Fget_file_image(file.id(), image.data(), image.size()), kSubject);
  return image;
}

}  // namespace

template <class T>
void write_fclib(const std::filesystem::path& path, const FrictionProblem<T>& problem) {
  naming_file(path, [&] {
    check_sizes(problem);
    std::string image = file_image(compress(problem.matrix), problem.q, problem.mu);
    write_text(path, [&] { return std::exchange(image, {}); });
  });
}

template <class T>
void write_fclib(const std::filesystem::path& path, const SparseFrictionProblem<T>& problem) {
  naming_file(path, [&] {
    std::string image = file_image(compress(readable(problem)), problem.q, problem.mu);
    write_text(path, [&] { return std::exchange(image, {}); });
  });
}

template void write_fclib(const std::filesystem::path&, const SparseFrictionProblem<float>&);
template void write_fclib(const std::filesystem::path&, const SparseFrictionProblem<double>&);
template void write_fclib(const std::filesystem::path&, const FrictionProblem<float>&);
template void write_fclib(const std::filesystem::path&, const FrictionProblem<double>&);

}  // namespace stiction::io
