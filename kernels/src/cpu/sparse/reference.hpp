#pragma once

#include <array>

#include "exec/thread_team.hpp"
#include "operators/sparse.hpp"

namespace stiction::kernels::cpu {

/// One sweep over the contacts in the caller's order, as plainly as it can be written. The other
/// variants make the same updates in the order of their colours. Returns the sweep's squared step.
template <class T>
double reference_sweep(const ThreadTeam& team, const SparseProblem<T>& problem,
                       const math::Islands& islands, T* x, const SolveState& state) {
  double squared_step = 0;
  team.in_order(problem.contacts, [&](int contact) {
    if (!islands.is_open(contact)) return;
    std::array<T, 3> product{};
    for (int at = problem.row_starts[contact]; at < problem.row_starts[contact + 1]; ++at) {
      for (int i = 0; i < 3; ++i) {
        for (int j = 0; j < 3; ++j) {
          product[i] += problem.block(at)[3 * i + j] * x[3 * problem.columns[at] + j];
        }
      }
    }
    const math::Coulomb<T> law = math::SparseOperator<T>{problem}.sweep_law(contact, state);
    squared_step += math::update_unit(law, product, x, 3 * contact, state.scale);
  });
  return squared_step;
}

}  // namespace stiction::kernels::cpu
