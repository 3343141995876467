#pragma once

#include <array>
#include <cstddef>

namespace stiction::kernels::cuda {

/// The room that a GridTeam needs for each of its blocks.
struct alignas(16) GridPartials {
  std::array<std::byte, 512> bytes;
};

}  // namespace stiction::kernels::cuda
