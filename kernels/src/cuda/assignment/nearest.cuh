#pragma once

#include "exec/gpu_teams.cuh"
#include "stiction/kernels/assignment.hpp"

namespace stiction::kernels::cuda {

/// Of all indices that threads bring, the nearest ends in `place`, and of those the least.
template <class Distance>
__device__ void keep_nearest(int& place, int index, Distance distance) {
  const auto beats = [&](int rival) {
    return rival == kUnassigned || distance(index) < distance(rival) ||
           (!(distance(rival) < distance(index)) && index < rival);
  };
  for (int rival = kUnassigned; beats(rival);) {
    const int found = atomicCAS(&place, rival, index);
    if (found == rival) break;
    rival = found;
  }
}

}  // namespace stiction::kernels::cuda
