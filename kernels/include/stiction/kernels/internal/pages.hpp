#pragma once

#include <cstddef>
#include <vector>

#include "stiction/kernels/internal/platform.hpp"

namespace stiction::kernels::cpu {

/// Makes room in each vector for `count` elements that have yet to be written.
template <class... Elements>
void reserve_huge_pages(std::size_t count, std::vector<Elements>&... vectors) {
  const auto reserve = [count](auto& vector) {
    if (count <= vector.capacity()) return;
    vector.reserve(count);
    platform::advise_huge_pages(vector.data(), count * sizeof(vector[0]));
  };
  (reserve(vectors), ...);
}

}  // namespace stiction::kernels::cpu
