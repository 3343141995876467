#include <utility>

#include "io/dense_arrays.hpp"
#include "io/fclib.hpp"
#include "io/matrix_market.hpp"
#include "io/mps/reader.hpp"
#include "io/refuse.hpp"
#include "io/scanner.hpp"
#include "io/siconos_lcp.hpp"
#include "io/sparse_arrays.hpp"
#include "io/stored_problem.hpp"
#include "io/text_file.hpp"
#include "io/vector_file.hpp"
#include "stiction/lcp/io.hpp"

namespace stiction::io {
namespace {

namespace fs = std::filesystem;

void refuse_rhs(const ReadOptions& options) {
  if (!options.rhs.empty()) refuse("holds its own q; only a Matrix Market file takes an rhs");
}

StoredProblem read_matrix_market_lcp(Scanner& text, const ReadOptions& options) {
  if (options.rhs.empty()) refuse("holds only the matrix M; name a file with q as rhs (--rhs)");
  LocalForm lcp{.matrix = read_matrix_market(text, kMaxDenseRows)};
  if (lcp.matrix.rows != lcp.matrix.columns) {
    refuse("the matrix of an LCP must be square, not {} x {}", lcp.matrix.rows, lcp.matrix.columns);
  }
  lcp.q = read_vector(options.rhs, lcp.matrix.rows, options.max_unpacked_bytes);
  return {.form = std::move(lcp)};
}

StoredProblem read_lcp(Scanner text, const ReadOptions& options) {
  if (text.peek().empty()) refuse("is empty");
  if (at_matrix_market(text)) return read_matrix_market_lcp(text, options);
  text.set_comment_marks("#");
  if (!parse_number(text.peek())) {
    text.fail("not an FCLIB, Siconos LCP, Matrix Market or MPS file: it begins with {}",
              quote(text.word("the size of the LCP")));
  }
  refuse_rhs(options);
  return read_siconos_lcp(text);
}

}  // namespace

std::variant<ContactFile, ProgramFile> read_problem(const fs::path& path,
                                                    const ReadOptions& options) {
  const auto contact_file = [&](StoredProblem problem) {
    using Contents = ContactFile::Contents;
    return ContactFile(std::make_shared<Contents>(Contents{path, std::move(problem)}));
  };
  return naming_file(path, [&]() -> std::variant<ContactFile, ProgramFile> {
    if (is_hdf5(path)) {
      refuse_rhs(options);
      return contact_file(read_fclib(path));
    }
    std::string text = load_text(path, options.max_unpacked_bytes);
    if (!is_mps(path, text)) return contact_file(read_lcp({path, std::move(text)}, options));
    refuse_rhs(options);
    return read_mps(path, text);
  });
}

ContactFile read_contact_problem(const fs::path& path, const ReadOptions& options) {
  const auto file = read_problem(path, options);
  if (const auto* contacts = std::get_if<ContactFile>(&file)) return *contacts;
  throw FileError(path.native(), "holds a linear or quadratic program, not a contact problem");
}

ProblemKind ContactFile::kind() const { return contents_->problem.kind; }

std::size_t ContactFile::rows() const { return solver_rows(contents_->problem); }

std::size_t ContactFile::file_rows() const { return io::file_rows(contents_->problem); }

const std::vector<std::string>& ContactFile::notices() const { return contents_->problem.notices; }

template <class T>
DenseProblem<T> ContactFile::dense() const {
  const auto arrays = naming_file(contents_->path, [&] {
    return std::make_shared<const DenseArrays<T>>(make_dense<T>(contents_->problem));
  });
  const MatrixView<T> matrix(arrays->matrix.get(), rows(), rows(), Layout::column_major);
  const auto& [q, mu, uncertainty] = arrays->vectors;
  if (kind() == ProblemKind::lcp) return {arrays, Lcp<T>{matrix, q}, uncertainty};
  return {arrays, FrictionProblem<T>{matrix, q, mu}, uncertainty};
}

template DenseProblem<float> ContactFile::dense() const;
template DenseProblem<double> ContactFile::dense() const;

template <class T>
SparseProblem<T> ContactFile::sparse() const {
  const auto arrays = naming_file(contents_->path, [&] {
    return std::make_shared<const SparseArrays<T>>(make_sparse<T>(contents_->problem));
  });
  const auto& [q, mu, uncertainty] = arrays->vectors;
  return {arrays, {{arrays->row_starts, arrays->columns, arrays->values}, q, mu}, uncertainty};
}

template SparseProblem<float> ContactFile::sparse() const;
template SparseProblem<double> ContactFile::sparse() const;

double ContactFile::density() const {
  const auto contacts = static_cast<double>(contents_->problem.mu.size());
  if (contacts == 0) return 1;
  return naming_file(contents_->path, [&] { return count_blocks(contents_->problem); }) /
         (contacts * contacts);
}

bool ContactFile::is_global() const { return io::is_global(contents_->problem); }

std::vector<double> ContactFile::to_file_order(VectorView<const double> impulses) const {
  naming_file(contents_->path, [&] { require_impulses(impulses, rows()); });
  std::vector<double> ordered(file_rows());
  for (std::size_t row = 0; row < ordered.size(); ++row) {
    ordered[row] = impulses.data()[solver_row(contents_->problem, row)];
  }
  return ordered;
}

std::vector<double> ContactFile::from_file_order(VectorView<const double> impulses) const {
  naming_file(contents_->path, [&] { require_impulses(impulses, file_rows()); });
  return in_solver_rows(contents_->problem, {impulses.data(), impulses.size()});
}

}  // namespace stiction::io
