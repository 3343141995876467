#pragma once

// The iteration of each kind of fit, and where it leaves its answer.

#include <string_view>
#include <utility>

#include "fit/certificate.hpp"
#include "fit/newton.hpp"
#include "monitor.hpp"
#include "program/transfer.hpp"

namespace stiction::fits {

/// The best coefficients that a solve has checked.
class BestFit {
 public:
  BestFit(std::size_t columns, double tolerance, programs::Rounding round)
      : x_(columns), tolerance_(tolerance), round_(round) {}

  /// Checks x as the caller would get it. Among those that pass, the lower objective is the better,
  /// and the later where rounding leaves that open.
  template <class Check>
  void offer(Values x, const Check& check) {
    round_(x);
    const FitQuality found = check(x);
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
  [[nodiscard]] const FitQuality& quality() const { return best_; }

 private:
  static constexpr double kRoundedObjective = 1 + 1e-14;

  Values x_;
  FitQuality best_;
  double tolerance_;
  programs::Rounding round_;
};

/// Minimises ‖v‖ₚ to the power min(p, 2), plus the penalty. The answer is in `best`.
Status fit_norm(const Samples& samples, double p, Newton& newton, BestFit& best, Monitor& monitor);

struct Outcome {
  Status status;
  std::string_view advice{};
};

/// Minimises the logistic loss of the values, which are the margins, plus the penalty. The answer
/// is in `best`.
Outcome fit_logistic(const Samples& samples, Newton& newton, BestFit& best, Monitor& monitor);

}  // namespace stiction::fits
