#pragma once

#include <algorithm>
#include <cstdint>

#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/internal/course.hpp"
#include "stiction/kernels/vector.hpp"

namespace stiction::kernels::cuda {

/// A Course in device memory, and what the host last saw of it.
class CourseMirror {
 public:
  explicit CourseMirror(const Device& device) : on_device_(device, 1) {}

  /// Returns the Course that the solve's first kernel must fill.
  Course* start(const Goal& goal) {
    last_seen_ = Course{.goal = goal, .next_check = goal.max_sweeps};
    return on_device_.data();
  }

  /// Waits for the queued work.
  const Course& fetch() {
    on_device_.copy_to({&last_seen_, 1});
    if (last_seen_.expired) throw DeviceError("a block waited too long for another, and gave up");
    return last_seen_;
  }

  [[nodiscard]] Variant variant() const { return last_seen_.goal.variant; }

  /// Whether the whole solve is queued in advance, so that the host may not wait.
  [[nodiscard]] bool unattended() const { return last_seen_.goal.max_checks > 0; }

  /// Calls `launch_sweep()` up to `sweeps` times. Those past the next check would do nothing.
  template <class Launch>
  void repeat(std::int64_t sweeps, const Launch& launch_sweep) const {
    const std::int64_t useful = std::min(sweeps, last_seen_.next_check - last_seen_.sweeps);
    for (std::int64_t sweep = 0; sweep < useful; ++sweep) launch_sweep();
  }

 private:
  Vector<Course> on_device_;
  Course last_seen_;
};

}  // namespace stiction::kernels::cuda
