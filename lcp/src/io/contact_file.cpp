#include "io/refuse.hpp"
#include "io/stored_problem.hpp"
#include "stiction/lcp/io.hpp"

namespace stiction::io {

ProblemKind ContactFile::kind() const { return contents_->problem.kind; }

std::size_t ContactFile::rows() const { return solver_rows(contents_->problem); }

std::size_t ContactFile::file_rows() const { return io::file_rows(contents_->problem); }

const std::vector<std::string>& ContactFile::notices() const { return contents_->problem.notices; }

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
