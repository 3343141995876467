// The matrix is laid out on the device, so that the host needs no image of it.

#include "cuda/launch.cuh"
#include "cuda/pdhg/kernels.hpp"
#include "cuda/warp.cuh"

namespace stiction::kernels::cuda {
namespace {

constexpr int kPackingThreads = 256;

template <class T>
__global__ void scatter_entries(const Placement<T>* placements, int count, PdhgSlots<T> columns,
                                PdhgSlots<T> rows) {
  if (grid_thread() < count) placements[grid_thread()].write(columns, rows);
}

/// The place of a line in a halo that has it.
__device__ int place_in_halo(const int* halo, int size, int line) {
  int least = 0;
  for (int most = size - 1; least < most;) {
    const int middle = (least + most) / 2;
    if (halo[middle] < line) {
      least = middle + 1;
    } else {
      most = middle;
    }
  }
  return least;
}

/// Each block takes the slices that it would have in an exchange of halos.
template <class T>
__global__ void settle_block_indices(PdhgSide<T> side, int* indices, bool by_halos) {
  const int* halo = side.halo + side.halo_starts[blockIdx.x];
  const int size = side.halo_starts[blockIdx.x + 1] - side.halo_starts[blockIdx.x];
  for (int k = side.cuts[blockIdx.x] + warp_index(); k < side.cuts[blockIdx.x + 1];
       k += kPackingThreads / kWarpSize) {
    const LineSlice slice = side.slices[k];
    for (int tier = slice.first_tier; tier < slice.first_tier + slice.depth; ++tier) {
      int& index = indices[tier * kWarpSize + lane_index()];
      index = index < 0 ? 0 : by_halos ? place_in_halo(halo, size, index) : index;
    }
  }
}

}  // namespace

template <class T>
void PdhgPacking<T>::scatter(const Device& device, const Placement<T>* placements, int count,
                             PdhgSlots<T> columns, PdhgSlots<T> rows) {
  launch(device, {ceil_div(count, kPackingThreads), kPackingThreads}, scatter_entries<T>,
         placements, count, columns, rows);
}

template <class T>
void PdhgPacking<T>::settle_indices(const Device& device, const PdhgSide<T>& side, int* indices,
                                    int blocks, bool by_halos) {
  launch(device, {blocks, kPackingThreads}, settle_block_indices<T>, side, indices, by_halos);
}

template struct PdhgPacking<float>;
template struct PdhgPacking<double>;

}  // namespace stiction::kernels::cuda
