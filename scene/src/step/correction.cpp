#include "step/correction.hpp"

#include <algorithm>

namespace stiction::step {

template <class T>
void PositionCorrection<T>::weigh_by_load(Problem& problem, const Island& island, int shift) {
  const int first = island.span.bodies.first;
  loads_.assign(island.span.bodies.count, 0);
  problem.for_each_group(island, [&](const Group& group) {
    const double load = group.load * (group.key.of_rows ? 1 : group.constraints.count);
    for (const int body : group.bodies) {
      if (body != kGround) loads_[body - first] = std::max(loads_[body - first], load);
    }
  });
  for (int body = first; body < first + island.span.bodies.count; ++body) {
    weigh(arrays_.bodies[body + shift], problem.bodies[body].mass() * island.demand.need,
          loads_[body - first]);
  }
}

template <class T>
void PositionCorrection<T>::add(Problem& problem, const Island& island) {
  const int shift = arrays_.add_bodies(problem, island, &Body::push);
  if (!problem.is_rigid()) weigh_by_load(problem, island, shift);
  for (const ContactConstraint& contact : part(problem.contacts, island.span.contacts)) {
    if (!takes_part_in_correction(contact, island.demand, problem.is_rigid())) continue;
    arrays_.contacts.push_back(exported_for_correction<T>(contact, problem.bodies.data(), shift));
  }
  const auto rows = part(problem.rows, island.span.rows);
  if (std::ranges::all_of(rows, [](const RowConstraint& row) { return row.push == 0; })) return;
  for (const RowConstraint& row : rows) {
    const bool holds = row.is_equality();
    if (row.scaled_by >= 0 || (row.push == 0 && !holds)) continue;
    BoundedRow<T>& own = arrays_.rows.emplace_back(exported<T>(row, shift));
    own.target = static_cast<T>(row.push);
    own.compliance = 0;
    own.lower = row.lower < 0 ? -kNoBound<T> : 0;
    own.upper = row.upper > 0 ? kNoBound<T> : 0;
  }
}

template <class T>
void PositionCorrection<T>::solve(Problem& problem, Sweeps<T>& sweeps) {
  const StepSettings& settings = problem.settings;
  arrays_.clear();
  islands_.clear();
  for (Island& island : problem.islands) {
    if (!(island.demand.push > 0) || island.has_overflowed) continue;
    islands_.push_back(&island);
    add(problem, island);
  }
  if (islands_.empty()) return;
  arrays_.make_room();
  const Result result = sweeps.run(
      arrays_,
      {.tolerance = 0, .max_iterations = settings.sweeps, .relaxation = settings.relaxation});
  if (result.status == Status::invalid_input || result.status == Status::diverged) return;

  const Twist<T>* velocity = arrays_.velocities.data();
  const T* change = arrays_.joint_changes.data();
  for (Island* island : islands_) {
    const double turn =
        island->demand.depth >= settings.deep_overlap ? settings.deep_turn_share : 1;
    for (Body& body : part(problem.bodies, island->span.bodies)) {
      body.push = math::as<double>(*velocity++);
      body.push.angular = times(body.push.angular, turn);
    }
    for (double& push : part(problem.joint_pushes, island->span.freedoms)) push = *change++;
    if (problem.may_factorise()) projection_.solve(problem, *island);
  }
}

template class PositionCorrection<float>;
template class PositionCorrection<double>;

}  // namespace stiction::step
