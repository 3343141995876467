#pragma once

#include <cstddef>
#include <vector>

namespace stiction::kernels::cpu {

/// With small pages, every few lines of a large matrix cost a walk of the page table, and its first
/// use a fault for each page. This is only advice, so a refusal does no harm.
void advise_huge_pages(void* data, std::size_t bytes);

/// Makes room in each vector for `count` elements that have yet to be written.
template <class... Elements>
void reserve_huge_pages(std::size_t count, std::vector<Elements>&... vectors) {
  const auto reserve = [count](auto& vector) {
    if (count <= vector.capacity()) return;
    vector.reserve(count);
    advise_huge_pages(vector.data(), count * sizeof(vector[0]));
  };
  (reserve(vectors), ...);
}

}  // namespace stiction::kernels::cpu
