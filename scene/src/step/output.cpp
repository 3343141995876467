#include "step/output.hpp"

#include <algorithm>

#include "step/constraint.hpp"
#include "step/parallel.hpp"

namespace stiction::step {
namespace {

using math::as;

template <class Element>
void put(VectorView<Element> view, std::size_t index, const Element& value) {
  if (!view.empty()) view.data()[index] = value;
}

Status status_of(const Problem& problem, const Island& island) {
  if (island.has_overflowed) return Status::diverged;
  if (problem.is_rigid()) return Status::unchecked;
  return problem.is_solved(island) ? Status::solved : Status::iteration_limit;
}

}  // namespace

template <class T>
void write_output(const Problem& problem, const Input<T>& input, const IslandBuilder& places,
                  const StepOutput<T>& output) {
  const double h = problem.seconds;
  for_each_index(
      static_cast<int>(input.bodies.size()), problem.threads,
      [&](int index) {
        const int place = places.place_of_body(index);
        put(output.islands, index, places.island_of_body(index));
        put(output.corrections, index,
            place < 0 ? Twist<T>{} : as<T>(times(problem.bodies[place].push, h)));
        const StepBody<T>& given = input.bodies[index];
        put(output.velocities, index,
            as<T>(place >= 0 ? problem.bodies[place].velocity
                             : plus(as<double>(given.velocity),
                                    times(as<double>(given.acceleration), given.asleep ? 0 : h))));
      },
      kBodiesPerThread);
  for_each_index(static_cast<int>(input.contacts.size()), problem.threads, [&](int index) {
    const int place = places.place_of_contact(index);
    const Triple impulse = place < 0 ? Triple{} : problem.contacts[place].impulse;
    for (int k = 0; k < 3; ++k) put(output.impulses, 3 * index + k, static_cast<T>(impulse[k]));
    if (output.contact_forces.empty()) return;
    const Triple force =
        place < 0 ? Triple{} : times(in_world_axes(problem.contacts[place], impulse), 1 / h);
    put(output.contact_forces, index, as<T>(force));
  });
  for (int index = 0; index < std::ssize(input.rows); ++index) {
    const int place = places.place_of_row(index);
    const double impulse = place < 0 ? 0 : problem.rows[place].impulse[0];
    put(output.impulses, 3 * input.contacts.size() + index, static_cast<T>(impulse));
    put(output.row_forces, index, static_cast<T>(impulse / h));
  }
  for (const VectorView<T>& view : {output.joint_changes, output.joint_corrections}) {
    std::fill_n(view.data(), view.size(), 0);
  }
  for (const Articulation& whole : input.articulations) {
    const int link = places.place_of_body(whole.links.first);
    if (link < 0) continue;
    const int first = problem.articulations[problem.bodies[link].articulation].freedoms.first;
    for (int j = 0; j < whole.freedoms.count; ++j) {
      put(output.joint_changes, whole.freedoms.first + j,
          static_cast<T>(problem.joint_changes[first + j]));
      put(output.joint_corrections, whole.freedoms.first + j,
          static_cast<T>(problem.joint_pushes[first + j] * h));
    }
  }
}

StepResult summarise(const Problem& problem, std::vector<IslandReport>& reports) {
  StepResult result;
  if (problem.is_rigid()) result.status = Status::unchecked;
  reports.clear();
  for (const Island& island : problem.islands) {
    const Status status = status_of(problem, island);
    reports.push_back({.status = status,
                       .method = island.method,
                       .yields = island.history.yields || island.has_conceded,
                       .error = island.error,
                       .body = problem.bodies[island.span.bodies.first].source,
                       .constraints = island.constraints()});
    if (status != Status::solved && result.status != Status::diverged) result.status = status;
    result.error = std::max(result.error, island.error);
    result.iterations = std::max(result.iterations, island.iterations);
    result.factorisations += island.factorisations;
    result.work += island.work;
  }
  result.islands = reports;
  return result;
}

template void write_output(const Problem&, const Input<float>&, const IslandBuilder&,
                           const StepOutput<float>&);
template void write_output(const Problem&, const Input<double>&, const IslandBuilder&,
                           const StepOutput<double>&);

}  // namespace stiction::step
