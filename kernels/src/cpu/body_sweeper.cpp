#include <algorithm>
#include <atomic>
#include <vector>

#include "backends.hpp"
#include "body_storage.hpp"
#include "cpu/body_check.hpp"
#include "cpu/body_reference.hpp"
#include "cpu/body_simd.hpp"

namespace stiction::kernels::cpu {
namespace {

// With less than this, a thread's share of a colour takes no longer than handing it over.
constexpr int kConstraintsPerThread = 1024;

/// Runs up to `sweeps` sweeps. `sweep(scale)` makes one, and returns its step.
template <class T, class Sweep>
void advance_by(Course& course, std::int64_t sweeps, const Sweep& sweep) {
  for (; math::sweeps_allowed(course, sweeps) > 0; --sweeps) {
    course.step = sweep(math::step_scale<T>(course));
    ++course.sweeps;
  }
}

/// One world of the arrays. If it does not fit, it is empty and its course has ended.
template <class T>
math::BodyState<T> admit(const math::BodyState<T>& arrays, int index, const math::Reach& earlier,
                         Course& course) {
  const World world = arrays.form.world(index);
  if (math::fits(arrays.form, world, earlier)) return arrays.within(world);
  math::judge(course, {.fault = {Fault::Kind::world, index}});
  return arrays.within({});
}

template <class T>
Result solve_alone(const math::BodyState<T>& arrays, int index, const math::Reach& earlier,
                   const Goal& goal) {
  Team alone;
  Course course{.goal = goal};
  const math::BodyState<T> state = admit(arrays, index, earlier, course);
  pack(alone, state, course);
  while (course.running) {
    check_world(alone, state, course);
    advance_by<T>(course, goal.max_sweeps, [&](T scale) { return reference_sweep(state, scale); });
  }
  return result_of(course, Backend::cpu);
}

template <class T>
class CpuBodySweeper final : public BodySweeper<T> {
 public:
  explicit CpuBodySweeper(const Device& device)
      : most_threads_(device.threads()), storage_(device), coloured_(device) {}

  void start(const BodyForm<T>& form, const Goal& goal) override {
    course_ = Course{.goal = goal};
    state_ = admit(storage_.state_for(form), 0, {}, course_);
    threads_ = is_coloured() ? useful_threads(state_.form) : 1;
    team_.assemble(threads_, [this] { pack(team_, state_, course_); });
    if (!course_.running || !is_coloured()) return;
    coloured_.plan(state_);
    team_.assemble(threads_, [this] { coloured_.fill(team_); });
  }

  void advance(std::int64_t sweeps) override {
    if (math::sweeps_allowed(course_, sweeps) <= 0) return;
    team_.assemble(threads_, [this, sweeps] {
      advance_by<T>(course_, sweeps, [this](T scale) {
        return is_coloured() ? coloured_.sweep(team_, scale) : reference_sweep(state_, scale);
      });
    });
  }

  void check(Sweeper::When when) override {
    if (!math::should_check(course_, when)) return;
    team_.assemble(threads_, [this] {
      if (is_coloured() && course_.sweeps > 0) coloured_.publish(team_);
      check_world(team_, state_, course_);
    });
  }

  Course course() override { return course_; }

  void report(Result* result) override { *result = result_of(course_, Backend::cpu); }

  // Worlds differ in size and in sweeps, so each thread takes the next when it is free.
  void solve_worlds(const BodyForm<T>& form, const Goal& goal, Result* results) override {
    const math::BodyState<T> arrays = storage_.state_for(form);
    earlier_.assign(form.world_count, {});
    for (int index = 1; index < form.world_count; ++index) {
      earlier_[index] =
          math::furthest(earlier_[index - 1], math::reach_of(form, form.world(index - 1)));
    }
    std::atomic<int> next = 0;
    const auto take_worlds = [&](int /*member*/) {
      for (int index = next++; index < form.world_count; index = next++) {
        results[index] = solve_alone(arrays, index, earlier_[index], goal);
      }
    };
    team_.assemble(std::min(useful_threads(form), form.world_count),
                   [&] { team_.share(take_worlds); });
  }

 private:
  [[nodiscard]] bool is_coloured() const { return course_.goal.variant != Variant::reference; }

  [[nodiscard]] int useful_threads(const BodyForm<T>& form) const {
    return std::clamp(form.constraint_count() / kConstraintsPerThread, 1, most_threads_);
  }

  int most_threads_;
  int threads_ = 1;
  Course course_;
  math::BodyState<T> state_;
  BodyStorage<T> storage_;
  ColouredSweep<T> coloured_;
  std::vector<math::Reach> earlier_;
  Team team_;
};

}  // namespace

template <class T>
std::unique_ptr<BodySweeper<T>> make_body_sweeper(const Device& device) {
  return std::make_unique<CpuBodySweeper<T>>(device);
}

template std::unique_ptr<BodySweeper<float>> make_body_sweeper(const Device&);
template std::unique_ptr<BodySweeper<double>> make_body_sweeper(const Device&);

}  // namespace stiction::kernels::cpu
