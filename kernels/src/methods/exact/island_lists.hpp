#pragma once

// The islands of each world of a queued solve that sweeps have left unsolved, as lists of their
// constraints, and what the methods that factorise have made of them.

#include "methods/check.hpp"
#include "methods/exact/best_iterate.hpp"

namespace stiction::kernels::math {

/// The limits of methods/exact/island_solve.hpp for a queued solve, which has only counts.
struct IterationLimit {
  std::int64_t most = 0;

  STICTION_HD bool ends(std::int64_t iterations, double /*error*/, Status& status) const {
    if (iterations >= most) status = Status::iteration_limit;
    return iterations >= most;
  }

  template <class Search>
  static STICTION_HD void take_turn(int /*round*/, Search& /*search*/) {}
};

/// The gravest of the results of a world's islands, which may come in any order.
class WorldOutcome {
 public:
  /// Under `automatic`, gradient steps get an island that has stalled.
  STICTION_HD void add(const IslandResult& result, Method asked) {
    const bool passes_on = result.status == Status::iteration_limit ||
                           (result.status == Status::stalled && asked == Method::automatic);
    if (passes_on) raise_to(gravity_, +kPassedOn);
    if (result.status == Status::diverged) raise_to(gravity_, +kDiverged);
    if (result.status == Status::infeasible) raise_to(gravity_, +kInfeasible);
    raise_to(iterations_, static_cast<int>(result.iterations));
    raise_to(method_, static_cast<int>(result.method));
  }

  /// For an island that has had no turn. It must not go without because another has no answer.
  STICTION_HD void pass_on() { raise_to(gravity_, +kLeftOut); }

  /// As StopCriteria::resumes wants it. A check has yet to find that the world is solved.
  STICTION_HD void add_to(Result& result, Method asked) const {
    if (!is_open(result)) return;
    result.status = gravity_ == kInfeasible ? Status::infeasible
                    : gravity_ == kDiverged ? Status::diverged
                    : gravity_ > 0          ? Status::iteration_limit
                                            : Status::stalled;
    result.iterations += iterations_;
    const Method found = asked == Method::automatic ? static_cast<Method>(method_) : asked;
    if (found == Method::automatic) return;
    result.method = found;
    result.variant = Variant::automatic;
  }

 private:
  static constexpr int kPassedOn = 1;
  static constexpr int kDiverged = 2;
  static constexpr int kInfeasible = 3;
  static constexpr int kLeftOut = 4;

  int gravity_ = 0;
  int iterations_ = 0;
  int method_ = 0;
};

template <class Op>
struct IslandLists {
  Op op{};
  Islands islands{};
  SolveState* state = nullptr;
  WorldOutcome* outcome = nullptr;
  /// Of each node: the part of `members` that holds its island, if it is a root.
  Slice* lists = nullptr;
  /// In ascending order on the host, and otherwise in any.
  int* members = nullptr;
  /// For the spaces. Until they use it, a world's first entry counts those that the lists have
  /// taken.
  int* places = nullptr;
  bool fits = true;

  static IslandLists allocate(Arena& arena, const Op& given) {
    return {given,
            Islands::allocate(arena, given.nodes(), given.constraints()),
            arena.take<SolveState>(given.worlds()),
            arena.take<WorldOutcome>(given.worlds()),
            arena.take<Slice>(given.nodes()),
            arena.take<int>(given.constraints()),
            arena.take<int>(given.nodes())};
  }

  [[nodiscard]] STICTION_HD IslandLists world(int index) const {
    const auto [own, first, usable] = op.world(index);
    return {own,
            islands.within(own.nodes(), own.constraints(), first),
            state + index,
            outcome + index,
            lists + first.node,
            members + first.constraint,
            places + first.node,
            usable};
  }

  /// Fills the lists of a world that has this result so far. Returns whether there are any.
  template <class Team>
  [[nodiscard]] STICTION_HD bool list(const Team& team, StopCriteria criteria,
                                      const Result& so_far) const {
    if (!is_open(so_far)) return false;
    if (team.leads()) *outcome = {};
    criteria.max_sweeps -= so_far.iterations;
    if (criteria.max_sweeps == 0) {
      if (team.leads()) outcome->pass_on();
      return false;
    }
    if (!begin_solve(team, WorldOf<Op>{op, {}, fits}, islands, *state, criteria)) return false;
    op.prepare(team);
    team.for_each(islands.nodes, [this](int node) {
      lists[node] = {};
      places[node] = 0;
    });
    team.for_each(islands.constraints,
                  [this](int index) { fetch_add(lists[islands.labels[index]].count, 1); });
    team.for_each(islands.nodes, [this](int node) {
      lists[node] = {fetch_add(*places, lists[node].count), 0};
    });
    const auto append = [this](int index) {
      Slice& own = lists[islands.labels[index]];
      members[own.first + fetch_add(own.count, 1)] = index;
    };
    if constexpr (Team::kOnHost) {
      for (int index = 0; index < islands.constraints; ++index) append(index);
    } else {
      team.for_each(islands.constraints, append);
    }
    return true;
  }

  [[nodiscard]] STICTION_HD Members members_of(int root) const {
    return {members + lists[root].first, lists[root].count};
  }
};

}  // namespace stiction::kernels::math
