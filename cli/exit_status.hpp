#pragma once

#include <cstdint>

namespace stiction::cli {

/// From best to worst, so that the status of several jobs is their maximum.
enum class ExitStatus : std::uint8_t {
  success = 0,
  no_answer = 1,
  bad_input = 2,
  device_failure = 3,
};

}  // namespace stiction::cli
