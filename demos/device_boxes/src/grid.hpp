#pragma once

// A hierarchy of grids, stored as a sorted array of keys (Ericson, Real-Time Collision Detection,
// section 7.2). Cells double in size from one level to the next. A body lies in one cell: that of
// its lower corner, on the finest level whose cells are larger than its bounds. So a large or fast
// body costs the others nothing, and there is no cell size to choose.

#include <cstdint>

#include "device_boxes/math.hpp"

namespace device_boxes {

struct Bounds {
  Vec3 lower{};
  Vec3 upper{};
};

constexpr bool overlap(const Bounds& a, const Bounds& b) {
  return a.lower.x <= b.upper.x && a.lower.y <= b.upper.y && a.lower.z <= b.upper.z &&
         b.lower.x <= a.upper.x && b.lower.y <= a.upper.y && b.lower.z <= a.upper.z;
}

/// A power of two, so that rounding never puts a point into the wrong cell.
inline constexpr float kFinestCell = 1.0F / 32;
/// This level is a single cell, which takes whatever fits no other.
inline constexpr int kTopLevel = 14;
inline constexpr int kCoordinateBits = 20;

constexpr float cell_size(int level) { return kFinestCell * static_cast<float>(1 << level); }

constexpr int level_of(const Bounds& bounds) {
  const Vec3 size = bounds.upper - bounds.lower;
  for (int level = 0; level < kTopLevel; ++level) {
    const float cell = cell_size(level);
    if (size.x < cell && size.y < cell && size.z < cell) return level;
  }
  return kTopLevel;
}

/// Each coordinate is at least 1, so there is always a cell before it.
struct Cell {
  int x = 1;
  int y = 1;
  int z = 1;
};

/// The outermost cells reach to infinity.
HOST_DEVICE inline Cell cell_of(Vec3 point, int level) {
  if (level == kTopLevel) return {};
  const auto coordinate = [level](float value) {
    constexpr float kMiddle = 1 << (kCoordinateBits - 1);
    const float from_first = std::floor(value / cell_size(level)) + kMiddle;
    return static_cast<int>(std::fmin(std::fmax(from_first, 1.0F), 2 * kMiddle - 1));
  };
  return {coordinate(point.x), coordinate(point.y), coordinate(point.z)};
}

/// The cells of a level have consecutive keys, and so have those of a row along x.
constexpr std::uint64_t key_of(int level, Cell cell) {
  std::uint64_t key = level;
  key = key << kCoordinateBits | cell.z;
  key = key << kCoordinateBits | cell.y;
  return key << kCoordinateBits | cell.x;
}

constexpr int level_of(std::uint64_t key) { return static_cast<int>(key >> 3 * kCoordinateBits); }

struct Grid {
  const std::uint64_t* keys;  ///< In ascending order.
  const int* bodies;
  int count;

  /// Calls visit(body, its level) for all that may overlap `bounds` on `finest` and the coarser
  /// levels. The bounds must fit a cell of `finest`.
  template <class Visit>
  HOST_DEVICE void for_each_near(const Bounds& bounds, int finest, Visit visit) const {
    int begin = lower_bound(key_of(finest, {0, 0, 0}), 0, count);
    while (begin < count) {
      const int level = level_of(keys[begin]);
      const int end = lower_bound(key_of(level + 1, {0, 0, 0}), begin, count);
      // A body reaches less than one cell beyond its own, and only upwards.
      const Cell first = cell_of(bounds.lower, level);
      const Cell last = cell_of(bounds.upper, level);
      for (int z = first.z - 1; z <= last.z; ++z) {
        for (int y = first.y - 1; y <= last.y; ++y) {
          begin = lower_bound(key_of(level, {first.x - 1, y, z}), begin, end);
          const std::uint64_t last_of_row = key_of(level, {last.x, y, z});
          for (; begin < end && keys[begin] <= last_of_row; ++begin) visit(bodies[begin], level);
        }
      }
      begin = end;
    }
  }

  /// The first place from `begin` whose key is at least `key`, or else `end`.
  [[nodiscard]] HOST_DEVICE int lower_bound(std::uint64_t key, int begin, int end) const {
    while (begin < end) {
      const int middle = begin + (end - begin) / 2;
      if (keys[middle] < key) {
        begin = middle + 1;
      } else {
        end = middle;
      }
    }
    return begin;
  }
};

}  // namespace device_boxes
