#include "stiction/lcp/assembly.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "available_memory.hpp"
#include "contact/body_input.hpp"
#include "contact/host_operator.hpp"
#include "messages.hpp"
#include "stiction/kernels/internal/sparse.hpp"
#include "stiction/lcp/certificate.hpp"

namespace stiction {
namespace {

using kernels::kBlockEntries;
using kernels::math::Block;

template <class T>
std::vector<T> zero_matrix(std::size_t rows) {
  require_memory(std::pow(rows, 2) * sizeof(T), sentence("a dense ", rows, " x ", rows, " matrix"));
  return std::vector<T>(rows * rows);
}

/// Throws InputError unless the problem is one valid world in host memory.
template <class T>
BodyProblem<T> checked(const BodyProblem<T>& problem) {
  require_one_world(problem.worlds, "assembly");
  require_usable_arrays(problem);
  if (has_device_arrays(problem)) throw InputError("assembly needs its arrays in host memory");
  solution_error(problem, std::vector<T>(problem.impulse_count()));
  return problem;
}

}  // namespace

// W is symmetric, so the operator's lines serve as its rows.
template <class T>
SparseFrictionArrays<T> assemble(const BodyProblem<T>& problem) {
  SpareAnswer<T> spare(checked(problem));
  const HostOperator host(in_place(spare.input()), problem.impulse_count());
  const int contacts = host.op.contacts();
  if (const int rows = host.op.constraints() - contacts; rows > 0) {
    throw InputError(sentence("rows has ", rows, " entries, but a friction problem has only ",
                              "contacts; assemble_frictionless takes both"));
  }
  double blocks = 0;
  for (int row = 0; row < contacts; ++row) blocks += host.op.most_entries(row) / kBlockEntries;
  if (blocks > kMaxSparseBlocks) {
    throw InputError(sentence("W has up to ", blocks, " blocks, past the limit of ",
                              kMaxSparseBlocks, "; a body with k contacts makes k^2 of them"));
  }
  require_memory(blocks * (sizeof(int) + kBlockEntries * sizeof(T)), "W");

  SparseFrictionArrays<T> sparse;
  sparse.columns.reserve(static_cast<std::size_t>(blocks));
  sparse.values.reserve(kBlockEntries * sparse.columns.capacity());
  std::vector<Block> sums(contacts);
  for (int row = 0; row < contacts; ++row) {
    host.op.for_each_block(row, [&](int column, const Block& term) {
      sparse.columns.push_back(column);
      for (int k = 0; k < 3; ++k) sums[column][k] = kernels::math::plus(sums[column][k], term[k]);
    });
    const auto first = sparse.columns.begin() + sparse.row_starts.back();
    std::sort(first, sparse.columns.end());
    sparse.columns.erase(std::unique(first, sparse.columns.end()), sparse.columns.end());
    for (const int column : std::span(sparse.columns).subspan(sparse.row_starts.back())) {
      for (const Vector3<double>& line : std::exchange(sums[column], {})) {
        sparse.values.insert(sparse.values.end(), line.begin(), line.end());
      }
    }
    sparse.row_starts.push_back(static_cast<int>(sparse.columns.size()));
    const Vector3<double> q = host.law(row).q;
    sparse.q.insert(sparse.q.end(), q.begin(), q.end());
    sparse.mu.push_back(host.op.form.contacts[row].mu);
  }
  return sparse;
}

template <class T>
BoxedLcpArrays<T> assemble_frictionless(const BodyProblem<T>& problem) {
  SpareAnswer<T> spare(checked(problem));
  const HostOperator host(in_place(spare.input()), problem.impulse_count());
  const std::size_t size = host.op.constraints();
  BoxedLcpArrays<T> lcp{.matrix = zero_matrix<T>(size)};
  std::vector<double> sums;
  for (int column = 0; column < host.op.constraints(); ++column) {
    sums.assign(size, 0);
    host.op.for_each_block(column, [&](int row, const Block& term) { sums[row] += term[0][0]; });
    std::ranges::copy(sums, lcp.matrix.begin() + column * size);
    const kernels::math::ConstraintLaw law = host.law(column);
    const bool unilateral = law.is_contact && !law.idle;
    lcp.q.push_back(static_cast<T>(law.q[0]));
    lcp.lower.push_back(static_cast<T>(law.bounds.lower));
    lcp.upper.push_back(static_cast<T>(unilateral ? HUGE_VAL : law.bounds.upper));
    lcp.scaled_by.push_back(law.bounds.scaled_by >= 0 ? law.bounds.scaled_by / 3 : -1);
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
