#include "step/sweeps.hpp"

#include <algorithm>
#include <limits>

#include "policy/placement.hpp"
#include "step/constraint.hpp"
#include "step/measure.hpp"

namespace stiction::step {
namespace {

policy::Shape shape_of(std::size_t constraints) {
  return {.form = policy::Shape::Form::bodies, .constraints = constraints};
}

}  // namespace

template <class T>
Sweeps<T>::Sweeps(const Device& device)
    : device_(device), cpu_(Device::cpu(device.threads())), gpu_(device) {}

template <class T>
void Sweeps<T>::begin(const StepSettings& settings) {
  policy::place(device_, settings.variant, shape_of(0));
  variant_ = settings.variant;
  has_used_gpu_ = false;
  device_failure_.clear();
}

template <class T>
Backend Sweeps<T>::backend_for(std::size_t constraints) const {
  if (!device_failure_.empty()) return Backend::cpu;
  return policy::place(device_, variant_, shape_of(constraints)).backend;
}

template <class T>
Result Sweeps<T>::run(IslandArrays<T>& arrays, Settings settings) {
  settings.method = Method::pgs;
  const auto solve_with = [&](ContactSolver<T>& solver, Variant variant) -> Result {
    solver.settings() = settings;
    solver.settings().variant = variant;
    try {
      return solver.solve(arrays.view(), arrays.impulses, arrays.velocities, arrays.joint_changes);
    } catch (const InputError&) {
      return {.status = Status::invalid_input};
    }
  };
  if (backend_for(arrays.contacts.size() + arrays.rows.size()) == Backend::cuda) {
    warm_start_ = arrays.impulses;
    try {
      const Result result = solve_with(gpu_, variant_);
      has_used_gpu_ = true;
      return result;
    } catch (const DeviceError& error) {
      device_failure_ = error.what();
      arrays.impulses = warm_start_;
    }
  }
  return solve_with(cpu_, policy::runs_on_cpu(variant_) ? variant_ : Variant::automatic);
}

template <class T>
// NOLINTNEXTLINE(misc-no-recursion): it halves the islands, to find one that overflows.
void Sweeps<T>::solve(Problem& problem, std::span<Island* const> islands, std::int64_t limit,
                      double cost) {
  if (islands.empty()) return;
  const StepSettings& settings = problem.settings;
  arrays_.gather(problem, islands, problem.threads);
  // With no sweep for a warm start that passes, a body would creep by the tolerance. A check costs
  // as much as ten sweeps, and so is left for the end where the last step had to get there.
  const bool runs_to_limit =
      limit <= kMostUncheckedSweeps && std::ranges::any_of(islands, [](const Island* island) {
        return island->history.outlasts_sweeps;
      });
  const Result result =
      run(arrays_,
          {.tolerance = settings.tolerance,
           .max_iterations = limit,
           .relaxation = settings.relaxation,
           .min_iterations = runs_to_limit ? limit : std::min<std::int64_t>(settings.sweeps, limit),
           .least_q_norm = settings.least_speed});
  if (result.status == Status::invalid_input || result.status == Status::diverged) {
    if (islands.size() > 1) {
      solve(problem, islands.first(islands.size() / 2), limit, cost);
      return solve(problem, islands.subspan(islands.size() / 2), limit, cost);
    }
    islands[0]->has_overflowed = islands[0]->is_done = true;
    std::ranges::fill(arrays_.impulses, 0);
  }
  arrays_.scatter(problem, islands);
  for_each_island(islands, problem.threads, [&](Island& island) {
    island.iterations += result.iterations;
    island.work += cost * island.weight() * static_cast<double>(result.iterations);
    island.method = Method::pgs;
    measure(problem, island);
    island.history.outlasts_sweeps = !problem.is_solved(island);
  });
}

// They go on alone, solving for a change of their impulses.
template <class T>
void Sweeps<T>::solve_favoured_rows(Problem& problem, std::span<Island* const> islands) {
  for (int done = problem.settings.sweeps;;) {
    int next = std::numeric_limits<int>::max();
    arrays_.clear();
    favoured_.clear();
    const auto is_favoured = [done](const RowConstraint& row) {
      return row.sweeps > done && row.scaled_by < 0;
    };
    const auto takes_part = [&](const Island& island) {
      return !island.is_done && !island.has_primal_velocities && !problem.is_solved(island) &&
             std::ranges::any_of(part(problem.rows, island.span.rows), is_favoured);
    };
    for (const Island* island : islands) {
      if (!takes_part(*island)) continue;
      const int shift = arrays_.add_bodies(problem, *island, &Body::velocity);
      for (RowConstraint& row : part(problem.rows, island->span.rows)) {
        if (!is_favoured(row)) continue;
        next = std::min(next, row.sweeps);
        favoured_.push_back(&row);
        BoundedRow<T>& change = arrays_.rows.emplace_back(exported<T>(row, shift));
        const auto impulse = static_cast<T>(row.impulse[0]);
        change.target -= change.compliance * impulse;
        change.lower -= impulse;
        change.upper -= impulse;
      }
    }
    if (favoured_.empty()) return;
    arrays_.make_room();
    run(arrays_, {.tolerance = 0, .max_iterations = next - done});
    for (std::size_t k = 0; k < favoured_.size(); ++k) {
      RowConstraint& row = *favoured_[k];
      row.impulse = admissible(row, problem, {row.impulse[0] + arrays_.impulses[k], 0, 0});
    }
    for (Island* island : islands) {
      if (takes_part(*island)) measure(problem, *island);
    }
    done = next;
  }
}

template class Sweeps<float>;
template class Sweeps<double>;

}  // namespace stiction::step
