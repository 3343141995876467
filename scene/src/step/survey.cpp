#include "step/survey.hpp"

#include <algorithm>

#include "step/constants.hpp"
#include "step/joint_geometry.hpp"
#include "step/parallel.hpp"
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

/// Sums over an island's bodies and groups.
struct Stock {
  Demand demand{};
  double mass = 0;
  double lightest = HUGE_VAL;
  double heaviest = 0;
  double size = HUGE_VAL;
  double energy = 0;  ///< Twice that of the bodies' translation.
  double pull = 0;
  int joints = 0;
  int young = 0;  ///< Constraints.
  /// The first of the oldest groups that the memory knows.
  const Group* oldest = nullptr;

  void weigh(double more) {
    mass += more;
    if (more > 0) lightest = std::min(lightest, more);
    heaviest = std::max(heaviest, more);
  }

  void date(const Group* group) {
    if (group != nullptr && (oldest == nullptr || group->age > oldest->age)) oldest = group;
  }

  void add(const Body& body) {
    weigh(body.mass());
    energy += body.mass() * dot(body.before.linear, body.before.linear);
    pull = std::max(pull, math::largest_magnitude(minus(body.free.linear, body.before.linear)));
  }

  void add(const Problem& problem, const Group& group) {
    demand.merge(group.demand);
    size = std::min(size, group.size);
    joints += group.key.of_rows && problem.rows[group.constraints.first].scaled_by < 0 ? 1 : 0;
    young += group.age < kColdSteps ? group.constraints.count : 0;
    if (group.earlier >= 0) date(&group);
    // A link, or a body that can only turn, has the mass that its constraints feel.
    const auto is_massless = [&](int body) {
      return body != kGround && problem.bodies[body].inverse_mass.linear == Triple{};
    };
    if (std::ranges::any_of(group.bodies, is_massless)) {
      weigh(group.mass > 0 ? group.mass : group.turning_mass);
    }
  }

  void merge(const Stock& other) {
    demand.merge(other.demand);
    mass += other.mass;
    lightest = std::min(lightest, other.lightest);
    heaviest = std::max(heaviest, other.heaviest);
    size = std::min(size, other.size);
    energy += other.energy;
    pull = std::max(pull, other.pull);
    joints += other.joints;
    young += other.young;
    date(other.oldest);
  }
};

Stock take_stock(Problem& problem, Island& island) {
  auto stock = reduce_groups<Stock>(
      problem, island, [&](Stock& sums, const Group& group) { sums.add(problem, group); });
  stock.merge(
      reduce_bodies<Stock>(problem, island, [](Stock& sums, const Body& body) { sums.add(body); }));
  island.pull = stock.pull;
  island.demand = stock.demand;
  island.mass = stock.mass;
  island.size = stock.size;
  island.has_joint_loop = stock.joints > island.span.bodies.count;
  island.speed = stock.mass > 0 ? std::sqrt(stock.energy / stock.mass) : 0;
  island.mass_ratio = stock.heaviest / stock.lightest;
  return stock;
}

void review_costs(Island& island) {
  // A piece of a dense heap may be far cheaper than the heap was.
  if (island.weight() < island.history.costed_weight / 2) {
    island.history.iteration_cost = island.history.factor_cost = 0;
    island.history.costed_weight = 0;
  }
  island.history.costed_weight = std::max(island.history.costed_weight, island.weight());
}

}  // namespace

void survey(const StepMemory& memory, Problem& problem, Island& island) {
  const Stock stock = take_stock(problem, island);
  const bool is_known = stock.oldest != nullptr;
  if (is_known) recall(memory, *stock.oldest, island, problem);
  review_costs(island);
  if (!problem.is_rigid()) press_squeezed_bodies(problem, island);

  const Demand& demand = island.demand;
  const double divisor = std::max(demand.need, problem.settings.least_speed);
  island.divisor = divisor > 0 ? divisor : 1;
  island.is_calm = !problem.is_rigid() && demand.is_calm();
  // The engine's own warm start tells that an island is not new, but a small one is cheap to solve.
  const bool is_new = !is_known && island.constraints() <= kLargestMachine;
  const int young = is_new ? island.constraints() : stock.young;
  // It has begun at rest if it is no faster than the forces could have made it since.
  island.is_cold =
      2 * young > island.constraints() && demand.impact <= (kColdSteps + 1) * island.pull;
  if (island.is_cold && !is_known) island.history.credit = kMostCredit;
  island.is_hard = is_hard(island);
  if (problem.is_rigid()) return;
  add_geometric_stiffness(problem, island);
  if (island.history.withholding > 0) withhold_biases(problem, island);
  set_give(problem, island);
}

}  // namespace stiction::step
