#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "contact/methods/admm.hpp"
#include "contact/methods/pivoting.hpp"
#include "contact/task.hpp"

namespace stiction::policy {

/// What the methods that only a host has keep for the island in one slot.
struct HostMethodMemory {
  methods::AdmmMemory admm;
  methods::PivotingMemory pivoting;
};

/// An island that the iterative methods have left unsolved.
struct HardIsland {
  kernels::math::Members members{};
  /// In the HostProblem.
  int slot = 0;
  HostMethodMemory* memory = nullptr;
  bool tries_admm = false;
  std::optional<double> entries{};
  std::optional<kernels::cpu::IslandForecast> forecast{};
  kernels::math::IslandResult result{};
  /// It has had its turn, or is too large for one.
  bool settled = false;

  [[nodiscard]] bool is_obstructed() const {
    return result.status == Status::infeasible || result.status == Status::diverged;
  }

  /// Of one factorisation with the solves around it, in nominal seconds. Without a forecast, it is
  /// the least that is known so far.
  [[nodiscard]] double iteration_cost() const;
};

/// What a solve has learnt of its hard islands, each estimate of which is dearer than the last. It
/// keeps its memory for the next solve.
class HardIslands {
 public:
  /// The arguments must outlive the solve.
  void begin(Task& task, const Settings& settings, const Deadline& deadline);

  /// The islands that are unsolved in the latest state of a solve, from the smallest up. The
  /// pointers hold until another run begins.
  std::span<HardIsland* const> open(const kernels::SolveState& state);

  [[nodiscard]] bool only_obstructed_are_open(const kernels::SolveState& state);

  /// Chooses as many of those that are not settled as can take one iteration within this cost, and
  /// plans them. It breaks off at the deadline.
  void choose_affordable(const kernels::SolveState& state, double cost);

  /// Chooses them all. Throws InputError if the factors of one would not fit in memory.
  void choose_all(const kernels::SolveState& state);

  [[nodiscard]] std::span<HardIsland* const> chosen() const { return chosen_; }

  /// Must be called when another run of a method begins.
  void forget_state() {
    listed_at_ = -1;
    chosen_.clear();
  }

 private:
  void add_new_islands();
  void plan(HardIsland& island);
  void take(HardIsland& island);

  Task* task_ = nullptr;
  const Settings* settings_ = nullptr;
  const Deadline* deadline_ = nullptr;
  std::vector<int> labels_;
  /// By an island's number: its place in `islands_`, or -1.
  std::vector<int> places_;
  /// Those of all islands. It never moves during a solve.
  std::vector<int> members_;
  std::vector<HardIsland> islands_;
  std::vector<HardIsland*> open_;
  std::vector<HardIsland*> chosen_;
  std::vector<std::unique_ptr<HostMethodMemory>> memory_by_slot_;
  int listed_at_ = -1;
  /// What the plans have taken, and is not yet in use.
  double promised_bytes_ = 0;
};

}  // namespace stiction::policy
