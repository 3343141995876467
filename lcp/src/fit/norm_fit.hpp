#pragma once

#include "fit/newton.hpp"
#include "fit/record.hpp"
#include "monitor.hpp"

namespace stiction::fits {

/// Minimises ‖v‖ₚ to the power min(p, 2), plus the penalty. The answer is in `record`.
Status fit_norm(const Samples& samples, double p, Newton& newton, Record& record, Monitor& monitor);

}  // namespace stiction::fits
