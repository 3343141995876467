#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdint>
#include <set>
#include <string_view>

#include "stiction/kernels/device.hpp"

namespace stiction::testing {

/// Calls `body` once under each instruction set that the library has and this processor runs.
template <class Body>
void on_every_instruction_set(Body body) {
  std::set<std::string_view> seen;
  for (std::int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    hwy::SetSupportedTargetsForTest(left);
    if (!seen.insert(vector_instruction_set()).second) continue;
    SCOPED_TRACE(vector_instruction_set());
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace stiction::testing
