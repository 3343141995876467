#include "stiction/lcp/assembly.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <span>

#include "available_memory.hpp"
#include "contact/body_input.hpp"
#include "contact/messages.hpp"
#include "stiction/kernels/internal/linearise.hpp"
#include "stiction/kernels/internal/sparse.hpp"
#include "stiction/lcp/certificate.hpp"

namespace stiction {
namespace {

using kernels::kBlockEntries;
using kernels::Linearised;

/// One checked world, and for each of its bodies the constraints that can move it.
class Constraints {
 public:
  template <class T>
  explicit Constraints(const BodyProblem<T>& problem) {
    require_one_world(problem.worlds, "assembly");
    if (any_on_device(problem.bodies, problem.contacts, problem.rows, problem.worlds,
                      problem.articulations, problem.columns)) {
      throw InputError("assembly needs its arrays in host memory");
    }
    const auto count = static_cast<double>(problem.contacts.size() + problem.rows.size());
    require_memory(count * sizeof(Linearised), "the Jacobian");
    std::vector<T> impulses(problem.impulse_count());
    solution_error(problem, impulses);  // throws for any bad value

    std::vector<Twist<T>> velocities(problem.bodies.size());
    const kernels::BodyForm<T> form = BodyInput<T>(problem, impulses, velocities).in_place();
    world_ = form.world(0);
    all_ = kernels::linearise(form);
    at_body_.resize(problem.bodies.size());
    for (int index = 0; index < size(); ++index) {
      for (const Linearised::Side& side : all_[index].sides) {
        if (side.body != kGround) at_body_[side.body].push_back(index);
      }
    }
  }

  [[nodiscard]] const World& world() const { return world_; }
  [[nodiscard]] int size() const { return static_cast<int>(all_.size()); }
  [[nodiscard]] const Linearised& operator[](int index) const { return all_[index]; }

  /// Appends the columns of a constraint's blocks, in ascending order.
  void add_neighbours(int index, std::vector<int>& columns) const {
    const auto a = at(all_[index].sides[0].body);
    const auto b = at(all_[index].sides[1].body);
    std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(columns));
  }

  /// At most twice the true count, and known at once however large it is.
  [[nodiscard]] double most_blocks() const {
    double blocks = 0;
    for (const std::vector<int>& some : at_body_) blocks += std::pow(some.size(), 2);
    return blocks;
  }

  [[nodiscard]] std::array<double, kBlockEntries> block(int row, int column) const {
    std::array<double, kBlockEntries> entries = coupling(all_[row], all_[column]);
    for (int k = 0; k < 3 && row == column; ++k) entries[4 * k] += all_[row].compliance[k];
    return entries;
  }

 private:
  [[nodiscard]] std::span<const int> at(int body) const {
    return body == kGround ? std::span<const int>() : at_body_[body];
  }

  World world_;
  std::vector<Linearised> all_;
  std::vector<std::vector<int>> at_body_;
};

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
