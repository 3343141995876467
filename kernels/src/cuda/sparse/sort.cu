#include <cub/device/device_radix_sort.cuh>

#include "cuda/launch.cuh"
#include "cuda/sparse/kernels.hpp"

namespace stiction::kernels::cuda {
namespace {

constexpr int kListingThreads = 256;

__global__ void list_priorities(std::uint32_t* priorities, int* indices, int contacts) {
  const int contact = grid_thread();
  if (contact >= contacts) return;
  priorities[contact] = colouring_priority(contact);
  indices[contact] = contact;
}

}  // namespace

// The colours have yet to be chosen, so their array holds the indices.
void queue_by_priority(Arena& arena, const RowColouring& colouring, int contacts) {
  if (contacts == 0) return;
  auto* priorities = arena.take<std::uint32_t>(std::size_t{2} * contacts);
  launch(arena.device(), {ceil_div(contacts, kListingThreads), kListingThreads}, list_priorities,
         priorities, colouring.colours, contacts);
  std::size_t bytes = 0;
  const auto sort = [&](void* storage) {
    require(cub::DeviceRadixSort::SortPairsDescending(
                storage, bytes, priorities, priorities + contacts, colouring.colours,
                colouring.queue, contacts, 0, 32, arena.device().stream()),
            "sort by priority");
  };
  sort(nullptr);  // only finds the size
  sort(arena.take<std::byte>(bytes));
}

}  // namespace stiction::kernels::cuda
