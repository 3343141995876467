// Eigen factors, in the approximate minimum degree order of Amestoy, Davis and Duff (1996).

#include "linear/factorisation.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <Eigen/OrderingMethods>
#include <Eigen/SparseCholesky>
#include <Eigen/SparseLU>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

namespace stiction::linear {
namespace {

using Sparse = Eigen::SparseMatrix<double>;
using Unordered = Eigen::NaturalOrdering<int>;

// The factors of a matrix this full are all but dense, and dense loops are several times as fast.
constexpr double kDenseShare = 0.3;
// Below this size, the bookkeeping of a sparse factorisation costs more than the zeros.
constexpr int kLargestAlwaysDense = 48;
// Rows are exchanged only for a pivot this far below its column, so that the planned fill holds.
constexpr double kPivotThreshold = 1e-6;

bool is_dense(const SparseColumns& matrix) {
  const double size = matrix.size();
  return static_cast<double>(matrix.rows.size()) >= kDenseShare * size * size;
}

Eigen::Map<const Sparse> view_of(const SparseColumns& matrix) {
  return {matrix.size(),        matrix.size(),      matrix.starts.back(),
          matrix.starts.data(), matrix.rows.data(), matrix.values.data()};
}

// Row i of L has an entry in every column on the paths of the elimination tree that lead from the
// entries of row i of A up to i. Returns the rows below each vertex, by place in the order.
std::vector<double> count_rows_below(const SparseColumns& graph, std::span<const int> widths,
                                     std::span<const int> order, double most_entries) {
  const int size = graph.size();
  std::vector<int> place(size);
  for (int i = 0; i < size; ++i) place[order[i]] = i;
  std::vector<int> parent(size, -1);
  std::vector<int> seen_from(size, -1);
  std::vector<double> below(size);
  double entries = 0;
  for (int i = 0; i < size && entries <= most_entries; ++i) {
    const int vertex = order[i];
    for (int k = graph.starts[vertex]; k < graph.starts[vertex + 1]; ++k) {
      for (int j = place[graph.rows[k]]; j < i && seen_from[j] != i; j = parent[j]) {
        if (parent[j] < 0) parent[j] = i;
        seen_from[j] = i;
        below[j] += widths[vertex];
        entries += widths[vertex] * widths[order[j]];
      }
    }
  }
  return below;
}

/// The pattern of A + Aᵀ.
SparseColumns undirected(const SparseColumns& graph) {
  const Sparse transposed = view_of(graph).transpose();
  SparseColumns both;
  ColumnBuilder builder(both, graph.size());
  for (int j = 0; j < graph.size(); ++j) {
    builder.add(j, 1);
    for (int k = graph.starts[j]; k < graph.starts[j + 1]; ++k) builder.add(graph.rows[k], 1);
    for (Sparse::InnerIterator entry(transposed, j); entry; ++entry) builder.add(entry.index(), 1);
    std::sort(both.rows.begin() + both.starts.back(), both.rows.end());
    builder.end_column();
  }
  return both;
}

}  // namespace

Elimination plan_elimination(const SparseColumns& graph, std::span<const int> widths,
                             double most_entries) {
  Elimination plan;
  if (is_dense(graph)) {
    plan.order.resize(graph.size());
    std::iota(plan.order.begin(), plan.order.end(), 0);
    const double rows = std::accumulate(widths.begin(), widths.end(), 0.0);
    plan.entries = rows * rows / 2;
    plan.multiplications = rows * rows * rows / 3;
    return plan;
  }
  const SparseColumns both = undirected(graph);
  Eigen::AMDOrdering<int>::PermutationType order;
  Eigen::AMDOrdering<int>()(Sparse(view_of(both)), order);
  plan.order.assign(order.indices().begin(), order.indices().end());
  const std::vector<double> below = count_rows_below(both, widths, plan.order, most_entries);
  for (int i = 0; i < graph.size(); ++i) {
    const double width = widths[plan.order[i]];
    const double height = below[i] + (width + 1) / 2;
    plan.entries += width * height;
    plan.multiplications += width * height * height;
  }
  return plan;
}

struct Factorisation::Factors {
  enum class Kind : std::uint8_t { dense_lu, sparse_ldlt, sparse_lu };

  Kind kind = Kind::dense_lu;
  Eigen::MatrixXd dense;
  Eigen::PartialPivLU<Eigen::MatrixXd> dense_lu;
  Sparse sparse;
  Eigen::SimplicialLDLT<Sparse, Eigen::Upper, Unordered> sparse_ldlt;
  Eigen::SparseLU<Sparse, Unordered> sparse_lu;
  Eigen::VectorXd right_side;

  bool factor_dense(const SparseColumns& matrix) {
    kind = Kind::dense_lu;
    dense.setZero(matrix.size(), matrix.size());
    for (int j = 0; j < matrix.size(); ++j) {
      for (int k = matrix.starts[j]; k < matrix.starts[j + 1]; ++k) {
        dense(matrix.rows[k], j) = matrix.values[k];
      }
    }
    if (matrix.size() == 0) return true;
    dense_lu.compute(dense);
    return (dense_lu.matrixLU().diagonal().array() != 0).all();
  }

  // Without pivoting, LDLᵀ is stable only for a definite matrix.
  bool factor_definite() {
    kind = Kind::sparse_ldlt;
    sparse_ldlt.compute(sparse);
    return sparse_ldlt.info() == Eigen::Success && (sparse_ldlt.vectorD().array() > 0).all();
  }

  bool factor_general() {
    kind = Kind::sparse_lu;
    sparse_lu.isSymmetric(true);
    sparse_lu.setPivotThreshold(kPivotThreshold);
    sparse_lu.compute(sparse);
    return sparse_lu.info() == Eigen::Success;
  }
};

Factorisation::Factorisation() : factors_(std::make_unique<Factors>()) {}
Factorisation::~Factorisation() = default;

bool Factorisation::factor(const SparseColumns& matrix, bool symmetric) {
  Factors& factors = *factors_;
  if (matrix.size() <= kLargestAlwaysDense || is_dense(matrix)) return factors.factor_dense(matrix);
  Sparse& sparse = factors.sparse;
  sparse.resize(matrix.size(), matrix.size());
  sparse.resizeNonZeros(matrix.starts.back());
  std::copy(matrix.starts.begin(), matrix.starts.end(), sparse.outerIndexPtr());
  std::copy(matrix.rows.begin(), matrix.rows.end(), sparse.innerIndexPtr());
  std::copy(matrix.values.begin(), matrix.values.end(), sparse.valuePtr());
  return (symmetric && factors.factor_definite()) || factors.factor_general();
}

void Factorisation::solve(std::span<double> x) {
  if (x.empty()) return;
  Factors& factors = *factors_;
  Eigen::Map<Eigen::VectorXd> answer(x.data(), static_cast<Eigen::Index>(x.size()));
  factors.right_side = answer;
  switch (factors.kind) {
    case Factors::Kind::dense_lu:
      answer = factors.dense_lu.solve(factors.right_side);
      break;
    case Factors::Kind::sparse_ldlt:
      answer = factors.sparse_ldlt.solve(factors.right_side);
      break;
    case Factors::Kind::sparse_lu:
      answer = factors.sparse_lu.solve(factors.right_side);
      break;
  }
}

}  // namespace stiction::linear
