// What the solvers ask of the operating system that standard C++ does not offer.

#pragma once

namespace stiction {

/// In bytes, and infinite where there is none.
struct MemoryLimits {
  double address_space;
  double data;
};

MemoryLimits memory_limits_of_process();

}  // namespace stiction
