#pragma once

#include <cstddef>

#include "stiction/kernels/vector.hpp"

namespace stiction::kernels {

/// Sets a vector's size, and returns its elements.
template <class Element>
Element* room_for(Vector<Element>& vector, std::size_t size) {
  vector.reset(size);
  return vector.data();
}

}  // namespace stiction::kernels
