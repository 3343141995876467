#pragma once

#include <algorithm>
#include <cstdint>

#include "cpu/bodies/reference.hpp"
#include "cpu/bodies/simd.hpp"
#include "methods/loop.hpp"

namespace stiction::kernels::cpu {

/// The solve of one world, by as many threads as it is given. They change no bit of the answer.
template <class T>
class WorldSolve {
 public:
  explicit WorldSolve(const Device& device) : coloured_(device) {}

  void reserve(int bodies, int constraints) { coloured_.reserve(bodies, constraints); }

  /// Takes up one world of the arrays, with Variant::simd or the reference.
  void start(const math::BodyState<T>& arrays, int index, const math::Reach& earlier,
             const Goal& goal, int threads) {
    threads_ = threads;
    const bool fits = math::fits(arrays.form, arrays.form.world(index), earlier);
    const World world = fits ? arrays.form.world(index) : World{};
    state_ = arrays.within(world, earlier);
    state_.cones += math::home_of(world.contacts.first).first;
    team_.assemble(threads_, [&] {
      if (!math::begin_solve(team_, math::WorldOf<math::BodyGraph<T>>{{state_}, {}, fits},
                             state_.islands, course_, goal))
        return;
      team_.for_each(state_.form.constraint_count(),
                     [this](int constraint) { math::load_warm_start(state_, constraint); });
    });
    if (course_.running) plan(state_.form.constraint_count());
  }

  void advance(std::int64_t sweeps) {
    if (math::sweeps_allowed(course_, sweeps) <= 0) return;
    const T scale = math::step_scale<T>(course_);
    with_team([&](auto& order) {
      math::advance(team_, course_, sweeps,
                    [&](const math::Turn& /*turn*/) { return order.sweep(team_, scale); });
    });
  }

  void check(Sweeper::When when) {
    if (!math::should_check(course_, when)) return;
    math::Verdicts verdicts;
    with_team([&](auto& order) {
      verdicts = math::check(
          team_, state_, course_, /*resting=*/false, [&] { order.add_wrenches(team_); },
          [&](ErrorMeasure measure) { return order.certify(team_, measure); });
    });
    if (!course_.running || verdicts.closed == 0 || course_.goal.variant != Variant::simd) return;
    // A plan costs a few sweeps, so closed islands stay in it until they are most of it, unless
    // they would overflow the step.
    const int* labels = state_.islands.labels;
    const auto open = static_cast<int>(std::count_if(labels, labels + state_.islands.constraints,
                                                     [](int label) { return label >= 0; }));
    if (2 * open <= planned_ || verdicts.diverged > 0) plan(open);
  }

  [[nodiscard]] const Course& course() const { return course_; }

 private:
  template <class Work>
  void with_team(const Work& work) {
    if (course_.goal.variant == Variant::simd)
      return team_.assemble(threads_, [&] { work(coloured_); });
    const ReferenceSweep<T> reference{state_};
    work(reference);
  }

  void plan(int open_constraints) {
    planned_ = open_constraints;
    if (course_.goal.variant == Variant::simd) coloured_.plan(state_);
    with_team([this](auto& order) { order.pack(team_); });
  }

  Course course_;
  int threads_ = 1;
  int planned_ = 0;
  math::BodyState<T> state_;
  ColouredSweep<T> coloured_;
  Team team_;
};

}  // namespace stiction::kernels::cpu
