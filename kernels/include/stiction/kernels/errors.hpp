#pragma once

#include <stdexcept>

namespace stiction {

/// A problem, setting or file that cannot be used. The message names the cause and its place.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A CUDA failure: no driver, no such card, too little memory, or a failed launch.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace stiction
