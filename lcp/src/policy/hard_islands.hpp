#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "contact/methods/analysis.hpp"
#include "contact/task.hpp"

namespace stiction::policy {

/// An island that the iterative methods have left unsolved.
struct HardIsland {
  std::vector<int> constraints{};
  std::optional<double> entries{};
  std::unique_ptr<methods::Analysis> analysis{};
  /// Its impulses when its turn began.
  methods::Values start{};
  /// It has had its turn, or is too large for one.
  bool settled = false;
};

/// What a solve has learnt of its hard islands, each estimate of which is dearer than the last.
class HardIslands {
 public:
  HardIslands(Task& task, const Settings& settings, const Deadline& deadline)
      : task_(&task), settings_(&settings), deadline_(deadline) {}

  /// The islands that are unsolved in the latest state of a solve, from the smallest up.
  const std::vector<HardIsland*>& open(const kernels::SolveState& state);

  /// As many of those that are not settled as can be factorised once within this cost, all
  /// analysed. It breaks off at the deadline.
  std::vector<HardIsland*> affordable(const kernels::SolveState& state, double cost);

  /// Throws InputError if its W or its factors would not fit in memory.
  void analyse(HardIsland& island);

  /// Must be called when another run of a method begins.
  void forget_state() { listed_at_ = -1; }

 private:
  double factor_cost(HardIsland& island, double limit);

  Task* task_;
  const Settings* settings_;
  Deadline deadline_;
  std::map<int, HardIsland> by_number_;
  std::vector<HardIsland*> open_;
  int listed_at_ = -1;
};

}  // namespace stiction::policy
