#pragma once

#include <vector>

#include "stiction/kernels/internal/body_form.hpp"

namespace stiction::kernels {

/// The colour that Variant::simd gives each contact and then each row of one valid world in host
/// memory, or -1 if it gives none. The form needs no place for an answer.
template <class T>
std::vector<int> colours_of(const BodyForm<T>& form);

}  // namespace stiction::kernels
