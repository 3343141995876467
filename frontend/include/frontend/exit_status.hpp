#pragma once

#include <cstdint>
#include <exception>

#include "stiction/kernels/errors.hpp"

namespace stiction::frontend {

/// From best to worst, so that the status of several jobs is their maximum.
enum class ExitStatus : std::uint8_t {
  success = 0,
  no_answer = 1,
  bad_input = 2,
  device_failure = 3,
};

inline ExitStatus exit_status_of(const std::exception& error) {
  const bool of_device = dynamic_cast<const DeviceError*>(&error) != nullptr;
  return of_device ? ExitStatus::device_failure : ExitStatus::bad_input;
}

}  // namespace stiction::frontend
