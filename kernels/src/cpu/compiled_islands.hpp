#pragma once

// The island solvers of the library's own operators take long to compile, so one unit holds them.

#include "cpu/island_solver.hpp"
#include "operators/dense.hpp"
#include "operators/sparse.hpp"
#include "spaces/space_of.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are keywords and types.
#define STICTION_ISLAND_SOLVER(linkage, Operator)                                   \
  linkage template IslandForecast IslandSolver<math::SpaceOf<Operator>>::plan(      \
      const Operator&, const math::Members&, const SolveState&, int*,               \
      std::unique_ptr<SparseFactors>&, const Interruption&);                        \
  linkage template math::IslandResult IslandSolver<math::SpaceOf<Operator>>::solve( \
      const ThreadTeam&, const Operator&, const SolveState&, IslandLimits&) const;

#define STICTION_ISLAND_SOLVERS(linkage)                        \
  linkage template struct HostSystemOf<math::BodySpace>;        \
  linkage template struct HostSystemOf<math::ContactSpace>;     \
  STICTION_ISLAND_SOLVER(linkage, math::DenseOperator<float>)   \
  STICTION_ISLAND_SOLVER(linkage, math::DenseOperator<double>)  \
  STICTION_ISLAND_SOLVER(linkage, math::SparseOperator<float>)  \
  STICTION_ISLAND_SOLVER(linkage, math::SparseOperator<double>) \
  STICTION_ISLAND_SOLVER(linkage, math::BodyOperator<float>)    \
  STICTION_ISLAND_SOLVER(linkage, math::BodyOperator<double>)
// NOLINTEND(bugprone-macro-parentheses)

namespace stiction::kernels::cpu {

STICTION_ISLAND_SOLVERS(extern)

}  // namespace stiction::kernels::cpu
