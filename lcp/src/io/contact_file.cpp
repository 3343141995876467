#include "io/dense_arrays.hpp"
#include "io/refuse.hpp"
#include "io/sparse_arrays.hpp"
#include "io/stored_problem.hpp"
#include "stiction/lcp/io.hpp"

namespace stiction::io {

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
