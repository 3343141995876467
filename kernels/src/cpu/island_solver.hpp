#pragma once

#include <algorithm>

#include "cpu/host_system.hpp"
#include "methods/exact/best_iterate.hpp"

namespace stiction::kernels::cpu {

/// Fewer would take a thread less time than the fork and the join.
inline constexpr int kConstraintsPerThread = 256;

class IslandLimits;

/// The solve of one island, as a method that only the host has sees it.
using HostSearch = math::BestIterate<ThreadTeam, HostSystem, IslandLimits>;

/// The limits of methods/exact/island_solve.hpp. None of these may throw.
class IslandLimits {
 public:
  virtual bool ends(std::int64_t iterations, double error, Status& status) = 0;
  virtual void take_turn(int /*round*/, HostSearch& /*search*/) {}

 protected:
  ~IslandLimits() = default;
};

/// What the factorisation of an island takes.
struct IslandForecast {
  FactorForecast factors{};
  /// Of the matrix, before it is factorised.
  double entries = 0;
  /// Multiplications, for its wide blocks.
  double assembly = 0;
  /// These include those of the factors.
  double bytes = 0;
  int useful_threads = 1;

  [[nodiscard]] bool is_usable() const { return factors.outcome == SparseFactors::Outcome::done; }
};

/// IslandSolve on the CPU. It throws BrokenOff only before it has a best iterate.
math::IslandResult solve_island(const ThreadTeam& team, const HostSystem& system,
                                const math::Iterates& at, const StopCriteria& criteria,
                                IslandLimits& limits);

/// Factorises one island after another, and keeps its memory.
template <class Space>
class IslandSolver {
 public:
  /// `places` has room for each of the operator's nodes. `sparse` keeps its analysis while the
  /// graph stays the same, or has only lost edges if the criteria allow that. The
  /// arguments must outlive the solve. The large arrays are taken, but not yet touched.
  template <class Operator>
  [[nodiscard]] IslandForecast plan(const Operator& op, const math::Members& members,
                                    const SolveState& state, int* places,
                                    std::unique_ptr<SparseFactors>& sparse,
                                    const Interruption& interruption);

  /// Takes the memory of the factors, for a team of up to so many threads.
  void reserve(int threads) { system_.own.factors.reserve(threads); }

  /// Improves the operator's impulses, if it can. It neither allocates nor throws.
  template <class Operator>
  math::IslandResult solve(const ThreadTeam& team, const Operator& op, const SolveState& state,
                           IslandLimits& limits) const;

 private:
  Arena arena_{Device::cpu(1)};
  HostSystemOf<Space> system_;
  math::Iterates iterates_;
  const Interruption* interruption_ = nullptr;
};

template <class Space>
template <class Operator>
IslandForecast IslandSolver<Space>::plan(const Operator& op, const math::Members& members,
                                         const SolveState& state, int* places,
                                         std::unique_ptr<SparseFactors>& sparse,
                                         const Interruption& interruption) {
  using Outcome = SparseFactors::Outcome;
  auto& own = system_.own;
  arena_.rewind();
  interruption_ = &interruption;
  const bool fits = own.space.plan(arena_, op, members, state, places, interruption);
  if (interruption.has_passed()) return {{{}, Outcome::interrupted}};
  if (!fits) return {{{}, Outcome::too_large}};
  own.factors.use(sparse, interruption);
  own.plan(arena_);
  iterates_.plan(arena_, members.count);
  using Reuse = SparseFactors::Reuse;
  const FactorForecast factors = own.factors.analyse(
      own.space.pattern, state.criteria.keeps_analysis ? Reuse::subgraph : Reuse::same_graph);
  IslandForecast forecast{
      .factors = factors,
      .entries = static_cast<double>(own.space.pattern.values()),
      .bytes = arena_.bytes() + factors.bytes,
      .useful_threads = std::max(factors.useful_threads, members.count / kConstraintsPerThread)};
  if constexpr (requires { own.space.wide_work; }) forecast.assembly = own.space.wide_work;
  return forecast;
}

template <class Space>
template <class Operator>
math::IslandResult IslandSolver<Space>::solve(const ThreadTeam& team, const Operator& op,
                                              const SolveState& state, IslandLimits& limits) const {
  math::IslandResult result;
  try {
    const Heeding heeding(team, *interruption_);
    system_.own.space.fill(team, op, state, *interruption_);
    if (interruption_->has_passed()) return {};
    system_.island().read(team, op, iterates_.x);
    result = solve_island(team, system_, iterates_, state.criteria, limits);
  } catch (const BrokenOff&) {
    return {};
  }
  if (result.method != Method::automatic) system_.island().write(team, op, iterates_.best);
  return result;
}

}  // namespace stiction::kernels::cpu
