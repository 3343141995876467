#pragma once

// Sweeps without barriers. Each block's velocity is a baton that carries the number of turns taken
// at it, and a run waits only until its two batons show its own turn. Every block still sees its
// runs in the order of their colours, so the bits are those of a sweep with barriers, while one
// colour's loads overlap another's arithmetic.
//
// Warps take their tasks in the order of the colours, and all are resident, so the earliest task
// that is not done can always run.

#include "cuda/bodies/schedule.cuh"
#include "cuda/mailbox.cuh"

namespace stiction::kernels::cuda {

// Each 16-byte word is atomic and has its own count, so a hand-off needs no fence.
template <class T>
__device__ __forceinline__ void post(Baton<T>& baton, const Twist<T>& v, std::uint32_t turn) {
  const auto bits = std::bit_cast<std::array<std::uint32_t, 3 * Baton<T>::kWords>>(v);
#pragma unroll
  for (int k = 0; k < Baton<T>::kWords; ++k) {
    const std::uint64_t low = std::uint64_t{bits[3 * k + 1]} << 32 | bits[3 * k];
    const std::uint64_t high = std::uint64_t{turn} << 32 | bits[3 * k + 2];
    asm volatile("{ .reg .b128 w; mov.b128 w, {%1, %2}; st.relaxed.gpu.global.b128 [%0], w; }"
                 :
                 : "l"(__cvta_generic_to_global(&baton.words[k])), "l"(low), "l"(high)
                 : "memory");
  }
}

template <class T>
__device__ __forceinline__ Baton<T> glance(const Baton<T>& baton) {
  Baton<T> seen;
#pragma unroll
  for (int k = 0; k < Baton<T>::kWords; ++k) {
    std::array<std::uint64_t, 2> halves;
    asm volatile("{ .reg .b128 w; ld.relaxed.gpu.global.b128 w, [%2]; mov.b128 {%0, %1}, w; }"
                 : "=l"(halves[0]), "=l"(halves[1])
                 : "l"(__cvta_generic_to_global(&baton.words[k]))
                 : "memory");
    seen.words[k] = std::bit_cast<typename Baton<T>::Word>(halves);
  }
  return seen;
}

template <class T>
__device__ __forceinline__ Twist<T> velocity_in(const Baton<T>& baton) {
  std::array<std::array<std::uint32_t, 3>, Baton<T>::kWords> bits;
#pragma unroll
  for (int k = 0; k < Baton<T>::kWords; ++k) bits[k] = baton.words[k].bits;
  return std::bit_cast<Twist<T>>(bits);
}

template <class T>
__device__ __forceinline__ bool shows(const Baton<T>& baton, std::uint32_t turn) {
  bool all = true;
#pragma unroll
  for (int k = 0; k < Baton<T>::kWords; ++k) all &= baton.words[k].turn == turn;
  return all;
}

__device__ __forceinline__ void fence() {
  ::cuda::atomic_thread_fence(::cuda::memory_order_acq_rel, ::cuda::thread_scope_device);
}

/// The exchange of math::update_run for one task.
template <class T>
struct HandOff : math::InPlace<T> {
  static constexpr bool kStreamsCones = true;

  Baton<T>* batons;
  std::array<std::uint32_t, 2> turns;
  /// Joint changes and anchors lie beside the batons, in ordinary memory.
  bool fenced;
  bool& expired;

  // If every lane polled, their requests would queue up before the loads of the warps that have
  // work. So one lane waits first. Every run follows one of the colour just before its own, so the
  // others are then ready, or nearly.
  [[nodiscard]] __device__ math::Twists<T> take(const math::Run& run) const {
    math::Twists<T> v{};
    const unsigned lanes = __activemask();
    if (lane_index() == __ffs(static_cast<int>(lanes)) - 1) await(run, v);
    __syncwarp(lanes);
    await(run, v);
    // Lanes that left the loop apart would each make the update by themselves.
    __syncwarp(lanes);
    if (fenced) fence();
    return v;
  }

  __device__ void await(const math::Run& run, math::Twists<T>& v) const {
    std::array<bool, 2> waits{run.moves(0), run.moves(1)};
    for (Patience patience; !expired; expired = patience.exhausted()) {
      std::array<Baton<T>, 2> seen{};
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        if (waits[side]) seen[side] = glance(batons[run.blocks[side]]);
      }
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        if (!waits[side]) continue;
        v[side] = velocity_in(seen[side]);
        waits[side] = !shows(seen[side], turns[side]);
      }
      if (!waits[0] && !waits[1]) return;
    }
  }

  __device__ void give(const math::Run& run, const math::Twists<T>& v) const {
    if (fenced) fence();
    if (run.moves(0)) post(batons[run.blocks[0]], v[0], turns[0] + 1);
    // Two links of one articulation share a baton, which may be handed on only once.
    if (run.moves(1) && run.blocks[1] != run.blocks[0])
      post(batons[run.blocks[1]], v[1], turns[1] + 1);
  }
};

/// Between open() and close(), the batons hold the current velocities.
template <class Team, class T>
class Relay {
 public:
  __device__ Relay(Team& team, const math::BodyState<T>& state, const GridSolve<T>& solve)
      : team_(team),
        state_(state),
        batons_(solve.batons),
        anchored_(solve.colouring.survey->anchored) {}

  __device__ void open() {
    deal(team_, state_.form.body_count,
         [&](int body) { post(batons_[body], state_.velocity(body), 0); });
    sweeps_ = 0;
    team_.sync();
  }

  /// Sweeps the true colours, and returns this thread's squared step.
  __device__ double sweep(const Schedule& schedule, T scale) {
    double squared_step = 0;
    schedule.stream(team_, math::kOverflowColour, [&](int at, int /*colour*/) {
      const Task task = schedule.tasks[at];
      const HandOff<T> hand_off{
          {state_},
          batons_,
          {sweeps_ * task.turns_a + task.before_a, sweeps_ * task.turns_b + task.before_b},
          anchored_ || task.run.linked,
          expired_};
      squared_step += math::update_run(state_, task.run, task.home(), scale, hand_off);
    });
    ++sweeps_;
    return squared_step;
  }

  /// Returns whether any thread has given up a wait.
  __device__ bool close() {
    const bool expired = team_.reduce(static_cast<int>(expired_)) > 0;
    deal(team_, state_.form.body_count,
         [&](int body) { state_.velocities[body].store(velocity_in(glance(batons_[body]))); });
    return expired;
  }

 private:
  Team& team_;
  const math::BodyState<T>& state_;
  Baton<T>* batons_;
  bool anchored_;
  std::uint32_t sweeps_ = 0;
  bool expired_ = false;
};

}  // namespace stiction::kernels::cuda
