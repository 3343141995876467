#include "step/memory.hpp"

#include <algorithm>

#include "step/constants.hpp"
#include "step/constraint.hpp"
#include "step/joint_geometry.hpp"
#include "step/kept_factors.hpp"
#include "step/parallel.hpp"
#include "stiction/kernels/internal/platform.hpp"

namespace stiction::step {
namespace {

const Motion& reference_jacobian(const Group& group, const RowConstraint& row) {
  return jacobian_at(row, reference_body(group));
}

/// The share of an island's impulses that the next step is to start from.
double trust_in(Problem& problem, const Island& island, bool of_rows) {
  if (problem.is_rigid()) return 1;
  // In a loop of joints the stress of an impact would stay for good, and break them at the next
  // one.
  const bool was_hit = island.demand.impact > kStirred * island.pull;
  if (of_rows && island.has_joint_loop && was_hit) return island.pull / island.demand.impact;
  if (problem.is_solved(island) || island.is_done) return 1;
  // Such a stress has no bound, and its springs would later throw the bodies.
  if (island.is_overloaded && island.has_pressed_contacts && island.error > kGlaringError) return 0;
  const bool is_crushed = !problem.may_factorise() && island.mass_ratio >= kHardMassRatio;
  if (!of_rows && is_crushed && island.error > kGlaringError) return kCrushingWarmStart;
  const bool sways = (of_rows || !problem.may_factorise()) && island.error > kGlaringError;
  if (sways || (island.is_overloaded && (island.is_squeezed || island.history.yields))) {
    return kDoubtfulWarmStart;
  }
  return island.is_overloaded ? kOverloadedWarmStart : 1;
}

STICTION_FLATTEN void remember_contacts(const Problem& problem, const Group& group, double scale,
                                        StepMemory& memory) {
  const Island& island = problem.islands[group.island];
  keep_contacts(problem.view(), group, part(problem.contacts, group.constraints),
                {scale, island.pull, island.error, island.divisor},
                part(memory.contacts, group.constraints));
}

}  // namespace

void find_earlier(const StepMemory& memory, int index, double seconds, Group& group) {
  const auto matches = [&](int old) { return memory.groups[old].key == group.key; };
  const bool in_place = index < std::ssize(memory.groups) && matches(index);
  const int found = in_place ? index : memory.table.find(group.key, matches);
  if (found < 0 || memory.groups[found].island < 0) return;
  group.earlier = found;
  group.age = memory.groups[found].age;
  group.tension = memory.groups[found].tension * seconds;
}

void recall_rows(const StepMemory& memory, const Group& group, Problem& problem) {
  const auto earlier = part(memory.rows, memory.groups[group.earlier].constraints);
  const std::span<RowConstraint> rows = part(problem.rows, group.constraints);
  for (std::size_t k = 0; k < std::min(rows.size(), earlier.size()); ++k) {
    const Motion& now = reference_jacobian(group, rows[k]);
    const Motion& old = earlier[k].jacobian;
    if (rows.size() == earlier.size()) rows[k].earlier_error = std::abs(earlier[k].error);
    const double product = dot(now, old);
    if (product > 0 && product * product > kSameRow * kSameRow * dot(now, now) * dot(old, old)) {
      rows[k].remembered[0] = earlier[k].force * problem.seconds * problem.settings.warm_start;
    }
  }
}

void recall(const StepMemory& memory, const Group& oldest, Island& island, Problem& problem) {
  const int earlier = memory.groups[oldest.earlier].island;
  island.history = memory.islands[earlier];
  if (!island.history.factors) return;
  problem.for_each_group(island, [&](const Group& group) {
    if (group.earlier < 0 || memory.groups[group.earlier].island != earlier) return;
    for (int side = 0; side < 2; ++side) {
      if (group.bodies[side] == kGround) continue;
      problem.bodies[group.bodies[side]].node = memory.groups[group.earlier].nodes[side];
    }
  });
  if (!island.history.factors->fits(part(problem.bodies, island.span.bodies))) {
    island.history.factors.reset();
  }
}

void remember(Problem& problem, StepMemory& memory) {
  memory.groups.resize(problem.groups.size());
  memory.contacts.resize(problem.contacts.size());
  memory.rows.resize(problem.rows.size());
  for_each_index(
      static_cast<int>(problem.groups.size()), problem.threads,
      [&](int index) {
        const Group& group = problem.groups[index];
        StepMemory::OfGroup& own = memory.groups[index];
        own = {group.key, group.constraints, group.island, std::min(group.age, 1 << 30) + 1,
               kTensionMemory * group.tension / problem.seconds};
        if (group.island < 0) return;
        for (int side = 0; side < 2; ++side) {
          own.nodes[side] =
              group.bodies[side] == kGround ? -1 : problem.bodies[group.bodies[side]].node;
        }
        const double scale =
            trust_in(problem, problem.islands[group.island], group.key.of_rows) / problem.seconds;
        if (!group.key.of_rows) return remember_contacts(problem, group, scale, memory);
        for (int k = own.constraints.first; k < own.constraints.first + own.constraints.count;
             ++k) {
          const RowConstraint& row = problem.rows[k];
          memory.rows[k] = {reference_jacobian(group, row), row.impulse[0] * scale, row.error};
        }
      },
      kGroupsPerThread);
  memory.islands.resize(problem.islands.size());
  for (std::size_t index = 0; index < problem.islands.size(); ++index) {
    memory.islands[index] = problem.islands[index].history;
  }
}

}  // namespace stiction::step
