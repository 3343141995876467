#pragma once

// The step of math/bodies/crowd.hpp, by the whole grid.
//
// A body's wrenches are summed as integers, so that their order changes no bit. One pass finds the
// largest exponent among them, and a second adds them in units that leave room for every run.

#include <cooperative_groups/reduce.h>

#include "cuda/bodies/schedule.cuh"

namespace stiction::kernels::cuda {

template <class Team, class T>
class Crowd {
 public:
  __device__ Crowd(const Team& team, const math::BodyState<T>& state, const Schedule& schedule,
                   Tally* tallies)
      : team_(team),
        state_(state),
        tasks_(schedule.tasks + schedule.starts[math::kCrowdColour]),
        size_(schedule.size_of(math::kCrowdColour)),
        tallies_(tallies) {}

  /// Returns this thread's squared step. It ends with a sync.
  __device__ double step(T scale) {
    if (size_ == 0) return 0;
    double squared_step = 0;
    double apart = 0;
    double in_compliance = 0;
    each_task([&](const Task& task) {
      squared_step +=
          math::update_run(state_, task.run, task.home(), scale, math::Proposing<T>{{state_}});
      const math::Shove shove = math::shove_of(state_, task.run, task.home());
      apart += shove.in_bodies;
      in_compliance += shove.in_compliance;
      measure(task.run, shove.wrenches);
    });
    apart = team_.combine(apart);
    each_task([&](const Task& task) {
      add(task.run, math::shove_of(state_, task.run, task.home()).wrenches);
    });
    in_compliance = team_.combine(in_compliance);
    double together = 0;
    each_total([&](int body, const Twist<double>& total) {
      together += math::energy_of(state_, body, total);
    });
    const double fraction = math::crowd_fraction(apart, team_.combine(together), in_compliance);

    each_task([&](const Task& task) { math::accept_proposals(state_, task.run, fraction); });
    each_total([&](int body, const Twist<double>& total) {
      math::accept_wrench(state_, body, total, fraction);
      tallies_[body] = {};
    });
    team_.sync();
    return squared_step;
  }

  /// Adds the crowd's terms of Jᵀx to the sums of a check. It ends with a sync.
  __device__ void add_wrenches() {
    if (size_ == 0) return;
    for (const bool measured : {false, true}) {
      each_task([&](const Task& task) {
        const math::Twists<double> terms =
            math::exact_wrenches(state_, task.run.bodies, task.run.constraints());
        measured ? add(task.run, terms) : measure(task.run, terms);
      });
      team_.sync();
    }
    each_total([&](int body, const Twist<double>& total) {
      state_.exact[body].store(math::plus<double>(state_.exact[body], total));
      tallies_[body] = {};
    });
    team_.sync();
  }

 private:
  using Terms = std::array<double, 6>;
  static constexpr unsigned kNotFinite = 0x7FF;

  template <class Work>
  __device__ void each_task(Work work) const {
    team_.distribute(size_, [&](int at) { work(Task(tasks_[at])); });
  }

  /// Calls `work(lanes, tally, terms)` for each side that moves, with the lanes at the same body.
  template <class Work>
  __device__ void each_side(const math::Run& run, const math::Twists<double>& p, Work work) const {
    namespace cg = cooperative_groups;
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      if (!run.moves(side)) continue;
      work(cg::labeled_partition(cg::coalesced_threads(), run.bodies[side]),
           tallies_[run.bodies[side]], std::bit_cast<Terms>(p[side]));
    }
  }

  __device__ void measure(const math::Run& run, const math::Twists<double>& p) const {
    each_side(run, p, [](const auto& lanes, Tally& tally, const Terms& terms) {
      std::array<unsigned, 2> exponents{};
#pragma unroll
      for (int k = 0; k < 6; ++k) {
        exponents[k / 3] = max(exponents[k / 3], (__double2hiint(terms[k]) >> 20 & kNotFinite) + 1);
      }
#pragma unroll
      for (int k = 0; k < 2; ++k) {
        const unsigned most = cooperative_groups::reduce(lanes, exponents[k],
                                                         cooperative_groups::greater<unsigned>());
        if (lanes.thread_rank() == 0) atomicMax(&tally.exponents[k], most);
      }
    });
  }

  /// The power of two by which terms become integers: |term| < 2^(exponent - 1023).
  [[nodiscard]] __device__ int shift(unsigned exponent) const {
    return 62 - (32 - __clz(size_)) - (static_cast<int>(exponent) - 1023);
  }

  __device__ void add(const math::Run& run, const math::Twists<double>& p) const {
    each_side(run, p, [this](const auto& lanes, Tally& tally, const Terms& terms) {
#pragma unroll
      for (int k = 0; k < 6; ++k) {
        const auto units =
            static_cast<unsigned long long>(llrint(ldexp(terms[k], shift(tally.exponents[k / 3]))));
        const auto sum = cooperative_groups::reduce(lanes, units,
                                                    cooperative_groups::plus<unsigned long long>());
        if (lanes.thread_rank() == 0) atomicAdd(&tally.sums[k], sum);
      }
    });
  }

  /// Calls `work(body, total)` for each body in the crowd.
  template <class Work>
  __device__ void each_total(Work work) const {
    team_.distribute(state_.form.body_count, [&](int body) {
      if (tallies_[body].exponents[0] == 0) return;
      const Tally tally = tallies_[body];
      Terms total;
#pragma unroll
      for (int k = 0; k < 6; ++k) {
        const unsigned exponent = tally.exponents[k / 3];
        const auto units = static_cast<double>(static_cast<long long>(tally.sums[k]));
        total[k] = exponent > kNotFinite ? NAN : ldexp(units, -shift(exponent));
      }
      work(body, std::bit_cast<Twist<double>>(total));
    });
  }

  const Team& team_;
  const math::BodyState<T>& state_;
  const Task* tasks_;
  int size_;
  Tally* tallies_;
};

}  // namespace stiction::kernels::cuda
