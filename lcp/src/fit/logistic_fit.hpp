#pragma once

#include <string_view>

#include "fit/newton.hpp"
#include "fit/record.hpp"
#include "monitor.hpp"

namespace stiction::fits {

struct Outcome {
  Status status;
  std::string_view advice{};
};

/// Minimises the logistic loss of the values, which are the margins, plus the penalty. The answer
/// is in `record`.
Outcome fit_logistic(const Samples& samples, Newton& newton, Record& record, Monitor& monitor);

}  // namespace stiction::fits
