#include "step/budget.hpp"

#include <algorithm>
#include <utility>

namespace stiction::step {
namespace {

double allowance_of(const Island& island) {
  const double weight = island.weight();
  const bool has_heavy_load = island.mass_ratio >= kHardMassRatio;
  return kForHardIslands.each * weight +
         (has_heavy_load ? kForHeavyLoad * std::min(weight, kMostHeavyContacts) : 0);
}

/// A large structure that is being knocked down would only make a long frame of its credit.
bool may_borrow(const Island& island) {
  if (island.is_cold) return true;
  return island.is_hard && island.history.prefers_factors &&
         (island.weight() <= kMostBorrowingInMotion || island.speed <= kStirred * island.pull);
}

}  // namespace

double cost_of(const Island& island, int iterations) {
  return island.weight() *
         (kSetUpCost + iterations * std::max(island.history.iteration_cost, kLeastIterationCost));
}

std::int64_t affordable_sweeps(const StepSettings& settings, double allowance, double cost) {
  if (settings.tolerance == 0) return settings.sweeps;
  if (settings.max_sweeps > 0) return settings.max_sweeps;
  // Where no factorisation follows, the sweeps have its share.
  if (!may_factorise(settings)) allowance += kForAnyIsland.fixed;
  const double least = settings.sweeps;
  const double most = least * kMostSweepFactor * std::max(settings.budget, 1.0);
  return std::llround(std::clamp(settings.budget * allowance / cost, least, most));
}

void Budget::open(const Problem& problem) {
  problem_ = &problem;
  weight_ = 0;
  is_swept_ = false;
  for_hard_ = kForHardIslands.fixed;
  for (const Island& island : problem.islands) {
    weight_ += island.weight();
    for_hard_ += island.is_hard ? allowance_of(island) : 0;
  }
  for_hard_ *= problem.settings.budget;
  for_any_ = problem.settings.budget * kForAnyIsland.fixed;
}

std::int64_t Budget::sweeps(double cost, double weight) {
  const double allowance = kForSweeps.of(std::exchange(is_swept_, true) ? weight : weight_);
  return affordable_sweeps(problem_->settings, allowance, cost);
}

Spending Budget::grant(const Island& island, double least, double wanted) {
  Spending spending{.freely = std::clamp(for_any_, 0.0, wanted)};
  const double for_hard = island.is_hard ? std::clamp(for_hard_, 0.0, wanted - spending.freely) : 0;
  if (may_borrow(island)) {
    const double credit = problem_->settings.budget * island.history.credit * island.weight();
    // Until an island has been analysed, what it wants is only the least that it could cost.
    const bool is_costed = island.history.iteration_cost > 0 || !island.is_cold;
    spending.borrowed =
        std::clamp(credit, 0.0, is_costed ? wanted - spending.freely - for_hard : HUGE_VAL);
  }
  spending.at_most = spending.freely + for_hard + spending.borrowed;
  if (spending.at_most < least) return {};
  for_any_ -= spending.freely;
  for_hard_ -= for_hard;
  return spending;
}

void Budget::settle(Island& island, const Spending& spending, double spent) {
  const double for_hard = spending.at_most - spending.freely - spending.borrowed;
  const double borrowed = std::clamp(spent - spending.freely - for_hard, 0.0, spending.borrowed);
  for_any_ += std::max(spending.freely - spent, 0.0);
  for_hard_ += for_hard - std::max(spent - spending.freely - borrowed, 0.0);
  island.history.credit -= borrowed / (problem_->settings.budget * island.weight());
}

void Budget::save(Island& island) {
  if (!island.is_calm) return;
  const double unspent = std::max(kSavings - island.work / island.weight(), 0.0);
  island.history.credit = std::min(island.history.credit + unspent, kMostCredit);
}

}  // namespace stiction::step
