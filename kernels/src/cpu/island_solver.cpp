#include "cpu/island_solver.hpp"

#include "cpu/compiled_islands.hpp"
#include "methods/exact/island_solve.hpp"

namespace stiction::kernels::cpu {

math::IslandResult solve_island(const ThreadTeam& team, const HostSystem& system,
                                const math::Iterates& at, const StopCriteria& criteria,
                                IslandLimits& limits) {
  return math::IslandSolve(team, system, at, criteria.tolerance, limits).run(criteria.method);
}

STICTION_ISLAND_SOLVERS()

}  // namespace stiction::kernels::cpu
