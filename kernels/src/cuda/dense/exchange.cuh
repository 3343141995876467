#pragma once

// How the blocks of the pipeline pass impulses and steps to each other, and agree to stop.

#include <array>
#include <cstdint>

#include "cuda/dense/band.cuh"
#include "exec/spin_timeout.cuh"
#include "exec/versioned_slot.hpp"

namespace stiction::kernels::cuda {

/// One launch's worth of sweeps, which count from 1. Sweep 0 is the iterate that it starts from.
struct LaunchState {
  std::uint32_t allowed;
  /// 0 while it runs; then the sweep that ended it, or kExpired.
  std::uint32_t ended;
  double step;
  unsigned long long lines_read;

  static constexpr std::uint32_t kExpired = ~0U;
};

/// Odd and even sweeps have slots of their own. Blocks run ahead into sweep k + 1 while the
/// last band still decides whether k was the last, and must not overwrite it.
template <class L>
struct Exchange {
  using B = Band<L>;
  using T = typename L::Scalar;
  using Group = typename B::Group;

  struct alignas(128) BandSlots {
    /// [k][lane] is row k of that lane's group, so that a warp's accesses coalesce.
    std::array<std::array<VersionedSlot<T>, kWarpSize>, B::kGroup> impulses;
    VersionedSlot<double> squared_step;
  };

  static constexpr std::size_t kLaunchStateBytes = 128;
  static std::size_t bytes(int bands) { return kLaunchStateBytes + 2 * bands * sizeof(BandSlots); }
  Exchange(std::byte* scratch, int count)
      : run(reinterpret_cast<LaunchState*>(scratch)),
        slots(reinterpret_cast<BandSlots*>(scratch + kLaunchStateBytes)),
        bands(count) {}

  __device__ BandSlots& of(int band, std::uint32_t sweep) const {
    return slots[2 * band + sweep % 2];
  }

  __device__ void post(int band, std::uint32_t sweep, const Group& x) const {
#pragma unroll
    for (int k = 0; k < B::kGroup; ++k) of(band, sweep).impulses[k][lane_index()].post(x[k], sweep);
  }

  /// This lane's group as its slots hold it now, without waiting.
  __device__ Versioned<Group> peek(int band, std::uint32_t sweep) const {
    Versioned<Group> group{.value = {}, .current = true};
#pragma unroll
    for (int k = 0; k < B::kGroup; ++k) {
      const Versioned<T> seen = of(band, sweep).impulses[k][lane_index()].read(sweep);
      group.value[k] = seen.value;
      group.current &= seen.current;
    }
    return group;
  }

  /// Spins until `arrived()`, which the lanes must agree on. Returns false if the run ends first.
  template <class Arrived>
  __device__ bool wait(Arrived arrived) const {
    for (SpinTimeout timeout; !arrived();) {
      if (timeout.exhausted()) store_relaxed(run->ended, +LaunchState::kExpired);
      if (__any_sync(kAllLanes, load_relaxed(run->ended) != 0)) return false;
    }
    return true;
  }

  /// The same on the critical path, where a look at the run between two tries would delay the
  /// second.
  template <class Arrived>
  __device__ bool wait_eagerly(int tries_per_look, Arrived arrived) const {
    return wait([&] {
#pragma unroll 1
      for (int tries = 0; tries < tries_per_look; ++tries) {
        if (arrived()) return true;
      }
      return false;
    });
  }

  /// Waits for a band's impulses.
  __device__ bool receive(int band, std::uint32_t sweep, Group& x) const {
    return wait_eagerly(kPollsPerLook, [&] { return take(peek(band, sweep), x); });
  }

  /// The same, off the critical path. Every block wants the same impulses at once, so after a first
  /// try this watches a single word, to stay out of the way of the block whose turn is next.
  /// `meanwhile` runs with each try, and its loads share the trip.
  template <class Meanwhile>
  __device__ bool receive_at_leisure(int band, std::uint32_t sweep, Group& x,
                                     Meanwhile meanwhile) const {
    bool watching = false;
    return wait([&] {
      if (watching) {
        __nanosleep(kLeisureNanoseconds);
        const bool posted = of(band, sweep).impulses[0][0].read(sweep).current;
        if (!__all_sync(kAllLanes, posted)) return false;
      }
      watching = true;
      const Versioned<Group> seen = peek(band, sweep);
      meanwhile();
      return take(seen, x);
    });
  }

  /// Waits for every band's share of a sweep's step, and adds them in a fixed order.
  __device__ bool receive_step(std::uint32_t sweep, double& step) const {
    double sum = 0;
    const bool arrived = wait([&] {
      bool current = true;
      sum = 0;
      for (int band = lane_index(); band < bands; band += kWarpSize) {
        const Versioned<double> seen = of(band, sweep).squared_step.read(sweep);
        sum += seen.value;
        current &= seen.current;
      }
      return __all_sync(kAllLanes, current) != 0;
    });
    step = sqrt(warp_sum(sum));
    return arrived;
  }

  __device__ static bool take(const Versioned<Group>& seen, Group& x) {
    x = seen.value;
    return __all_sync(kAllLanes, seen.current);
  }

  // Together longer than a band's chain.
  static constexpr int kPollsPerLook = 16;
  static constexpr unsigned kLeisureNanoseconds = 40;

  LaunchState* run;
  BandSlots* slots;
  int bands;
};

}  // namespace stiction::kernels::cuda
