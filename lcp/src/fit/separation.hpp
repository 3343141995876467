#pragma once

#include "fit/samples.hpp"
#include "monitor.hpp"

namespace stiction::fits {

/// Tells whether some direction of x raises a sample's margin and lowers none. A logistic loss
/// falls for ever along it. Samples on the dividing plane do not prevent that.
class Separation {
 public:
  /// `samples` must outlive it. Past the deadline, it is left unfinished.
  Separation(const Samples& samples, const Deadline& deadline);

  [[nodiscard]] bool is_shown_by(const Values& direction) const;

  /// Decides by a linear program, unless a limit ends that.
  [[nodiscard]] bool exists(Monitor& monitor, double error_so_far) const;

 private:
  const Samples* samples_;
  Values units_;      ///< A coefficient's unit is 1 over the median of its column.
  Values row_sizes_;  ///< The largest margin that coefficients of one unit can give.
};

}  // namespace stiction::fits
