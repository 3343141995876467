#include "fuzz/contact_checks.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "fuzz/harness.hpp"
#include "stiction/lcp/io.hpp"

namespace stiction::fuzz {
namespace {

/// A short file may rightly describe a large dense matrix, which would only slow the search.
constexpr std::size_t kMostDenseRows = 96;

template <class T>
std::span<const T> checked_matrix(const io::DenseProblem<T>& dense, std::size_t rows) {
  return std::visit(
      [rows](const auto& problem) {
        require(problem.q.size() == rows, "q has an entry for each row");
        require_finite(span_of(problem.q));
        const std::span<const T> matrix(problem.matrix.data(), rows * rows);
        require_finite(matrix);
        return matrix;
      },
      dense.view());
}

template <class T>
std::vector<T> by_columns(const BlockMatrixView<T>& blocks, std::size_t rows) {
  const auto starts = span_of(blocks.row_starts);
  const auto columns = span_of(blocks.columns);
  std::vector<T> matrix(rows * rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t first = starts[row / 3];
    for (std::size_t block = first; std::cmp_less(block, starts[row / 3 + 1]); ++block) {
      require(block == first || columns[block - 1] < columns[block], "a row's blocks ascend");
      for (std::size_t k = 0; k < 3; ++k) {
        matrix.at((3 * std::size_t(columns[block]) + k) * rows + row) =
            span_of(blocks.values)[9 * block + 3 * (row % 3) + k];
      }
    }
  }
  return matrix;
}

template <class T>
void check_forms(const io::ContactFile& file) {
  const auto sparse = unless_refused([&] { return file.sparse<T>(); });
  if (file.rows() > kMostDenseRows) return;
  const auto dense = unless_refused([&] { return file.dense<T>(); });
  require(sparse.has_value() == (dense && file.kind() == io::ProblemKind::friction),
          "a friction problem has both forms or neither");
  if (!dense) return;
  const std::span<const T> matrix = checked_matrix(*dense, file.rows());
  if (!sparse) return;
  require_finite(span_of(sparse->view().mu));
  require(std::ranges::equal(matrix, by_columns(sparse->view().matrix, file.rows())),
          "both forms hold the same matrix");
}

}  // namespace

bool read_and_check_contacts(const std::filesystem::path& path, const std::filesystem::path& rhs) {
  const auto file = unless_refused([&] {
    return io::read_contact_problem(path, {.rhs = rhs, .max_unpacked_bytes = kMaxUnpackedBytes});
  });
  if (!file) return false;
  require_printable(file->notices());
  require(file->density() >= 0 && file->density() <= 1, "the density is a share");
  check_forms<double>(*file);
  check_forms<float>(*file);
  return true;
}

}  // namespace stiction::fuzz
