#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "exec/interruption.hpp"

namespace stiction::kernels::cpu::joint_space {

/// Breaks off one thread's long passes, as a ThreadTeam does its own. A small problem never counts
/// enough work for a look at the clock.
class WorkMeter {
 public:
  void heed(const Interruption* interruption) {
    poller_.reset();
    if (interruption != nullptr) poller_.emplace(*interruption);
  }

  /// Counts a Poller's steps, and may throw BrokenOff if it heeds an Interruption that has passed.
  void count(std::int64_t steps) {
    if (poller_ && poller_->stops_after(steps)) give_up();
  }

  /// Fresh memory takes up to a second for each GiB, so a large vector grows in stretches.
  template <class T>
  void resize(std::vector<T>& values, std::size_t size) {
    constexpr std::size_t kStretch = 1 << 16;
    if (size > values.capacity()) values.reserve(std::max(size, 2 * values.size()));
    while (values.size() + kStretch < size) {
      values.resize(values.size() + kStretch);
      count(kStretch);
    }
    values.resize(size);
  }

  /// As `assign`, of values that are made from nothing.
  template <class T>
  void refill(std::vector<T>& values, std::size_t size) {
    values.clear();
    resize(values, size);
  }

 private:
  [[noreturn, gnu::noinline]] static void give_up() { throw BrokenOff(); }

  std::optional<Poller> poller_;
};

}  // namespace stiction::kernels::cpu::joint_space
