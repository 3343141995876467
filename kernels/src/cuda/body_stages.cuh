#pragma once

// The stages of a solve of one world, for any team. Rank 0 alone writes the Course.

#include "cuda/body_kernels.hpp"
#include "cuda/team.cuh"
#include "math/body_certificate.hpp"
#include "math/body_packing.hpp"
#include "math/stopping.hpp"

namespace stiction::kernels::cuda {

/// A world's runs in the order of a sweep.
struct Schedule {
  const math::Run* runs;
  const ColourStarts& starts;
  /// The team has no work, and only keeps in step with others.
  bool resting = false;

  /// Colours are taken lowest first, so those in use have no gaps.
  [[nodiscard]] __device__ bool uses(int colour) const {
    return !resting && starts[colour] < starts[math::kColourCount];
  }

  /// Calls `work` for this thread's runs of a colour, once `wait` has returned. Each run is
  /// fetched ahead, so that the first one's trip to memory hides behind the wait.
  template <class Team, class Wait, class Work>
  __device__ void visit_colour(const Team& team, int colour, Wait wait, Work work) const {
    const bool serial = colour == math::kOverflowColour;
    const int stride = serial ? 1 : team.size();
    const int end = resting || (serial && team.rank() != 0) ? 0 : starts[colour + 1];
    int at = starts[colour] + team.rank();
    math::Run next;
    if (at < end) next = runs[at];
    wait();
    while (at < end) {
      const math::Run run = next;
      at += stride;
      if (at < end) next = runs[at];
      work(run);
    }
  }

  /// The caller must sync after the last colour.
  template <class Team, class Work>
  __device__ void visit(const Team& team, Work work) const {
    for (int colour = 0; team.anywhere(uses(colour)); ++colour) {
      const auto wait = [&] {
        if (colour > 0) team.sync();
      };
      visit_colour(team, colour, wait, work);
    }
  }
};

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

/// Returns the world's first fault.
template <class Team, class T>
__device__ Fault pack(Team& team, const math::BodyState<T>& state) {
  math::Certificate faults;
  deal(team, state.form.body_count, [&](int body) { faults.note(math::pack_body(state, body)); });
  deal(team, state.form.constraint_count(),
       [&](int index) { faults.note(math::pack_constraint(state, index)); });
  return team.reduce(faults).fault;
}

/// Sweeper::advance.
template <class Team, class T>
__device__ void advance(Team& team, const math::BodyState<T>& state, Schedule schedule,
                        Course& course, std::int64_t asked) {
  const std::int64_t allowed = math::sweeps_allowed(course, asked);
  const T scale = math::step_scale<T>(course);
  // A fixed number of sweeps needs no step until the last.
  const bool watched = course.goal.tolerance > 0;
  std::int64_t sweeps = 0;
  double step = 0;
  for (schedule.resting = allowed <= 0; team.anywhere(!schedule.resting);) {
    double squared_step = 0;
    schedule.visit(
        team, [&](const math::Run& run) { squared_step += math::update_run(state, run, scale); });
    if (!schedule.resting) ++sweeps;
    if (!team.anywhere(!schedule.resting && (watched || sweeps == allowed))) {
      team.sync();
      continue;
    }
    squared_step = team.reduce(squared_step);
    if (schedule.resting) continue;
    step = std::sqrt(squared_step);
    schedule.resting = sweeps == allowed || math::calls_for_check(course, step);
  }
  if (team.rank() != 0 || sweeps == 0) return;
  course.sweeps += sweeps;
  course.step = step;
}

/// Sweeper::check, once it is known to be due. Jᵀx is summed colour by colour, which fixes the
/// order at each body without atomics.
template <class Team, class T>
__device__ void check(Team& team, const math::BodyState<T>& state, const Schedule& schedule,
                      Course& course) {
  const BodyForm<T>& form = state.form;
  deal(team, form.body_count, [&](int body) { state.exact[body].store({}); });
  team.sync();
  schedule.visit(team, [&](const math::Run& run) {
    math::Twists<double> sums{};
    for (int index = run.first; index < run.first + run.count; ++index) {
      const math::Twists<double> terms = math::impulses_on_bodies(state, index);
      sums = {math::plus(sums[0], terms[0]), math::plus(sums[1], terms[1])};
    }
    for (int side = 0; side < 2; ++side) {
      if (!run.moves[side]) continue;
      auto& total = state.exact[run.bodies[side]];
      total.store(math::plus<double>(total, sums[side]));
    }
  });
  team.sync();
  deal(team, form.body_count, [&](int body) { math::settle_body(state, body); });
  team.sync();

  math::Certificate certificate;
  const ErrorMeasure measure = course.goal.measure;
  deal(team, form.constraint_count(),
       [&](int index) { math::certify_constraint(certificate, state, measure, index); });
  certificate = team.reduce(certificate);
  const bool keep = team.rank() == 0 && !schedule.resting && math::judge(course, certificate);
  if (team.reduce(static_cast<int>(keep)) == 0) return;
  deal(team, form.body_count, [&](int body) { form.velocities[body] = state.velocities[body]; });
  deal(team, form.constraint_count(), [&](int index) { math::deliver_impulse(state, index); });
}

}  // namespace stiction::kernels::cuda
