#include "step/correction.hpp"

#include <algorithm>

#include "step/constants.hpp"
#include "step/constraint.hpp"

namespace stiction::step {

// A light body under a heavy one would take all of a correction, and hand it back in the next
// sweep. So each counts as heavy as the load that it bears.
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
    const double own = problem.bodies[body].mass() * island.demand.need;
    if (!(own > 0 && loads_[body - first] > own)) continue;
    const auto share = static_cast<T>(own / loads_[body - first]);
    for (T& entry : arrays_.bodies[body + shift].inverse_mass) entry *= share;
    for (T& entry : arrays_.bodies[body + shift].inverse_inertia) entry *= share;
  }
}

template <class T>
void PositionCorrection<T>::add(Problem& problem, const Island& island) {
  const int shift = arrays_.add_bodies(problem, island, &Body::push);
  if (!problem.is_rigid()) weigh_by_load(problem, island, shift);
  for (const ContactConstraint& contact : part(problem.contacts, island.span.contacts)) {
    // Those that touch keep a correction from making new overlaps.
    const bool touches =
        !problem.is_rigid() && contact.compliance == 0 && contact.push > -island.demand.push;
    if (!(contact.push > 0 || touches)) continue;
    // It only makes up what their parting lacks.
    const double parting =
        rate_of(contact, problem.bodies.data(), &Body::velocity)[0] + contact.driven;
    Contact<T>& own = arrays_.contacts.emplace_back(arrays_.exported(contact, shift));
    own.mu = 0;
    own.target = {static_cast<T>(contact.push - std::max(parting, 0.0)), 0, 0};
    own.compliance = static_cast<T>(contact.compliance);
  }
  const auto rows = part(problem.rows, island.span.rows);
  if (std::ranges::all_of(rows, [](const RowConstraint& row) { return row.push == 0; })) return;
  for (const RowConstraint& row : rows) {
    const bool holds = row.is_equality();
    if (row.scaled_by >= 0 || (row.push == 0 && !holds)) continue;
    BoundedRow<T>& own = arrays_.rows.emplace_back(arrays_.exported(row, shift));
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
