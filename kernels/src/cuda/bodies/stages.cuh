#pragma once

// The stages of a solve of one world, for any team. Rank 0 alone writes the Course.

#include "cuda/bodies/schedule.cuh"
#include "math/bodies/packing.hpp"
#include "math/stopping.hpp"

namespace stiction::kernels::cuda {

/// Returns the world's first fault, and leaves its ballots blank. A sync must follow before
/// packing.
template <class Team, class T>
__device__ Fault admit(Team& team, const math::BodyState<T>& state, Ballot* ballots) {
  math::Certificate faults;
  deal(team, state.form.articulation_count,
       [&](int index) { faults.note(math::admit_articulation(state, index)); });
  deal(team, state.form.body_count, [&](int body) {
    faults.note(math::admit_body(state, body));
    ballots[body] = {};
  });
  deal(team, state.form.constraint_count(),
       [&](int index) { faults.note(math::admit_constraint(state, index)); });
  const Fault fault = team.reduce(faults).fault;
  deal(team, fault.kind == Fault::Kind::none ? state.form.row_count : 0,
       [&](int row) { math::measure_row(state, row); });
  return fault;
}

/// Begins the course, and ends it at once on a fault. Returns whether the solve goes on.
template <class Team>
__device__ bool begin_course(const Team& team, Course& course, const Goal& goal, Fault fault) {
  const bool valid = fault.kind == Fault::Kind::none;
  if (team.rank() == 0) {
    course = Course{.goal = goal};
    if (!valid) math::judge(course, {.fault = fault});
  }
  return valid;
}

/// Room for the cones of the lanes that call together. Those with runs of one length interleave,
/// so that the warp reads whole lines. Where the room lies depends on timing, and changes no bit.
__device__ __forceinline__ math::Home take_home(Survey& survey, int cones) {
  namespace cg = cooperative_groups;
  const cg::coalesced_group alike = cg::labeled_partition(cg::coalesced_threads(), cones);
  const auto lanes = static_cast<int>(alike.size());
  const auto lane = static_cast<int>(alike.thread_rank());
  int first = 0;
  if (lane == 0) first = atomicAdd(&survey.quads_taken, lanes * cones * math::kConeQuads);
  return {alike.shfl(first, 0) + lane, lanes};
}

/// Makes the task at a place in the sorted order, and packs its blocks.
template <class T>
__device__ void place_run(const math::BodyState<T>& state, const Colouring& colouring, int at,
                          int colour) {
  const math::Run run = colouring.runs[colouring.sorted[at]];
  const math::Home home = take_home(*colouring.survey, run.of_rows ? 0 : run.count);
  const auto taken = [&](int side) {
    return run.moves(side) ? colouring.ballots[run.blocks[side]].taken : 0;
  };
  const math::ColourSet lower = (math::ColourSet{1} << colour % math::kOverflowColour) - 1;
  const auto count = [](math::ColourSet set) { return static_cast<unsigned>(__popcll(set)); };
  colouring.tasks[at] = {run,
                         home.first,
                         static_cast<unsigned>(home.stride),
                         count(taken(0) & lower),
                         count(taken(1) & lower),
                         count(taken(0)),
                         count(taken(1))};
  math::pack_constraints(state, run.constraints(), home);
  if (colour == math::kCrowdColour) math::confine_impulses(state, run);
  for (int depth = 0; run.of_rows && depth < run.count; ++depth) {
    const int row = run.first - state.form.contact_count + depth;
    if (state.form.rows[row].scaled_by >= 0) colouring.survey->anchored = true;
  }
}

template <class T>
__device__ T update_in_place(const math::BodyState<T>& state, const Task& task, T scale) {
  return math::update_run(state, task.run, task.home(), scale, math::InPlace<T>{state});
}

/// Sweeper::advance. `sweep(resting, scale)` makes one, and returns the thread's squared step.
template <class T, class Team, class Sweep>
__device__ void advance(Team& team, Course& course, std::int64_t asked, Sweep sweep) {
  const std::int64_t allowed = math::sweeps_allowed(course, asked);
  const T scale = math::step_scale<T>(course);
  // A fixed number of sweeps needs no step until the last.
  const bool watched = course.goal.tolerance > 0;
  std::int64_t sweeps = 0;
  double step = 0;
  for (bool resting = allowed <= 0; team.anywhere(!resting);) {
    double squared_step = sweep(resting, scale);
    if (!resting) ++sweeps;
    if (!team.anywhere(!resting && (watched || sweeps == allowed))) continue;
    squared_step = team.reduce(squared_step);
    if (resting) continue;
    step = std::sqrt(squared_step);
    resting = sweeps == allowed || math::calls_for_check(course, step);
  }
  if (team.rank() != 0 || sweeps == 0) return;
  course.sweeps += sweeps;
  course.step = step;
}

/// Sweeper::check, once it is known to be due. Jᵀx is summed colour by colour, which fixes the
/// order at each body without atomics. `add_crowd()` adds the rest.
template <class Team, class T, class AddCrowd>
__device__ void check(Team& team, const math::BodyState<T>& state, const Schedule& schedule,
                      Course& course, AddCrowd add_crowd) {
  const BodyForm<T>& form = state.form;
  const bool judged = !schedule.resting && !math::needs_no_error(course);
  const ErrorMeasure measure = course.goal.measure;
  deal(team, form.body_count, [&](int body) { state.exact[body].store({}); });
  team.sync();
  schedule.visit(team, [&](const Task& task) { math::add_wrenches(state, task.run); });
  add_crowd();
  if (team.anywhere(form.freedom_count > 0)) {
    deal(team, form.freedom_count, [&](int freedom) { math::settle_freedom(state, freedom); });
    team.sync();
  }
  deal(team, form.body_count, [&](int body) { math::settle_body(state, body); });
  team.sync();

  if (team.anywhere(judged)) {
    math::Certificate certificate;
    deal(team, form.constraint_count(),
         [&](int index) { math::certify_constraint(certificate, state, measure, index); });
    certificate = team.reduce(certificate);
    const bool keep = team.rank() == 0 && judged && math::judge(course, certificate);
    if (team.reduce(static_cast<int>(keep)) == 0) return;
  } else if (team.rank() == 0 && !schedule.resting) {
    math::pass_over(course);
  }
  deal(team, form.freedom_count, [&](int j) { form.joint_changes[j] = state.joint_changes[j]; });
  deal(team, form.body_count, [&](int body) { math::deliver_velocity(state, body); });
  deal(team, form.constraint_count(), [&](int index) { math::deliver_impulse(state, index); });
}

}  // namespace stiction::kernels::cuda
