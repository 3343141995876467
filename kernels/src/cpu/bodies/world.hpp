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
  void heed(const Interruption* interruption) { team_.heed(interruption); }

  /// Takes up one world of the arrays, with Variant::simd or the reference.
  void start(const math::BodyData<T>& arrays, int index, const math::Reach& earlier,
             const StopCriteria& criteria, int threads) {
    threads_ = threads;
    const bool fits = math::fits(arrays.form, arrays.form.world(index), earlier);
    const World world = fits ? arrays.form.world(index) : World{};
    data_ = arrays.within(world, earlier);
    data_.packed_contacts += math::offset_of(world.contacts.first).first;
    team_.assemble(threads_, [&] {
      if (!math::begin_solve(team_, math::WorldOf<math::BodyGraph<T>>{{data_}, {}, fits},
                             data_.islands, state_, criteria)) {
        return;
      }
      team_.for_each(data_.form.constraint_count(),
                     [this](int constraint) { math::load_warm_start(data_, constraint); });
    });
    if (state_.running) plan(data_.form.constraint_count());
  }

  void advance(std::int64_t sweeps) {
    if (math::sweeps_allowed(state_, sweeps) <= 0) return;
    const T scale = math::step_scale<T>(state_);
    with_team([&](auto& order) {
      math::advance(team_, state_, sweeps, [&](const math::Iteration& /*iteration*/) {
        return order.sweep(team_, scale);
      });
    });
  }

  void check(Sweeper::When when) {
    if (!math::should_check(state_, when)) return;
    math::IslandSummary summary;
    with_team([&](auto& order) {
      summary = math::check(
          team_, data_, state_, /*resting=*/false, [&] { order.add_wrenches(team_); },
          [&](ErrorMeasure measure) { return order.certify(team_, measure); });
    });
    if (!state_.running || summary.closed == 0 || state_.criteria.variant != Variant::simd) return;
    // A plan costs a few sweeps, so closed islands stay in it until they are most of it, unless
    // they would overflow the step.
    const int* labels = data_.islands.labels;
    const auto open = static_cast<int>(std::count_if(labels, labels + data_.islands.constraints,
                                                     [](int label) { return label >= 0; }));
    if (2 * open <= planned_ || summary.diverged > 0) plan(open);
  }

  [[nodiscard]] const SolveState& state() const { return state_; }

 private:
  template <class Work>
  void with_team(const Work& work) {
    if (state_.criteria.variant == Variant::simd) {
      return team_.assemble(threads_, [&] { work(coloured_); });
    }
    const ReferenceSweep<T> reference{data_};
    work(reference);
  }

  void plan(int open_constraints) {
    planned_ = open_constraints;
    if (state_.criteria.variant == Variant::simd) coloured_.plan(data_);
    with_team([this](auto& order) { order.pack(team_); });
  }

  SolveState state_;
  int threads_ = 1;
  int planned_ = 0;
  math::BodyData<T> data_;
  ColouredSweep<T> coloured_;
  ThreadTeam team_;
};

}  // namespace stiction::kernels::cpu
