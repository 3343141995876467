#include "stiction/lcp/assembly.hpp"

#include <algorithm>
#include <cmath>

#include "available_memory.hpp"
#include "contact/constraints.hpp"
#include "messages.hpp"
#include "stiction/kernels/internal/sparse.hpp"
#include "stiction/lcp/certificate.hpp"

namespace stiction {
namespace {

using kernels::kBlockEntries;

template <class T>
std::vector<T> zero_matrix(std::size_t rows) {
  require_memory(std::pow(rows, 2) * sizeof(T), sentence("a dense ", rows, " x ", rows, " matrix"));
  return std::vector<T>(rows * rows);
}

template <class T>
void add_bounds(BoxedLcpArrays<T>& lcp, const BoundedRow<T>& row, bool idle) {
  lcp.lower.push_back(idle ? 0 : row.lower);
  lcp.upper.push_back(idle ? 0 : row.upper);
  lcp.scaled_by.push_back(row.scaled_by);
}

}  // namespace

template <class T>
SparseFrictionArrays<T> assemble(const BodyProblem<T>& problem) {
  const Constraints contacts(problem);
  if (const int rows = contacts.world().rows.count; rows > 0) {
    throw InputError(sentence("rows has ", rows, " entries, but a friction problem has only ",
                              "contacts; assemble_frictionless takes both"));
  }
  const double blocks = contacts.most_blocks();
  if (blocks > kMaxSparseBlocks) {
    throw InputError(sentence("W has up to ", blocks, " blocks, past the limit of ",
                              kMaxSparseBlocks, "; a body with k contacts makes k^2 of them"));
  }
  require_memory(blocks * (sizeof(int) + kBlockEntries * sizeof(T)), "W");

  SparseFrictionArrays<T> sparse;
  sparse.columns.reserve(static_cast<std::size_t>(blocks));
  sparse.values.reserve(kBlockEntries * sparse.columns.capacity());
  for (int row = 0; row < contacts.size(); ++row) {
    contacts.add_neighbours(row, sparse.columns);
    sparse.row_starts.push_back(static_cast<int>(sparse.columns.size()));
    for (int at = sparse.row_starts[row]; at < sparse.row_starts[row + 1]; ++at) {
      const auto block = contacts.block(row, sparse.columns[at]);
      sparse.values.insert(sparse.values.end(), block.begin(), block.end());
    }
    sparse.q.insert(sparse.q.end(), contacts[row].q.begin(), contacts[row].q.end());
    sparse.mu.push_back(problem.contacts.data()[contacts.world().contacts.first + row].mu);
  }
  return sparse;
}

template <class T>
BoxedLcpArrays<T> assemble_frictionless(const BodyProblem<T>& problem) {
  const Constraints constraints(problem);
  const World& world = constraints.world();
  const std::size_t size = constraints.size();
  BoxedLcpArrays<T> lcp{.matrix = zero_matrix<T>(size)};
  std::vector<int> columns;
  for (int row = 0; row < constraints.size(); ++row) {
    columns.clear();
    constraints.add_neighbours(row, columns);
    for (const int column : columns) {
      lcp.matrix[column * size + row] = static_cast<T>(constraints.block(row, column)[0]);
    }
    lcp.q.push_back(static_cast<T>(constraints[row].q[0]));
    const int bounded = row - world.contacts.count;
    add_bounds(
        lcp,
        bounded < 0 ? BoundedRow<T>{.lower = 0} : problem.rows.data()[world.rows.first + bounded],
        constraints[row].idle());
  }
  return lcp;
}

template <class T>
FrictionArrays<T> to_dense(const SparseFrictionProblem<T>& problem) {
  const auto& [row_starts, columns, values] = problem.matrix;
  if (any_on_device(row_starts, columns, values, problem.q, problem.mu)) {
    throw InputError("to_dense needs its arrays in host memory");
  }
  const std::size_t size = problem.q.size();
  FrictionArrays<T> dense{.matrix = zero_matrix<T>(size), .q = std::vector<T>(size)};
  solution_error(problem, dense.q);  // throws for any bad index or value
  std::copy_n(problem.q.data(), size, dense.q.begin());
  dense.mu.assign(problem.mu.data(), problem.mu.data() + problem.mu.size());
  for (std::size_t row = 0; row < dense.mu.size(); ++row) {
    for (std::ptrdiff_t at = row_starts.data()[row]; at < row_starts.data()[row + 1]; ++at) {
      T* corner = dense.matrix.data() + 3 * (columns.data()[at] * size + row);
      for (int entry = 0; entry < kBlockEntries; ++entry) {
        corner[entry % 3 * size + entry / 3] = values.data()[kBlockEntries * at + entry];
      }
    }
  }
  return dense;
}

template SparseFrictionArrays<float> assemble(const BodyProblem<float>&);
template SparseFrictionArrays<double> assemble(const BodyProblem<double>&);
template BoxedLcpArrays<float> assemble_frictionless(const BodyProblem<float>&);
template BoxedLcpArrays<double> assemble_frictionless(const BodyProblem<double>&);
template FrictionArrays<float> to_dense(const SparseFrictionProblem<float>&);
template FrictionArrays<double> to_dense(const SparseFrictionProblem<double>&);

}  // namespace stiction
