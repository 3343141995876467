#include "contact/methods/system.hpp"

#include <cmath>
#include <limits>

#include "available_memory.hpp"
#include "messages.hpp"

namespace stiction::methods {
namespace {

Values diagonal_of(const linear::SparseColumns& w) {
  Values diagonal(w.size());
  for (int j = 0; j < w.size(); ++j) {
    for (int k = w.starts[j]; k < w.starts[j + 1]; ++k) {
      if (w.rows[k] == j) diagonal[j] = w.values[k];
    }
  }
  return diagonal;
}

}  // namespace

Values System::impulse_scales() const {
  const Values diagonal = diagonal_of(w);
  Values rho(constraints());
  for (int i = 0; i < constraints(); ++i) {
    rho[i] = kernels::math::impulse_scale(diagonal[first_row_of(i)], ErrorMeasure::scaled);
  }
  return rho;
}

double System::residual(int constraint, std::span<const double> x, std::span<const double> u,
                        double rho) const {
  namespace math = kernels::math;
  const int i = first_row_of(constraint);
  if (constraint >= contacts()) {
    return std::abs(math::bounded_residual(x[i], u[i], bounds_of(i).at(x.data()), rho));
  }
  return math::length(math::coulomb_residual({x[i], x[i + 1], x[i + 2]}, {u[i], u[i + 1], u[i + 2]},
                                             mu[constraint], rho));
}

double System::need(int constraint, double rho) const {
  namespace math = kernels::math;
  const int i = first_row_of(constraint);
  if (constraint < contacts()) {
    return math::coulomb_need({q[i], q[i + 1], q[i + 2]}, mu[constraint]);
  }
  return std::abs(math::bounded_residual(0, q[i], bounds_of(i).scaled(0), rho));
}

void require_room_for_system(double entries) {
  constexpr double kBytesPerEntry = 60;
  // Indices are of type int, also in copies that have room to grow.
  constexpr int kMostEntries = std::numeric_limits<int>::max() / 4;
  const char* what = "the factorisation of W";
  require_that(entries <= kMostEntries, what, " needs more than the limit of ", kMostEntries,
               " entries");
  require_memory(kBytesPerEntry * entries, what);
}

}  // namespace stiction::methods
