#include "policy/hard_islands.hpp"

#include <algorithm>
#include <cmath>
#include <new>
#include <utility>

#include "stiction/kernels/errors.hpp"

namespace stiction::policy {

const std::vector<HardIsland*>& HardIslands::open(const kernels::SolveState& state) {
  using kernels::IslandLabel;
  if (std::exchange(listed_at_, state.closed_islands) == state.closed_islands) return open_;
  const std::vector<int> labels = task_->islands(state);
  open_.clear();
  for (auto first = labels.begin(), end = first; first != labels.end(); first = end) {
    end = std::find_if(first, labels.end(), [label = *first](int other) { return other != label; });
    if (*first == IslandLabel::kSolved) continue;
    HardIsland& island = by_number_[*first >= 0 ? *first : IslandLabel::diverged(*first)];
    const auto index = static_cast<int>(first - labels.begin());
    // An island has the same constraints in every run.
    if (island.constraints.empty() || island.constraints.back() < index) {
      for (int next = index; next < end - labels.begin(); ++next) {
        island.constraints.push_back(next);
      }
    }
    if (island.constraints.front() == index) open_.push_back(&island);
  }
  std::ranges::stable_sort(open_, {},
                           [](const HardIsland* island) { return island->constraints.size(); });
  return open_;
}

std::vector<HardIsland*> HardIslands::affordable(const kernels::SolveState& state, double cost) {
  std::vector<HardIsland*> chosen;
  for (HardIsland* island : open(state)) {
    if (deadline_.has_passed()) break;
    if (island->settled) continue;
    try {
      cost -= factor_cost(*island, cost);
      if (cost < 0) break;
      chosen.push_back(island);
    } catch (const InputError&) {
      island->settled = true;
    } catch (const std::bad_alloc&) {
      island->settled = true;
    }
  }
  return chosen;
}

void HardIslands::analyse(HardIsland& island) {
  if (island.analysis) return;
  HostProblem& problem = task_->on_host();
  if (!island.entries) island.entries = problem.most_entries(island.constraints);
  methods::require_room_for_system(*island.entries);
  island.analysis =
      std::make_unique<methods::Analysis>(problem.assemble(island.constraints), *settings_);
}

/// Infinite as soon as an estimate passes the limit.
double HardIslands::factor_cost(HardIsland& island, double limit) {
  const Shape& shape = task_->shape;
  const double rows = static_cast<double>(island.constraints.size() * shape.rows) /
                      static_cast<double>(shape.constraints);
  if (methods::least_factor_cost(rows, 0) > limit) return HUGE_VAL;
  if (!island.entries) island.entries = task_->on_host().most_entries(island.constraints);
  if (methods::least_factor_cost(rows, *island.entries) > limit) return HUGE_VAL;
  analyse(island);
  return island.analysis->factor_cost;
}

}  // namespace stiction::policy
