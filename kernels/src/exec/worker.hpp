#pragma once

// The process's pool of worker threads.
//
// OpenMP's workers spin for milliseconds after each region, and a region's end waits for all of
// them. On busy cores that multiplies the CPU time, and only a setting for the whole program can
// prevent it. These workers are never waited for, and they step aside when their cores are wanted.

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

#include "stiction/kernels/internal/platform.hpp"

namespace stiction::kernels::cpu {

/// This is far past any machine, and short of where creating the threads would abort the process.
inline constexpr int kMaxThreads = 1024;

/// A reference to a callable that takes a member's number. std::function might allocate.
struct Job {
  const void* work = nullptr;
  void (*call)(const void*, int) = nullptr;

  template <class Work>
  static Job of(const Work& work) {
    return {&work, [](const void* self, int member) { (*static_cast<const Work*>(self))(member); }};
  }
};

/// One thread of the pool. Between `recruit` and `release` it serves one leader.
class alignas(64) Worker {  // NOLINT(*.Padding): each has cache lines of its own.
 public:
  /// Up to `count` workers that no other leader has, as a list. They will round as the caller does.
  static Worker* recruit(int count) noexcept;
  /// Gives a list back, once all its jobs have been awaited.
  static void release(Worker* first) noexcept;

  [[nodiscard]] Worker* next() const { return next_; }

  /// Calls the job as member 0, and once for each worker of a list, on whichever thread comes
  /// first.
  static void fork_and_join(Worker& first, Job job);

 private:
  using Clock = std::chrono::steady_clock;
  /// Names one fork of one list. It is even, and never 0.
  using Ticket = std::uint64_t;

  /// A whole list watches that of its first worker, so that a fork writes to one cache line.
  struct alignas(64) Offer {
    std::atomic<Ticket> ticket = 0;
    Job job{};
  };
  struct Pool;

  void serve();
  bool take(const Offer& offer, Ticket ticket);
  void spin_for_offer();
  bool has_core_to_itself(Clock::time_point now);
  void sleep();
  void wake();

  Offer offer_;
  /// The ticket of its last share, less 1 while that runs. It is 0 without a leader.
  alignas(64) std::atomic<Ticket> done_ = 0;
  alignas(64) std::atomic<const Offer*> watched_ = &offer_;
  int member_ = 0;
  Worker* next_ = nullptr;
  int slot_ = 0;
  bool rounding_is_new_ = false;
  platform::FloatMode rounding_;

  std::atomic<bool> recruited_ = false;
  std::atomic<bool> asleep_ = false;
  std::atomic<Clock::time_point> rests_until_{};
  /// Only the worker's own thread uses these two.
  Clock::duration undisturbed_{};
  Clock::duration last_rest_{};

  std::mutex mutex_;
  std::condition_variable woken_;
  std::thread thread_;
};

}  // namespace stiction::kernels::cpu
