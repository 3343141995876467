#pragma once

// Sweeps without barriers. Each block's velocity lies in a slot whose version is the number of
// turns taken at it, and a group waits only until its two slots show its own turn. Every block
// still sees its groups in the order of their colours, so the bits are those of a sweep with
// barriers, while one colour's loads overlap another's arithmetic.
//
// Warps take their tasks in the order of the colours, and all are resident, so the earliest task
// that is not done can always run.

#include "cuda/bodies/schedule.cuh"
#include "exec/spin_timeout.cuh"
#include "exec/versioned_slot.hpp"

namespace stiction::kernels::cuda {

__device__ __forceinline__ void fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

/// The exchange of math::update_group for one task.
template <class T>
struct HandOff : math::InPlace<T> {
  static constexpr bool kStreamsContacts = true;

  VelocitySlot<T>* slots;
  std::array<std::uint32_t, 2> turns;
  /// Joint changes and anchors lie beside the slots, in ordinary memory.
  bool fenced;
  bool& expired;

  // If every lane polled, their requests would queue up before the loads of the warps that have
  // work. So one lane waits first. Every group follows one of the colour just before its own, so
  // the others are then ready, or nearly.
  [[nodiscard]] __device__ math::Twists<T> take(const math::ConstraintGroup& group) const {
    math::Twists<T> v{};
    const unsigned lanes = __activemask();
    if (lane_index() == __ffs(static_cast<int>(lanes)) - 1) await(group, v);
    __syncwarp(lanes);
    await(group, v);
    // Lanes that left the loop apart would each make the update by themselves.
    __syncwarp(lanes);
    if (fenced) fence();
    return v;
  }

  __device__ void await(const math::ConstraintGroup& group, math::Twists<T>& v) const {
    std::array<bool, 2> waits{group.moves(0), group.moves(1)};
    for (SpinTimeout timeout; !expired; expired = timeout.exhausted()) {
      std::array<Versioned<Twist<T>>, 2> seen{};
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        if (waits[side]) seen[side] = slots[group.blocks[side]].read(turns[side]);
      }
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        if (!waits[side]) continue;
        v[side] = seen[side].value;
        waits[side] = !seen[side].current;
      }
      if (!waits[0] && !waits[1]) return;
    }
  }

  __device__ void give(const math::ConstraintGroup& group, const math::Twists<T>& v) const {
    if (fenced) fence();
    if (group.moves(0)) slots[group.blocks[0]].post(v[0], turns[0] + 1);
    // Two links of one articulation share a slot, which may be handed on only once.
    if (group.moves(1) && group.blocks[1] != group.blocks[0])
      slots[group.blocks[1]].post(v[1], turns[1] + 1);
  }
};

/// The same for math::update_group_with_momentum. The first group at a body extrapolates it.
template <class T>
struct ExtrapolatingHandOff : HandOff<T> {
  math::Aligned<Twist<T>>* velocities_before;
  std::array<bool, 2> is_first;
  T momentum;

  [[nodiscard]] __device__ math::Twists<T> take(const math::ConstraintGroup& group) const {
    math::Twists<T> before{};
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      if (!is_first[side]) continue;
      before[side] = math::Aligned<Twist<T>>(velocities_before[group.blocks[side]]);
    }
    math::Twists<T> v = HandOff<T>::take(group);
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      if (!is_first[side]) continue;
      v[side] = math::extrapolate(v[side], before[side], momentum);
      velocities_before[group.blocks[side]].store(before[side]);
    }
    return v;
  }
};

/// Between open() and close(), the slots hold the current velocities.
template <class Team, class T>
class DataflowSweep {
 public:
  __device__ DataflowSweep(const Team& team, const math::BodyData<T>& data,
                           const GridSolve<T>& solve)
      : team_(team),
        data_(data),
        slots_(solve.slots),
        anchored_(solve.colouring.totals->anchored) {}

  __device__ void open() {
    team_.distribute(data_.form.body_count,
                     [&](int body) { slots_[body].post(data_.velocity(body), 0); });
    sweeps_ = 0;
    team_.sync();
  }

  /// Sweeps the true colours, and returns this thread's squared step.
  __device__ double sweep(const Schedule& schedule, T scale) {
    return visit(schedule, [&](const SweepTask& task, const HandOff<T>& hand_off) {
      return math::update_group(data_, task.group, task.offset(), scale, hand_off);
    });
  }

  /// The same with the momentum `beta`, for a world without links.
  __device__ double sweep(const Schedule& schedule, const Momentum<T>& momentum, T beta, T scale) {
    return visit(schedule, [&](const SweepTask& task, const HandOff<T>& hand_off) {
      const ExtrapolatingHandOff<T> extrapolating{
          hand_off,
          momentum.velocities_before,
          {task.group.moves(0) && task.before_a == 0, task.group.moves(1) && task.before_b == 0},
          beta};
      return math::update_group_with_momentum(data_, task.group, task.offset(), momentum.histories,
                                              beta, scale, extrapolating);
    });
  }

  /// Returns whether any thread has given up a wait.
  __device__ bool close() {
    const bool expired = team_.combine(static_cast<int>(expired_)) > 0;
    team_.distribute(data_.form.body_count,
                     [&](int body) { data_.velocities[body].store(slots_[body].read(0).value); });
    return expired;
  }

 private:
  template <class Update>
  __device__ double visit(const Schedule& schedule, Update update) {
    double squared_step = 0;
    schedule.stream(team_, math::kOverflowColour, [&](int at, int /*colour*/) {
      const SweepTask task = schedule.tasks[at];
      if (task.group.count == 0) return;
      const HandOff<T> hand_off{
          {data_},
          slots_,
          {sweeps_ * task.turns_a + task.before_a, sweeps_ * task.turns_b + task.before_b},
          anchored_ || task.group.linked,
          expired_};
      squared_step += update(task, hand_off);
    });
    ++sweeps_;
    return squared_step;
  }

  const Team& team_;
  const math::BodyData<T>& data_;
  VelocitySlot<T>* slots_;
  bool anchored_;
  std::uint32_t sweeps_ = 0;
  bool expired_ = false;
};

}  // namespace stiction::kernels::cuda
