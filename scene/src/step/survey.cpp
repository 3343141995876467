#include "step/survey.hpp"

#include <algorithm>

#include "step/constants.hpp"
#include "step/joint_geometry.hpp"
#include "step/yield.hpp"

namespace stiction::step {

namespace {

bool is_hard(const Island& island) {
  const IslandHistory& history = island.history;
  const Demand& demand = island.demand;
  // A blow raises the need of a structure, but does not make it shallower.
  const bool has_stood = (history.prefers_factors || history.factors) && !island.is_jointed();
  const double need =
      has_stood && island.pull > 0 ? std::min(demand.need, island.pull) : demand.need;
  const bool is_deep = demand.load >= kHardLoad * need;
  const bool is_taut = island.is_jointed() && demand.load >= kHardLoadInJoints * need;
  const bool is_jam = island.is_squeezed && island.constraints() <= kLargestMachine;
  const bool holds_together = history.prefers_factors || is_taut || island.is_calm;
  return island.mass_ratio >= kHardMassRatio || history.yields || is_jam ||
         (is_deep && holds_together) || (history.prefers_factors && island.is_calm);
}

/// Sums up its bodies and groups. Returns how many of its constraints are new.
int take_stock(Problem& problem, Island& island) {
  double lightest = HUGE_VAL;
  double heaviest = 0;
  double energy = 0;
  const auto weigh = [&](double mass) {
    island.mass += mass;
    if (mass > 0) lightest = std::min(lightest, mass);
    heaviest = std::max(heaviest, mass);
  };
  for (const Body& body : part(problem.bodies, island.span.bodies)) {
    weigh(body.mass());
    energy += body.mass() * dot(body.before.linear, body.before.linear);
    island.pull =
        std::max(island.pull, math::largest_magnitude(minus(body.free.linear, body.before.linear)));
  }
  int young = 0;
  int joints = 0;
  problem.for_each_group(island, [&](const Group& group) {
    island.demand.merge(group.demand);
    island.size = std::min(island.size, group.size);
    joints += group.key.of_rows && problem.rows[group.constraints.first].scaled_by < 0 ? 1 : 0;
    young += group.age < kColdSteps ? group.constraints.count : 0;
    // A link, or a body that can only turn, has the mass that its constraints feel.
    const auto is_massless = [&](int body) {
      return body != kGround && problem.bodies[body].mass() == 0;
    };
    if (std::ranges::any_of(group.bodies, is_massless)) {
      weigh(group.mass > 0 ? group.mass : group.turning_mass);
    }
  });
  // A piece of a dense heap may be far cheaper than the heap was.
  if (island.weight() < island.history.costed_weight / 2) {
    island.history.iteration_cost = island.history.factor_cost = 0;
    island.history.costed_weight = 0;
  }
  island.history.costed_weight = std::max(island.history.costed_weight, island.weight());
  island.has_joint_loop = joints > island.span.bodies.count;
  island.speed = island.mass > 0 ? std::sqrt(energy / island.mass) : 0;
  island.mass_ratio = heaviest / lightest;
  return young;
}

}  // namespace

void survey(const StepMemory& memory, Problem& problem, Island& island) {
  const bool is_known = recall(memory, island, problem);
  int young = take_stock(problem, island);
  if (!problem.is_rigid()) press_squeezed_bodies(problem, island);

  const Demand& demand = island.demand;
  const double divisor = std::max(demand.need, problem.settings.least_speed);
  island.divisor = divisor > 0 ? divisor : 1;
  island.is_calm = !problem.is_rigid() && demand.unrest <= kCalm * demand.need;
  // The engine's own warm start tells that an island is not new, but a small one is cheap to solve.
  if (!is_known && island.constraints() <= kLargestMachine) young = island.constraints();
  // It has begun at rest if it is no faster than the forces could have made it since.
  island.is_cold =
      2 * young > island.constraints() && demand.impact <= (kColdSteps + 1) * island.pull;
  if (island.is_cold && !is_known) island.history.credit = kMostCredit;
  island.is_hard = is_hard(island);
  if (!problem.is_rigid()) {
    add_geometric_stiffness(problem, island);
    if (island.history.withholding > 0) withhold_biases(problem, island);
  }
  set_give(problem, island, island.history.yields);
}

}  // namespace stiction::step
