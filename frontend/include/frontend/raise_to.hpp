#pragma once

#include <cmath>

namespace stiction::frontend {

/// Unlike std::max, this keeps a NaN, so that a run that diverged shows it.
inline void raise_to(double& most, double value) {
  if (value > most || std::isnan(value)) most = value;
}

}  // namespace stiction::frontend
