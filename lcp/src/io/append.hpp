#pragma once

#include <string_view>
#include <vector>

#include "available_memory.hpp"

namespace stiction::io {

/// Appends to a list whose length a file decides. Refuses `what` if the list cannot grow.
template <class Element>
void append(std::vector<Element>& elements, const Element& element, std::string_view what) {
  if (elements.size() == elements.capacity()) {
    require_memory(2.0 * sizeof(Element) * static_cast<double>(elements.size()), what);
  }
  elements.push_back(element);
}

}  // namespace stiction::io
