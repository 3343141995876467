#pragma once

#include <algorithm>

#include "cpu/bodies/reference.hpp"
#include "cpu/bodies/simd.hpp"
#include "math/stopping.hpp"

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
    course_ = Course{.goal = goal};
    threads_ = threads;
    const World world = arrays.form.world(index);
    if (!math::fits(arrays.form, world, earlier)) {
      math::judge(course_, {.fault = {Fault::Kind::world, index}});
      return;
    }
    state_ = arrays.within(world, earlier);
    state_.cones += home_of(world.contacts.first).first;
    team_.assemble(threads_, [this] { admit(); });
    if (!course_.running) return;
    if (goal.variant == Variant::simd) coloured_.plan(state_);
    with_team([this](auto& order) { order.pack(team_); });
  }

  void advance(std::int64_t sweeps) {
    if (math::sweeps_allowed(course_, sweeps) <= 0) return;
    with_team([&](auto& order) {
      for (; math::sweeps_allowed(course_, sweeps) > 0; --sweeps) {
        course_.step = order.sweep(team_, math::step_scale<T>(course_));
        ++course_.sweeps;
      }
    });
  }

  void check(Sweeper::When when) {
    if (!math::should_check(course_, when)) return;
    with_team([this](auto& order) {
      std::fill_n(state_.exact, state_.form.body_count, math::Aligned<Twist<double>>{});
      order.add_wrenches(team_);
      settle();
      if (math::needs_no_error(course_)) {
        math::pass_over(course_);
      } else if (!math::judge(course_, order.certify(team_, course_.goal.measure))) {
        return;
      }
      deliver();
    });
  }

  [[nodiscard]] const Course& course() const { return course_; }

 private:
  template <class Work>
  void with_team(const Work& work) {
    if (course_.goal.variant == Variant::simd) {
      return team_.assemble(threads_, [&] { work(coloured_); });
    }
    const ReferenceSweep<T> reference{state_};
    work(reference);
  }

  void admit() {
    const BodyForm<T>& form = state_.form;
    math::Certificate faults = gather(team_, form.body_count, [this](auto& found, int body) {
      found.note(math::admit_body(state_, body));
    });
    for (int index = 0; index < form.articulation_count; ++index) {
      faults.note(math::admit_articulation(state_, index));
    }
    faults.merge(gather(team_, form.constraint_count(), [this](auto& found, int index) {
      found.note(math::admit_constraint(state_, index));
    }));
    if (faults.fault.kind != Fault::Kind::none) {
      math::judge(course_, faults);
    } else {
      deal(team_, form.row_count, [this](int row) { math::measure_row(state_, row); });
    }
  }

  void settle() {
    deal(team_, state_.form.freedom_count,
         [this](int index) { math::settle_freedom(state_, index); });
    deal(team_, state_.form.body_count, [this](int body) { math::settle_body(state_, body); });
  }

  void deliver() {
    const BodyForm<T>& form = state_.form;
    std::copy_n(state_.joint_changes, form.freedom_count, form.joint_changes);
    deal(team_, form.body_count, [this](int body) { math::deliver_velocity(state_, body); });
    deal(team_, form.constraint_count(),
         [this](int index) { math::deliver_impulse(state_, index); });
  }

  Course course_;
  int threads_ = 1;
  math::BodyState<T> state_;
  ColouredSweep<T> coloured_;
  Team team_;
};

}  // namespace stiction::kernels::cpu
