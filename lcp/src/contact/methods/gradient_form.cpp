// Each form of problem as gradient steps take it. A problem of bodies stays in its two factors,
// W = J (M⁻¹Jᵀ), which have a tenth or less of the entries of a pile's W.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "contact/methods/forms.hpp"
#include "contact/methods/laws.hpp"
#include "contact/methods/zero_rows.hpp"

namespace stiction::methods {
namespace {

using kernels::GradientProblem;
using kernels::Linearised;
using kernels::TripleRows;

constexpr double kBytesPerColumn = sizeof(int) + 3 * sizeof(double);
constexpr int kTwistFreedoms = 6;

int triples_in(int rows) { return (rows + 2) / 3; }

/// Appends triples of rows whose entries arrive as terms, in any order.
class TripleBuilder {
 public:
  /// Throws InputError unless `most_columns`, in all the triples together, would fit.
  TripleBuilder(TripleRows& matrix, int width, double most_columns)
      : matrix_(&matrix), place_(width, -1) {
    if (most_columns > std::numeric_limits<int>::max() / 2.0) {
      throw InputError("W has too many entries for gradient steps");
    }
    require_memory(kBytesPerColumn * most_columns, "the copy of W for gradient steps");
    matrix.columns.reserve(static_cast<std::size_t>(most_columns));
    for (Values& row : matrix.values) row.reserve(matrix.columns.capacity());
  }

  void add(int row, int column, double term) {
    if (term == 0) return;
    if (place_[column] < matrix_->starts.back()) {
      place_[column] = static_cast<int>(matrix_->columns.size());
      matrix_->columns.push_back(column);
      for (Values& values : matrix_->values) values.push_back(0);
    }
    matrix_->values[row % 3][place_[column]] += term;
  }

  void end_triple() { matrix_->starts.push_back(static_cast<int>(matrix_->columns.size())); }

 private:
  TripleRows* matrix_;
  std::vector<int> place_;  ///< Of each column's latest entry.
};

TripleRows transposed(const TripleRows& matrix, int width) {
  std::vector<int> starts(triples_in(width) + 1);
  for (const int column : matrix.columns) ++starts[column / 3];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::array<int, 2>> by_column(matrix.columns.size());
  for (int triple = matrix.triples() - 1; triple >= 0; --triple) {
    for (int at = matrix.starts[triple]; at < matrix.starts[triple + 1]; ++at) {
      by_column[--starts[matrix.columns[at] / 3]] = {triple, at};
    }
  }
  TripleRows turned;
  TripleBuilder builder(turned, 3 * matrix.triples(), static_cast<double>(by_column.size()));
  for (int group = 0; group < triples_in(width); ++group) {
    for (int next = starts[group]; next < starts[group + 1]; ++next) {
      const auto [triple, at] = by_column[next];
      for (int k = 0; k < 3; ++k) {
        builder.add(matrix.columns[at], 3 * triple + k, matrix.values[k][at]);
      }
    }
    builder.end_triple();
  }
  return turned;
}

/// |A| x
Values absolute_product(const TripleRows& matrix, const Values& x) {
  Values sums(3 * matrix.triples());
  for (int row = 0; row < std::ssize(sums); ++row) {
    const Values& values = matrix.values[row % 3];
    double sum = 0;
    for (int at = matrix.starts[row / 3]; at < matrix.starts[row / 3 + 1]; ++at) {
      sum += std::abs(values[at]) * x[matrix.columns[at]];
    }
    sums[row] = sum;
  }
  return sums;
}

// Gershgorin's bound, after scaling W to a diagonal d of ones. It shortens the steps where many
// contacts share a body, and nowhere else:
//
//   P_i = Σ_j |W_ij| √(d_i/d_j)
void find_bounds(GradientProblem& problem) {
  auto& rows = problem.rows;
  double largest = 0;
  for (const auto& row : rows) largest = std::max(largest, row.diagonal);
  if (largest == 0) largest = 1;
  Values weights(rows.size());
  std::ranges::transform(rows, weights.begin(), [&](const auto& row) {
    return 1 / std::sqrt(row.diagonal > 0 ? row.diagonal : largest);
  });
  const Values sums = absolute_product(problem.outer, problem.inner.triples() > 0
                                                          ? absolute_product(problem.inner, weights)
                                                          : weights);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].bound = sums[i] / weights[i] + rows[i].compliance;
  }
  for (std::size_t i = 0; i < 3 * problem.mu.size(); i += 3) {
    rows[i].bound = rows[i + 1].bound = rows[i + 2].bound =
        std::max({rows[i].bound, rows[i + 1].bound, rows[i + 2].bound});
  }
  for (auto& row : rows) row.bound = row.bound > 0 ? row.bound : largest;
}

/// Without its matrices, and padded with rows that cannot move.
GradientProblem begin_problem(System laws) {
  GradientProblem problem{.rows = std::vector<GradientProblem::Row>(3 * triples_in(laws.rows()))};
  for (int row = 0; row < laws.rows(); ++row) {
    problem.rows[row].q = laws.q[row];
    problem.rows[row].rounding = laws.rounding[laws.constraint_of(row)];
  }
  laws.bounds.resize(problem.rows.size() - laws.first_bounded_row());
  problem.mu = std::move(laws.mu);
  problem.bounds = std::move(laws.bounds);
  return problem;
}

