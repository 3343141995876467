#pragma once

#include <string>

#include "stiction/kernels/errors.hpp"

namespace stiction::testing {

/// The message of the InputError that `work` throws, or "accepted".
template <class Work>
std::string refusal_of(const Work& work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace stiction::testing
