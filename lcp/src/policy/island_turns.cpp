#include "policy/island_turns.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <exception>
#include <new>

#include "contact/methods/admm.hpp"
#include "contact/methods/pivoting.hpp"
#include "policy/constants.hpp"

namespace stiction::policy {
namespace {

using kernels::cpu::HostSearch;
using kernels::cpu::ThreadTeam;

constexpr double kReportSeconds = 0.02;

/// What the islands of a turn share. Only the leader reports.
struct Turn {
  const TurnLimits& limits;
  HostProblem& problem;
  double constraints = 0;
  double next_report = 0;
  /// From the callback. It must wait until the team has parted.
  std::exception_ptr thrown{};
  std::atomic<bool> has_thrown = false;
};

class IslandWatch final : public kernels::cpu::IslandLimits {
 public:
  IslandWatch(Turn& turn, const HardIsland& island, bool leads)
      : turn_(&turn), island_(&island), leads_(leads) {}

  bool ends(std::int64_t iterations, double error, Status& status) override {
    const TurnLimits& limits = turn_->limits;
    if (leads_ && limits.settings.on_progress) report(iterations, error);
    const double share = island_->members.count / turn_->constraints;
    if (turn_->has_thrown || limits.deadline.has_passed()) {
      status = limits.deadline.status();
    } else if (iterations >= limits.settings.max_iterations) {
      status = Status::iteration_limit;
    } else if (!is_free_ &&
               static_cast<double>(iterations - free_iterations_) * island_->iteration_cost() >
                   share * limits.budget) {
      status = Status::stalled;
    } else {
      return false;
    }
    return true;
  }

  void take_turn(int round, HostSearch& search) override {
    const Method method = turn_->limits.settings.method;
    const int rows = island_->members.count;
    const bool pivots = method == Method::automatic && rows <= methods::kMostPivotedRows &&
                        round == (rows <= kMostRowsPivotedFirst ? 0 : 1) &&
                        methods::is_lcp(search.island());
    const std::int64_t before = search.iterations();
    is_free_ = true;
    try {
      if (pivots || method == Method::lemke) {
        turn_->problem.assemble(island_->members, island_->memory->pivoting.lcp.matrix);
        methods::run_pivoting(island_->memory->pivoting, search);
      }
      if (island_->tries_admm && (round == 0 || method == Method::admm) && !search.has_ended()) {
        methods::run_admm(search, island_->memory->admm, kAdmmPatience.at(round));
      }
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the best iterate stands.
    }
    is_free_ = false;
    free_iterations_ += search.iterations() - before;
    if (method == Method::lemke) search.end(Status::stalled);
  }

 private:
  void report(std::int64_t iterations, double error) const {
    const TurnLimits& limits = turn_->limits;
    const double now = limits.stopwatch.seconds();
    if (now < turn_->next_report || turn_->has_thrown) return;
    turn_->next_report = now + kReportSeconds;
    try {
      limits.settings.on_progress({iterations, limits.reports_error ? error : HUGE_VAL, now});
    } catch (...) {
      turn_->thrown = std::current_exception();
      turn_->has_thrown = true;
    }
  }

  Turn* turn_;
  const HardIsland* island_;
  bool leads_;
  /// Pivots and steps of ADMM factorise nothing, and bound their own work.
  bool is_free_ = false;
  std::int64_t free_iterations_ = 0;
};

void solve(Turn& turn, HardIsland& island, const ThreadTeam& team, bool leads) {
  IslandWatch watch(turn, island, leads);
  island.settled = true;
  island.result = {};
  if (watch.ends(0, HUGE_VAL, island.result.status)) return;
  island.result = turn.problem.solve(island.slot, team, watch);
}

int threads_of(const HardIsland& island) {
  return island.forecast ? island.forecast->useful_threads : 1;
}

}  // namespace

void solve_islands(Task& task, std::span<HardIsland* const> islands, const TurnLimits& limits) {
  Turn turn{limits, task.on_host()};
  double cost = 0;
  for (const HardIsland* island : islands) {
    turn.constraints += island->members.count;
    cost += island->iteration_cost();
  }
  // An island that is more than one thread's share would keep the others waiting.
  const auto is_shared = [&](const HardIsland* island) {
    return threads_of(*island) > 1 && island->iteration_cost() * task.host_threads > cost;
  };
  ThreadTeam team;
  const auto count = static_cast<int>(islands.size());
  const auto apart = static_cast<int>(count - std::ranges::count_if(islands, is_shared));
  team.assemble(std::min(apart, task.host_threads), [&] {
    team.take_turns(count, [&](int member, int index) {
      HardIsland* island = islands[count - 1 - index];
      if (!is_shared(island)) solve(turn, *island, ThreadTeam(), member == 0);
    });
  });
  for (HardIsland* island : islands) {
    if (!is_shared(island)) continue;
    team.assemble(std::min(threads_of(*island), task.host_threads),
                  [&] { solve(turn, *island, team, /*leads=*/true); });
  }
  if (turn.thrown) std::rethrow_exception(turn.thrown);
}

}  // namespace stiction::policy