/// `each(triple, visit)` calls `visit(row, column, value)` for the entries of three rows of W.
template <class T, class Input, class Each>
GradientProblem with_matrix(const Input& input, double most_columns, Each each) {
  System laws = laws_of(input);
  const ZeroRows<T> zero(laws.rows(), [&](auto visit) { for_each_entry(input.in_place(), visit); });
  laws = zero.without_their_drive(std::move(laws));
  GradientProblem problem = begin_problem(laws);
  TripleBuilder builder(problem.outer, laws.rows(), most_columns);
  for (int triple = 0; triple < triples_in(laws.rows()); ++triple) {
    each(triple, [&](int row, int column, double value) {
      value = zero.entry(row, column, value);
      builder.add(row, column, value);
      if (row == column) problem.rows[row].diagonal = value;
    });
    builder.end_triple();
  }
  find_bounds(problem);
  return problem;
}

/// Adds a row of J and a row of (M⁻¹Jᵀ)ᵀ for one side of a constraint.
void add_side(const Linearised::Side& side, int own_row, int row, int first_freedom,
              TripleBuilder& jacobian, TripleBuilder& response) {
  for (int k = 0; k < 3; ++k) {
    const int linear = kTwistFreedoms * side.body + k;
    jacobian.add(row, linear, side.jacobian[own_row].linear[k]);
    jacobian.add(row, linear + 3, side.jacobian[own_row].angular[k]);
    response.add(row, linear, side.response[own_row].linear[k]);
    response.add(row, linear + 3, side.response[own_row].angular[k]);
  }
  for (const Linearised::Freedom& freedom : side.freedoms) {
    jacobian.add(row, first_freedom, freedom.jacobian[own_row]);
    response.add(row, first_freedom++, freedom.response[own_row]);
  }
}

GradientProblem with_factors(const System& laws, const Constraints& constraints) {
  // The freedoms of articulations follow those of all the rigid bodies.
  int freedoms = kTwistFreedoms * constraints.world().bodies.count;
  std::vector<int> first_freedoms(constraints.world().bodies.count);
  double most_columns = 0;
  for (int index = 0; index < constraints.size(); ++index) {
    for (const Linearised::Side& side : constraints[index].sides) {
      most_columns += static_cast<double>(kTwistFreedoms + side.freedoms.size());
      if (side.freedoms.empty() || first_freedoms[side.body] > 0) continue;
      first_freedoms[side.body] = freedoms;
      freedoms += static_cast<int>(side.freedoms.size());
    }
  }

  GradientProblem problem = begin_problem(laws);
  TripleRows responses;
  TripleBuilder jacobian(problem.outer, freedoms, most_columns);
  TripleBuilder response(responses, freedoms, most_columns);
  for (int index = 0; index < constraints.size(); ++index) {
    const Linearised& terms = constraints[index];
    const auto block = constraints.block(index, index);
    for (int k = 0, row = laws.first_row_of(index); k < laws.width_of(index); ++k, ++row) {
      problem.rows[row].compliance = terms.compliance[k];
      problem.rows[row].diagonal = block[4 * k];
      for (const Linearised::Side& side : terms.sides) {
        if (side.body == kGround) continue;
        add_side(side, k, row, first_freedoms[side.body], jacobian, response);
      }
      if (row % 3 != 2 && row != laws.rows() - 1) continue;
      jacobian.end_triple();
      response.end_triple();
    }
  }
  problem.inner = transposed(responses, freedoms);
  find_bounds(problem);
  return problem;
}

}  // namespace

template <class T>
GradientProblem gradient_form_of(const DenseInput<T>& input) {
  const kernels::DenseProblem<T> problem = input.in_place();
  const double full = static_cast<double>(triples_in(problem.rows)) * problem.rows;
  const double most_columns = std::min(full, most_entries_of(input));
  return with_matrix<T>(input, most_columns, [&](int triple, auto visit) {
    const int end = std::min(3 * triple + 3, problem.rows);
    for (int column = 0; column < problem.rows; ++column) {
      for (int row = 3 * triple; row < end; ++row) visit(row, column, problem.at(row, column));
    }
  });
}

template <class T>
GradientProblem gradient_form_of(const SparseInput<T>& input) {
  const kernels::SparseProblem<T> problem = input.in_place();
  return with_matrix<T>(input, 3.0 * problem.capacity,
                        [&](int contact, auto visit) { for_each_entry(problem, contact, visit); });
}

template <class T>
GradientProblem gradient_form_of(const BodyInput<T>& input) {
  const Constraints constraints(input.problem);
  return with_factors(laws_of(input.problem, constraints), constraints);
}

template GradientProblem gradient_form_of(const DenseInput<float>&);
template GradientProblem gradient_form_of(const DenseInput<double>&);
template GradientProblem gradient_form_of(const SparseInput<float>&);
template GradientProblem gradient_form_of(const SparseInput<double>&);
template GradientProblem gradient_form_of(const BodyInput<float>&);
template GradientProblem gradient_form_of(const BodyInput<double>&);

}  // namespace stiction::methods
