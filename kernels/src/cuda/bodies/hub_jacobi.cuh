#pragma once

// The step of math/bodies/hub_jacobi.hpp, by the whole grid.
//
// A body's wrenches and an island's energies are summed as integers, so that their order changes no
// bit. One pass finds the largest exponent among them, and a second adds them in units that leave
// room for every group.

#include <cooperative_groups/reduce.h>

#include "cuda/bodies/schedule.cuh"

namespace stiction::kernels::cuda {

template <class Team, class T>
class HubJacobi {
 public:
  __device__ HubJacobi(const Team& team, const math::BodyData<T>& data, const Schedule& schedule,
                       const GridSolve<T>& solve)
      : team_(team),
        data_(data),
        tasks_(schedule.tasks + schedule.starts[math::kHubColour]),
        size_(schedule.size_of(math::kHubColour)),
        wrench_sums_(solve.wrench_sums),
        energy_sums_(solve.energy_sums) {}

  /// Returns this thread's squared step. A sync must come before the next one.
  __device__ double step(T scale) {
    if (size_ == 0) return 0;
    double squared_step = 0;
    each_task([&](const SweepTask& task) {
      squared_step +=
          math::update_group(data_, task.group, task.offset(), scale, math::Proposing<T>{{data_}});
      const math::Proposal proposal = math::proposal_of(data_, task.group, task.offset());
      measure(task.group, proposal.wrenches);
      raise_in_island(task.group.moving_block(), proposal.in_bodies + proposal.in_compliance);
    });
    team_.sync();
    each_task([&](const SweepTask& task) {
      const math::Proposal proposal = math::proposal_of(data_, task.group, task.offset());
      add(task.group, proposal.wrenches);
      EnergySum& island = island_of(task.group.moving_block());
      add_energy(island, island.units.apart, proposal.in_bodies + proposal.in_compliance);
      add_energy(island, island.units.together, proposal.in_compliance);
    });
    team_.sync();
    each_total([&](int body, const Twist<double>& total) {
      EnergySum& island = island_of(body);
      add_energy(island, island.units.together, math::energy_of(data_, body, total));
    });
    team_.sync();

    each_task([&](const SweepTask& task) {
      math::accept_proposals(data_, task.group,
                             island_of(task.group.moving_block()).units.fraction());
    });
    each_total([&](int body, const Twist<double>& total) {
      math::accept_wrench(data_, body, total, island_of(body).units.fraction());
      wrench_sums_[body] = {};
    });
    team_.sync();
    team_.distribute(data_.form.body_count, [&](int body) {
      if (data_.islands.roots[body] == body) energy_sums_[body] = {};
    });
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

  [[nodiscard]] __device__ EnergySum& island_of(int body) const {
    return energy_sums_[data_.islands.roots[body]];
  }

  // The high word of a positive number keeps its order and its exponent.
  __device__ void raise_in_island(int body, double energy) const {
    namespace cg = cooperative_groups;
    const auto lanes = cg::labeled_partition(cg::coalesced_threads(), data_.islands.roots[body]);
    const int most = cg::reduce(lanes, __double2hiint(energy), cg::greater<int>());
    if (lanes.thread_rank() == 0) raise_to(island_of(body).largest, __hiloint2double(most, 0));
  }

  // n groups together have at most n² times the energy of the largest.
  __device__ void add_energy(const EnergySum& island, unsigned long long& sum,
                             double energy) const {
    namespace cg = cooperative_groups;
    if (!(energy > 0)) return;
    const int room = shift((__double2hiint(island.largest) >> 20) + 1) - (32 - __clz(size_));
    const auto lanes =
        cg::labeled_partition(cg::coalesced_threads(), static_cast<int>(&island - energy_sums_));
    const auto units =
        cg::reduce(lanes, __double2ull_rn(ldexp(energy, room)), cg::plus<unsigned long long>());
    if (lanes.thread_rank() == 0) atomicAdd(&sum, units);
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
  EnergySum* energy_sums_;
};

}  // namespace stiction::kernels::cuda
