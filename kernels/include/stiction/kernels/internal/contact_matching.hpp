#pragma once

#include "stiction/kernels/assignment.hpp"
#include "stiction/kernels/bodies.hpp"
#include "stiction/kernels/internal/entry_points.hpp"

namespace stiction::kernels {

/// The contacts of two frames, in the back end's memory.
template <class T>
struct TwoFrames {
  const Contact<T>* previous = nullptr;
  const T* previous_impulses = nullptr;
  int previous_count = 0;
  const Contact<T>* current = nullptr;
  T* impulses = nullptr;
  int* matches = nullptr;  // may be null
  int current_count = 0;
  double max_distance = 0;
  double max_chord = 0;  // between unit normals
};

/// Matches contacts on one back end. It keeps its workspace between frames.
template <class T>
class FrameMatcher {
 public:
  FrameMatcher() = default;
  FrameMatcher(const FrameMatcher&) = delete;
  FrameMatcher& operator=(const FrameMatcher&) = delete;
  virtual ~FrameMatcher() = default;

  /// Queues the work for one current contact or more.
  virtual void match(const TwoFrames<T>& frames) = 0;
};

}  // namespace stiction::kernels
