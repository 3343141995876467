#pragma once

#include <cstdint>

namespace stiction::testing {

/// How often this program has called operator new.
std::int64_t allocation_count();

/// The most memory from operator new that has been held at once since this was made, beyond what
/// was held then. There may be one at a time.
class PeakBytes {
 public:
  PeakBytes();
  [[nodiscard]] std::int64_t bytes() const;

 private:
  std::int64_t held_before_;
};

}  // namespace stiction::testing
