#include "qp/diagnosis.hpp"

#include <cmath>

#include "program/natural_sizes.hpp"

namespace stiction::programs {
namespace {

Matrix without_entries(int size) { return {size, std::vector<int>(size + 1)}; }

void copy_entries(const Matrix& from, int i, Matrix& to) {
  for (int k = from.starts[i]; k < from.starts[i + 1]; ++k) {
    to.append(from.indices[k], from.values[k]);
  }
}

}  // namespace

// Each finite row bound gets a column that can make up for it, in the row's natural size.
Program least_violation(const Program& program) {
  const Values sizes = natural_sizes(program);
  Program elastic{.cost = Values(program.columns()),
                  .row_lower = program.row_lower,
                  .row_upper = program.row_upper,
                  .lower = program.lower,
                  .upper = program.upper};
  int columns = program.columns();
  for (int i = 0; i < program.rows(); ++i) {
    const double size = sizes[program.columns() + i];
    copy_entries(program.matrix, i, elastic.matrix);
    if (std::isfinite(program.row_lower[i])) elastic.matrix.append(columns++, size);
    if (std::isfinite(program.row_upper[i])) elastic.matrix.append(columns++, -size);
    elastic.matrix.end_row();
  }
  elastic.matrix.columns = columns;
  elastic.hessian = without_entries(columns);
  elastic.cost.resize(columns, 1);
  elastic.lower.resize(columns, 0);
  elastic.upper.resize(columns, kInfinity);
  return elastic;
}

Program steepest_recession(const Program& program) {
  const int n = program.columns();
  const auto at_origin = [](double bound) { return std::isfinite(bound) ? 0 : bound; };
  Program cone{.hessian = without_entries(n), .matrix = program.matrix, .cost = program.cost};
  for (int i = 0; i < program.rows(); ++i) {
    cone.row_lower.push_back(at_origin(program.row_lower[i]));
    cone.row_upper.push_back(at_origin(program.row_upper[i]));
  }
  for (int j = 0; j < n; ++j) {
    if (program.hessian.starts[j] == program.hessian.starts[j + 1]) continue;
    copy_entries(program.hessian, j, cone.matrix);
    cone.matrix.end_row();
  }
  cone.row_lower.resize(cone.rows(), 0);
  cone.row_upper.resize(cone.rows(), 0);
  cone.lower = cone.upper = Values(n);
  const Values sizes = natural_sizes(cone);
  for (int j = 0; j < n; ++j) {
    if (std::isinf(program.lower[j])) cone.lower[j] = -sizes[j];
    if (std::isinf(program.upper[j])) cone.upper[j] = sizes[j];
  }
  return cone;
}

}  // namespace stiction::programs
