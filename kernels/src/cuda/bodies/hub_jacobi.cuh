#pragma once

// The step of math/bodies/hub_jacobi.hpp, by the whole grid.
//
// A body's wrenches are summed as integers, so that their order changes no bit. One pass finds the
// largest exponent among them, and a second adds them in units that leave room for every group.

#include <cooperative_groups/reduce.h>

#include "cuda/bodies/schedule.cuh"

namespace stiction::kernels::cuda {

template <class Team, class T>
class HubJacobi {
 public:
  __device__ HubJacobi(const Team& team, const math::BodyData<T>& data, const Schedule& schedule,
                       WrenchSum* wrench_sums)
      : team_(team),
        data_(data),
        tasks_(schedule.tasks + schedule.starts[math::kHubColour]),
        size_(schedule.size_of(math::kHubColour)),
        wrench_sums_(wrench_sums) {}

  /// Returns this thread's squared step. It ends with a sync.
  __device__ double step(T scale) {
    if (size_ == 0) return 0;
    double squared_step = 0;
    double apart = 0;
    double in_compliance = 0;
    each_task([&](const SweepTask& task) {
      squared_step +=
          math::update_group(data_, task.group, task.offset(), scale, math::Proposing<T>{{data_}});
      const math::Proposal proposal = math::proposal_of(data_, task.group, task.offset());
      apart += proposal.in_bodies;
      in_compliance += proposal.in_compliance;
      measure(task.group, proposal.wrenches);
    });
    apart = team_.combine(apart);
    each_task([&](const SweepTask& task) {
      add(task.group, math::proposal_of(data_, task.group, task.offset()).wrenches);
    });
    in_compliance = team_.combine(in_compliance);
    double together = 0;
    each_total([&](int body, const Twist<double>& total) {
      together += math::energy_of(data_, body, total);
    });
    const double fraction = math::hub_fraction(apart, team_.combine(together), in_compliance);

    each_task([&](const SweepTask& task) { math::accept_proposals(data_, task.group, fraction); });
    each_total([&](int body, const Twist<double>& total) {
      math::accept_wrench(data_, body, total, fraction);
      wrench_sums_[body] = {};
    });
    team_.sync();
    return squared_step;
  }

  /// Adds the hubs' terms of Jᵀx to the sums of a check. It ends with a sync.
  __device__ void add_wrenches() {
    if (size_ == 0) return;
    for (const bool measured : {false, true}) {
      each_task([&](const SweepTask& task) {
        const math::Twists<double> terms =
            math::exact_wrenches(data_, task.group.bodies, task.group.constraints());
        measured ? add(task.group, terms) : measure(task.group, terms);
      });
      team_.sync();
    }
    each_total([&](int body, const Twist<double>& total) {
      data_.exact[body].store(math::plus<double>(data_.exact[body], total));
      wrench_sums_[body] = {};
    });
    team_.sync();
  }

 private:
  using Terms = std::array<double, 6>;
  static constexpr unsigned kNotFinite = 0x7FF;

  template <class Work>
  __device__ void each_task(Work work) const {
    team_.distribute(size_, [&](int at) { work(SweepTask(tasks_[at])); });
  }

  /// Calls `work(lanes, wrench_sum, terms)` for each side that moves, with the lanes at the same
  /// body.
  template <class Work>
  __device__ void each_side(const math::ConstraintGroup& group, const math::Twists<double>& p,
                            Work work) const {
    namespace cg = cooperative_groups;
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      if (!group.moves(side)) continue;
      work(cg::labeled_partition(cg::coalesced_threads(), group.bodies[side]),
           wrench_sums_[group.bodies[side]], std::bit_cast<Terms>(p[side]));
    }
  }

  __device__ void measure(const math::ConstraintGroup& group, const math::Twists<double>& p) const {
    each_side(group, p, [](const auto& lanes, WrenchSum& wrench_sum, const Terms& terms) {
      std::array<unsigned, 2> exponents{};
#pragma unroll
      for (int k = 0; k < 6; ++k) {
        exponents[k / 3] = max(exponents[k / 3], (__double2hiint(terms[k]) >> 20 & kNotFinite) + 1);
      }
#pragma unroll
      for (int k = 0; k < 2; ++k) {
        const unsigned most = cooperative_groups::reduce(lanes, exponents[k],
                                                         cooperative_groups::greater<unsigned>());
        if (lanes.thread_rank() == 0) atomicMax(&wrench_sum.exponents[k], most);
      }
    });
  }

  /// The power of two by which terms become integers: |term| < 2^(exponent - 1023).
  [[nodiscard]] __device__ int shift(unsigned exponent) const {
    return 62 - (32 - __clz(size_)) - (static_cast<int>(exponent) - 1023);
  }

  __device__ void add(const math::ConstraintGroup& group, const math::Twists<double>& p) const {
    each_side(group, p, [this](const auto& lanes, WrenchSum& wrench_sum, const Terms& terms) {
#pragma unroll
      for (int k = 0; k < 6; ++k) {
        const auto units = static_cast<unsigned long long>(
            llrint(ldexp(terms[k], shift(wrench_sum.exponents[k / 3]))));
        const auto sum = cooperative_groups::reduce(lanes, units,
                                                    cooperative_groups::plus<unsigned long long>());
        if (lanes.thread_rank() == 0) atomicAdd(&wrench_sum.sums[k], sum);
      }
    });
  }

  /// Calls `work(body, total)` for each body in a group at a hub.
  template <class Work>
  __device__ void each_total(Work work) const {
    team_.distribute(data_.form.body_count, [&](int body) {
      if (wrench_sums_[body].exponents[0] == 0) return;
      const WrenchSum wrench_sum = wrench_sums_[body];
      Terms total;
#pragma unroll
      for (int k = 0; k < 6; ++k) {
        const unsigned exponent = wrench_sum.exponents[k / 3];
        const auto units = static_cast<double>(static_cast<long long>(wrench_sum.sums[k]));
        total[k] = exponent > kNotFinite ? NAN : ldexp(units, -shift(exponent));
      }
      work(body, std::bit_cast<Twist<double>>(total));
    });
  }

  const Team& team_;
  const math::BodyData<T>& data_;
  const SweepTask* tasks_;
  int size_;
  WrenchSum* wrench_sums_;
};

}  // namespace stiction::kernels::cuda
