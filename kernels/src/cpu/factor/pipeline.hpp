#pragma once

#include <hwy/cache_control.h>

#include <algorithm>
#include <atomic>
#include <span>
#include <thread>

namespace stiction::kernels::cpu::factor {

/// Hands out tasks in a sequence in which none needs a later one. A thread therefore waits only for
/// panels that a running thread has taken, and one thread alone can finish them all.
class Pipeline {
 public:
  /// `done` has a flag for each panel.
  explicit Pipeline(std::span<int> done) : done_(done) { std::ranges::fill(done, 0); }

  /// Returns the number of the next task, which may be past the last.
  int take_task() { return next_task_.fetch_add(1, std::memory_order_relaxed); }

  void finish(int panel) { std::atomic_ref(done_[panel]).store(1, std::memory_order_release); }

  /// Returns false if the work was abandoned first.
  [[nodiscard]] bool wait_for(int panel) const {
    for (int spins = 0; std::atomic_ref(done_[panel]).load(std::memory_order_acquire) == 0;) {
      if (is_abandoned()) return false;
      if (spins < kSpinsBeforeYielding) {
        hwy::Pause();
        ++spins;
      } else {
        std::this_thread::yield();
      }
    }
    return true;
  }

  void abandon() { abandoned_.store(true, std::memory_order_relaxed); }
  [[nodiscard]] bool is_abandoned() const { return abandoned_.load(std::memory_order_relaxed); }

 private:
  static constexpr int kSpinsBeforeYielding = 1024;

  std::span<int> done_;
  std::atomic<bool> abandoned_ = false;
  alignas(64) std::atomic<int> next_task_ = 0;
};

}  // namespace stiction::kernels::cpu::factor
