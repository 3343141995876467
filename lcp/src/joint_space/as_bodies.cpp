#include "joint_space/as_bodies.hpp"

#include <algorithm>
#include <utility>

#include "graph/union_find.hpp"
#include "messages.hpp"

namespace stiction::joint_space {
namespace {

/// The constraint whose links this one uses.
int owner_of(const Problem& problem, int constraint) {
  if (constraint < problem.contacts()) return constraint;
  const int contact = problem.bounds[constraint - problem.contacts()].scaled_by;
  return contact < 0 ? constraint : contact;
}

/// Axes 0 to 2 are linear, and 3 to 5 angular.
double& component(Twist<double>& twist, int axis) {
  return axis < 3 ? twist.linear[axis] : twist.angular[axis - 3];
}

}  // namespace

// A constraint has only two sides. Were the six blocks of a body with diagonal inertia dealt out to
// them at random, a whole heap would become one articulation.
void AsBodies::rejoin_parts(const Problem& problem, const Whitening& whitening,
                            std::span<const int> constraints) {
  if (problem.first_parts.empty()) return;
  const kernels::UnionFind sets{parents_.data()};
  last_touched_.assign(problem.blocks(), {-1, -1});
  for (const int constraint : constraints) {
    problem.count_rows(constraint);
    if (whitening.touches(constraint).size() <= 2) continue;
    for (const Whitening::Touch touch : whitening.touches(constraint)) {
      auto& [by, part] = last_touched_[problem.first_parts[touch.block]];
      if (std::exchange(by, constraint) == constraint) sets.unite(part, touch.block);
      part = touch.block;
    }
  }
}

void AsBodies::merge_blocks(const Problem& problem, const Whitening& whitening,
                            std::span<const int> constraints) {
  const auto sets = kernels::UnionFind::apart(parents_, problem.blocks());
  rejoin_parts(problem, whitening, constraints);
  problem.meter.refill(links_, problem.constraints());
  for (const int constraint : constraints) {
    problem.count_rows(constraint);
    auto& [first, second] = links_[owner_of(problem, constraint)].roots;
    for (const Whitening::Touch touch : whitening.touches(constraint)) {
      if (first < 0) first = touch.block;
      if (sets.find(touch.block) == sets.find(first)) continue;
      if (second < 0) second = touch.block;
      sets.unite(second, touch.block);
    }
  }
  for (const int constraint : constraints) {
    auto& [first, second] = links_[constraint].roots;
    if (first >= 0) first = sets.find(first);
    if (second >= 0) second = sets.find(second) == first ? -1 : sets.find(second);
  }
}

void AsBodies::make_links(const Problem& problem, const Whitening& whitening,
                          std::span<const int> constraints) {
  const kernels::UnionFind sets{parents_.data()};
  articulation_of_.assign(problem.blocks(), -1);
  first_freedoms_.resize(problem.blocks());
  articulations_.clear();
  for (const int constraint : constraints) {
    for (int side = 0; side < 2 && links_[constraint].roots[side] >= 0; ++side) {
      int& articulation = articulation_of_[links_[constraint].roots[side]];
      if (articulation < 0) {
        articulation = static_cast<int>(articulations_.size());
        articulations_.emplace_back();
      }
      links_[constraint].bodies[side] = articulations_[articulation].links.count++;
    }
  }
  for (int block = 0; block < problem.blocks(); ++block) {
    const int articulation = articulation_of_[block] = articulation_of_[sets.find(block)];
    if (articulation < 0) continue;
    first_freedoms_[block] = articulations_[articulation].freedoms.count;
    articulations_[articulation].freedoms.count += whitening.size_of(block);
  }
  int bodies = 0;
  int freedoms = 0;
  std::size_t columns = 0;
  for (Articulation& own : articulations_) {
    own = {{bodies, own.links.count}, {freedoms, own.freedoms.count}, static_cast<int>(columns)};
    bodies += own.links.count;
    freedoms += own.freedoms.count;
    columns += std::size_t{1} * own.links.count * own.freedoms.count;
    require_at_most("the Jacobian of the links", columns, kMaxBodyElements);
  }
  for (const int constraint : constraints) {
    Links& own = links_[constraint];
    for (int side = 0; side < 2 && own.roots[side] >= 0; ++side) {
      own.bodies[side] += articulations_[articulation_of_[own.roots[side]]].links.first;
    }
  }
  problem.meter.refill(bodies_, bodies);
  problem.meter.resize(velocities_, bodies);
  joint_changes_.resize(freedoms);
  problem.meter.refill(columns_, columns);
}

void AsBodies::fill_columns(const Problem& problem, Whitening& whitening, int constraint,
                            int first_axis) {
  const Links& links = links_[owner_of(problem, constraint)];
  for (const auto [block, place] : whitening.touches(constraint)) {
    const Articulation& own = articulations_[articulation_of_[block]];
    const int side = articulation_of_[links.roots[0]] == articulation_of_[block] ? 0 : 1;
    LinkColumn<double>* columns = columns_.data() + own.first_column + first_freedoms_[block] +
                                  (links.bodies[side] - own.links.first) * own.freedoms.count;
    problem.meter.count(whitening.size_of(block));
    const Rows y = whitening.transposed(block);
    for (int j = 0; j < whitening.size_of(block); ++j) {
      for (int k = 0; k < problem.layout().width_of(constraint); ++k) {
        component(columns[j].jacobian, first_axis + k) = (side == 0 ? 1 : -1) * y[j][place + k];
      }
      columns[j].response = columns[j].jacobian;
    }
  }
}

void AsBodies::add_constraint(const Problem& problem, Whitening& whitening,
                              const kernels::math::ConstraintLaw& law, int constraint) {
  const int owner = owner_of(problem, constraint);
  Links& links = links_[owner];
  const auto [a, b] = links.bodies;
  const int axis = owner == constraint ? 0 : 3 + links.scaled_rows++;
  fill_columns(problem, whitening, constraint, axis);
  const int row = problem.layout().first_row_of(constraint);
  // The first link has the whole of J v, so that the check allows for its rounding.
  for (int k = 0; k < problem.layout().width_of(constraint); ++k) {
    component(bodies_[a].velocity, axis + k) = law.q[k] + problem.target[row + k];
  }
  if (law.is_contact) {
    links.contact = static_cast<int>(contacts_.size());
    contacts_.push_back({.a = a,
                         .b = b,
                         .normal = {1, 0, 0},
                         .mu = law.mu,
                         .target = problem.layout().read(problem.target.data(), constraint),
                         .compliance = problem.compliance[row],
                         .tangent_compliance = problem.compliance[row + 1],
                         .tangents = {{{0, 1, 0}, {0, 0, 1}}}});
    return;
  }
  BoundedRow<double> own{.a = a,
                         .b = b,
                         .target = problem.target[row],
                         .compliance = problem.compliance[row],
                         .lower = law.bounds.lower,
                         .upper = law.bounds.upper,
                         .scaled_by = links.contact};
  component(own.jacobian_a, axis) = 1;
  component(own.jacobian_b, axis) = -1;
  rows_.push_back(own);
}

Result AsBodies::solve(const Problem& problem, Whitening& whitening,
                       std::span<const kernels::math::ConstraintLaw> laws,
                       std::span<const int> constraints, const Settings& settings,
                       const Stopwatch& stopwatch, double* x) {
  merge_blocks(problem, whitening, constraints);
  make_links(problem, whitening, constraints);
  const kernels::math::RowLayout layout = problem.layout();
  contacts_.clear();
  rows_.clear();
  impulses_.clear();
  // A vector that outgrew its memory would copy all of it between two looks at the deadline.
  const auto first_row = std::ranges::lower_bound(constraints, problem.contacts());
  contacts_.reserve(first_row - constraints.begin());
  rows_.reserve(constraints.end() - first_row);
  for (const int constraint : constraints) {
    add_constraint(problem, whitening, laws[constraint], constraint);
    const double* own = x + layout.first_row_of(constraint);
    impulses_.insert(impulses_.end(), own, own + layout.width_of(constraint));
  }

  solver_.settings() = settings;
  solver_.settings().time_limit = std::max(settings.time_limit - stopwatch.seconds(), 1e-9);
  const Result result = solver_.solve({.bodies = bodies_,
                                       .contacts = contacts_,
                                       .rows = rows_,
                                       .articulations = articulations_,
                                       .columns = columns_},
                                      impulses_, velocities_, joint_changes_);
  const double* answer = impulses_.data();
  for (const int constraint : constraints) {
    std::copy_n(answer, layout.width_of(constraint), x + layout.first_row_of(constraint));
    answer += layout.width_of(constraint);
  }
  return result;
}

}  // namespace stiction::joint_space
