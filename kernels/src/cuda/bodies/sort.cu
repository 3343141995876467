#include <cub/device/device_radix_sort.cuh>

#include "cuda/bodies/kernels.hpp"
#include "cuda/runtime.hpp"

namespace stiction::kernels::cuda {

// One pass, and stable, which fixes the order of the overflow colour and of the step's sum.
void sort_groups(Arena& arena, const Colouring& colouring, const int* indices,
                 std::uint8_t* sorted_labels, int count) {
  if (count == 0) return;
  std::size_t bytes = 0;
  const auto sort = [&](void* storage) {
    require(cub::DeviceRadixSort::SortPairs(storage, bytes, colouring.labels, sorted_labels,
                                            indices, colouring.sorted, count, 0, kLabelBits,
                                            arena.device().stream()),
            "sort by colour");
  };
  sort(nullptr);  // only finds the size
  sort(arena.take<std::byte>(bytes));
}

}  // namespace stiction::kernels::cuda
