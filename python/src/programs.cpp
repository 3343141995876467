// Programs in the form of SciPy's linprog. NumPy would take longer to rearrange a small one than
// the solver takes to solve it.

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "bindings.hpp"
#include "compressed_rows.hpp"
#include "stiction/lcp/lp_solver.hpp"
#include "stiction/lcp/qp_solver.hpp"

namespace stiction::python {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// SciPy's users compare with an exact vertex.
constexpr double kLinprogTolerance = 1e-8;

/// A and b.
using Constraints = std::optional<std::pair<CompressedRows::Block, Input>>;

/// The inequalities and then the equalities, with two bounds for each row and column.
class StackedProgram {
 public:
  /// `bounds` has a pair for each column, or one for all. NaN is no bound.
  StackedProgram(VectorView<const double> cost, VectorView<const double> bounds)
      : cost_(cost), hessian_(cost.size()), matrix_(cost.size()) {
    require(bounds.size() == 2 || bounds.size() == 2 * cost.size(), "bounds has the wrong size");
    for (std::size_t column = 0; column < cost.size(); ++column) {
      const double* pair = bounds.data() + (bounds.size() == 2 ? 0 : 2 * column);
      lower_.push_back(std::isnan(pair[0]) ? -kInfinity : pair[0]);
      upper_.push_back(std::isnan(pair[1]) ? kInfinity : pair[1]);
    }
  }

  void set_hessian(const CompressedRows::Block& block) { hessian_.append(block); }

  void add_rows(const Constraints& constraints, bool equalities) {
    if (!constraints) return;
    matrix_.append(constraints->first);
    const VectorView<const double> b = host_view_of<double>(constraints->second);
    row_upper_.insert(row_upper_.end(), b.data(), b.data() + b.size());
    if (equalities) row_lower_.insert(row_lower_.end(), b.data(), b.data() + b.size());
    row_lower_.resize(row_upper_.size(), -kInfinity);
  }

  /// `answer` has five vectors for the columns: x, its distances from the lower and the upper
  /// bounds, and their multipliers. Two for the rows follow: b − A x, and the multipliers.
  [[nodiscard]] Result solve(const Call& call, VectorView<double> answer) const {
    const std::size_t n = cost_.size();
    const std::size_t m = matrix_.rows();
    require(answer.size() == 5 * n + 2 * m, "an answer has the wrong size");
    const QuadraticProgram<double> program{
        hessian_.rows() > 0 ? hessian_.view() : SparseMatrixView<double>{n, n},
        {cost_, matrix_.view(), row_lower_, row_upper_, lower_, upper_}};
    const Result result = solve_program(
        call, program,
        {part_of(answer, 0, n), part_of(answer, 5 * n + m, m), part_of(answer, 3 * n, n)});

    double* x = answer.data();
    for (std::size_t j = 0; j < n; ++j) {
      const double reduced_cost = x[3 * n + j];
      x[n + j] = x[j] - lower_[j];
      x[2 * n + j] = upper_[j] - x[j];
      x[3 * n + j] = std::max(reduced_cost, 0.0);
      x[4 * n + j] = std::min(reduced_cost, 0.0);
    }
    for (std::size_t i = 0; i < m; ++i) x[5 * n + i] = row_upper_[i] - matrix_.row_times(i, x);
    return result;
  }

 private:
  VectorView<const double> cost_;
  CompressedRows hessian_;
  CompressedRows matrix_;
  std::vector<double> row_lower_;
  std::vector<double> row_upper_;
  std::vector<double> lower_;
  std::vector<double> upper_;
};

nb::tuple solve_stacked(const std::optional<CompressedRows::Block>& hessian, const Input& cost,
                        const Constraints& inequalities, const Constraints& equalities,
                        const Input& bounds, const Output& answer, const Place& place,
                        const nb::dict& options) {
  Call call(options, place, lp_settings(kLinprogTolerance));
  return call.solve([&] {
    StackedProgram program(host_view_of<double>(cost), host_view_of<double>(bounds));
    if (hessian) program.set_hessian(*hessian);
    program.add_rows(inequalities, false);
    program.add_rows(equalities, true);
    return program.solve(call, host_view_of<double>(answer));
  });
}

}  // namespace

Result solve_program(const Call& call, const QuadraticProgram<double>& program,
                     const ProgramSolution<double>& solution) {
  if (program.hessian.values.empty()) {
    return LpSolver<double>(call.device(), call.settings()).solve(program.linear, solution);
  }
  return QpSolver<double>(call.device(), call.settings()).solve(program, solution);
}

void bind_programs(nb::module_& module) {
  using nb::arg;
  module.def("solve_stacked", solve_stacked, arg("hessian").none(), arg("cost"),
             arg("inequalities").none(), arg("equalities").none(), arg("bounds"), arg("answer"),
             arg("place"), arg("options"));
}

}  // namespace stiction::python
