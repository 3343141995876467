#pragma once

#include <string>

#include "messages.hpp"
#include "stiction/kernels/internal/solve_state.hpp"

namespace stiction {

// NOLINTBEGIN(clang-analyzer-core.NonNullParamChecker): a fault names only an array that exists.
/// What is wrong, for a fault in one of these arrays in host memory.
template <class T>
std::string describe_vectors(const kernels::Fault& fault, const T* q, const T* mu,
                             const T* impulses) {
  const int i = fault.index;
  switch (fault.kind) {
    case kernels::Fault::Kind::q:
      return sentence("q[", i, "] is ", q[i], ", but must be finite");
    case kernels::Fault::Kind::mu:
      return sentence("mu[", i, "] is ", mu[i], ", but must be finite and not negative");
    default:
      return sentence("impulses[", i, "] is ", impulses[i], ", but the warm start must be finite");
  }
}
// NOLINTEND(clang-analyzer-core.NonNullParamChecker)

}  // namespace stiction
