#pragma once

#include <hwy/cache_control.h>

#include <algorithm>
#include <atomic>
#include <span>
#include <thread>

#include "exec/interruption.hpp"

namespace stiction::kernels::cpu::factor {

/// Hands out tasks in a sequence in which none needs a later one. A thread therefore waits only for
/// panels that a running thread has taken, and one thread alone can finish them all.
class Pipeline {  // NOLINT(*.Padding): the counter has a cache line of its own.
 public:
  /// How far one panel has come.
  struct Flags {
    int has_pivots;
    int finished_parts;
    int is_done;
  };

  explicit Pipeline(std::span<Flags> panels) : panels_(panels) {
    std::ranges::fill(panels, Flags{});
  }

  /// Returns the number of the next task, which may be past the last.
  int take_task() { return next_task_.fetch_add(1, std::memory_order_relaxed); }

  void publish_pivots(int panel) { raise(panels_[panel].has_pivots); }

  /// Finishes one of a panel's parts.
  void finish(int panel, int parts = 1) {
    const std::atomic_ref finished(panels_[panel].finished_parts);
    if (parts == 1 || finished.fetch_add(1, std::memory_order_acq_rel) == parts - 1) {
      raise(panels_[panel].is_done);
    }
  }

  /// These two return false if the work was abandoned first, or if the poller stops.
  [[nodiscard]] bool wait_for(int panel, Poller* poller = nullptr) const {
    return await(panels_[panel].is_done, poller);
  }
  [[nodiscard]] bool wait_for_pivots(int panel, Poller* poller) const {
    return await(panels_[panel].has_pivots, poller);
  }

  void abandon() { abandoned_.store(true, std::memory_order_relaxed); }
  [[nodiscard]] bool is_abandoned() const { return abandoned_.load(std::memory_order_relaxed); }

 private:
  static constexpr int kSpinsBeforeYielding = 1024;
  static constexpr int kStepsPerYield = 512;

  static void raise(int& flag) { std::atomic_ref(flag).store(1, std::memory_order_release); }

  [[nodiscard]] bool await(int& flag, Poller* poller) const {
    for (int spins = 0; std::atomic_ref(flag).load(std::memory_order_acquire) == 0;) {
      if (is_abandoned()) return false;
      if (spins < kSpinsBeforeYielding) {
        hwy::Pause();
        ++spins;
      } else {
        if (poller != nullptr && poller->stops_after(kStepsPerYield)) return false;
        std::this_thread::yield();
      }
    }
    return true;
  }

  std::span<Flags> panels_;
  std::atomic<bool> abandoned_ = false;
  alignas(64) std::atomic<int> next_task_ = 0;
};

}  // namespace stiction::kernels::cpu::factor
