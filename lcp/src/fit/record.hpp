#pragma once

#include <span>
#include <utility>

#include "fit/certificate.hpp"

namespace stiction::fits {

/// The best coefficients that a solve has checked.
class Record {
 public:
  /// `round` rounds values to the caller's precision.
  Record(std::size_t columns, double tolerance, void (*round)(std::span<double>))
      : x_(columns), tolerance_(tolerance), round_(round) {}

  /// Checks x as the caller would get it. Among those that pass, the lower objective is the better,
  /// and the later where rounding leaves that open.
  template <class Check>
  void offer(Values x, const Check& check) {
    round_(x);
    const Finding found = check(x);
    const bool both_pass = passes() && found.error <= tolerance_;
    if (both_pass ? found.objective <= best_.objective * kRoundedObjective
                  : found.error < best_.error) {
      x_ = std::move(x);
      best_ = found;
    }
  }

  /// The same, but x is kept whatever the check finds.
  template <class Check>
  void impose(Values x, const Check& check) {
    best_ = {};
    offer(std::move(x), check);
  }

  [[nodiscard]] bool passes() const { return tolerance_ > 0 && best_.error <= tolerance_; }
  [[nodiscard]] const Values& x() const { return x_; }
  [[nodiscard]] const Finding& finding() const { return best_; }

 private:
  static constexpr double kRoundedObjective = 1 + 1e-14;

  Values x_;
  Finding best_;
  double tolerance_;
  void (*round_)(std::span<double>);
};

}  // namespace stiction::fits
