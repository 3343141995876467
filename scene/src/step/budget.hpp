#pragma once

// What a step may spend, in nominal seconds. There are three purses:
//
// - a little for the sweeps, and for whatever they leave unsolved;
// - more for the hard islands, where an error would show;
// - each island's credit, which a structure gets when it starts at rest, and saves up while it
//   stands.

#include <cstdint>

#include "step/problem.hpp"

namespace stiction::step {

/// For one island.
struct Spending {
  /// On reaching the tolerance, and in all while the error would show.
  double freely = 0;
  double at_most = 0;
  /// The part of that which is its own credit.
  double borrowed = 0;
};

/// The least that so many factorisations of an island would cost, by what is known so far.
double cost_of(const Island& island, int iterations);

/// The limit on sweeps that cost `cost` each. The allowance is that at a budget of 1.
std::int64_t affordable_sweeps(const StepSettings& settings, double allowance, double cost);

class Budget {
 public:
  void open(const Problem& problem);

  /// The limit on the sweeps of islands with this weight, each of which costs `cost`. The first to
  /// ask also get the allowance of those that need no sweeps.
  [[nodiscard]] std::int64_t sweeps(double cost, double weight);

  /// Sets up to `wanted` aside for an island, or nothing if there is less than `least`.
  Spending grant(const Island& island, double least, double wanted);

  /// Takes back what was not spent.
  void settle(Island& island, const Spending& spending, double spent);

  /// For a solve that the step cannot do without.
  void add_for_hard_islands(double seconds) { for_hard_ += seconds; }

  /// At the end of a step.
  static void save(Island& island);

 private:
  const Problem* problem_ = nullptr;
  double weight_ = 0;
  bool is_swept_ = false;
  double for_any_ = 0;
  double for_hard_ = 0;
};

}  // namespace stiction::step
