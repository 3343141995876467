#pragma once

// The code of this folder is written for a team of threads: one alone, a warp or a block. A team
// has rank(), size(), sync(), and reduce(value, combine), which gives all of its threads the same
// result and includes a sync.

#include <utility>

#include "stiction/kernels/internal/host_device.hpp"

namespace stiction::kernels::hungarian {

struct Alone {
  static STICTION_HD int rank() { return 0; }
  static STICTION_HD int size() { return 1; }
  static STICTION_HD void sync() {}

  template <class Value, class Combine>
  static STICTION_HD Value reduce(Value value, Combine /*combine*/) {
    return value;
  }
};

/// Deals out the indices below `count`. A thread gets the same ones every time.
template <class Team, class Body>
STICTION_HD void each(const Team& team, int count, Body body) {
  for (int index = team.rank(); index < count; index += team.size()) body(index);
}

// These are atomic on the GPU. On the CPU, a team is one thread.

STICTION_HD int fetch_add(int& counter, int amount) {
#ifdef __CUDA_ARCH__
  return atomicAdd(&counter, amount);
#else
  return std::exchange(counter, counter + amount);
#endif
}

STICTION_HD int fetch_store(int& place, int value) {
#ifdef __CUDA_ARCH__
  return atomicExch(&place, value);
#else
  return std::exchange(place, value);
#endif
}

STICTION_HD int fetch_store_if(int& place, int expected, int value) {
#ifdef __CUDA_ARCH__
  return atomicCAS(&place, expected, value);
#else
  return place == expected ? std::exchange(place, value) : place;
#endif
}

STICTION_HD void raise_to(int& place, int value) {
#ifdef __CUDA_ARCH__
  atomicMax(&place, value);
#else
  place = place < value ? value : place;
#endif
}

}  // namespace stiction::kernels::hungarian
