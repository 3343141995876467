#pragma once

#include <optional>
#include <vector>

#include "stability/balance.hpp"
#include "stability/programs.hpp"

namespace stiction::statics {

/// The least tilt found so far at which something gives way.
struct Weakness {
  Tilt tilt{.angle = std::numbers::pi};
  const Island* island = nullptr;
  std::vector<Screw> velocities{};  ///< Of that island's parts.
};

/// Lowers `weakest` to the margin of an island that stands, if that is less: towards one unit
/// vector across gravity, or towards any. Returns `solved`, or the status that ended the search.
Status search_margin(const Structure& structure, const Island& island, const Balance& balance,
                     const std::optional<Vec>& towards, ProgramRunner& runner, Weakness& weakest);

}  // namespace stiction::statics
