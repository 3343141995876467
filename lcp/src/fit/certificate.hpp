#pragma once

// The float64 checks of a fit's coefficients. They share nothing with its iteration but the data.

#include "fit/samples.hpp"

namespace stiction::fits {

struct FitQuality {
  double error = programs::kInfinity;
  double objective = programs::kInfinity;
};

/// `slopes` are any multipliers of the values; the better they are, the nearer the error is to
/// the truth.
FitQuality check_norm_fit(const Samples& samples, double p, const Values& x, const Values& slopes);

FitQuality check_logistic_fit(const Samples& samples, const Values& x);

}  // namespace stiction::fits
