#pragma once

#include <cstdint>
#include <optional>

#include "driver.hpp"
#include "messages.hpp"

namespace stiction {

/// Throws InputError for a setting that is out of range, or any method but `automatic` and `only`.
inline void validate(const Settings& settings, Method only) {
  validate(settings);
  if (settings.method == Method::automatic || settings.method == only) return;
  reject("method is ", to_string(settings.method), ", but this solver has only ",
         to_string(Method::automatic), " and ", to_string(only));
}

/// Minds the limits, the stop token and the callback, for a method whose every iteration is a
/// factorisation.
class Monitor {
 public:
  Monitor(const Settings& settings, Method method) : settings_(&settings) {
    validate(settings, method);
  }

  /// Whether work may go on. Once it may not, limit() says why.
  [[nodiscard]] bool allows_work() {
    if (!limit_) limit_ = deadline().limit(iterations_);
    return !limit_;
  }

  /// `error` is the least so far.
  void count_iteration(double error) { deadline().report(++iterations_, error); }

  /// The status of a solve that has ended with this error, and with no other verdict.
  [[nodiscard]] Status status_for(double error) {
    if (!limit_ && deadline().has_passed()) limit_ = deadline().status();
    if (tolerance() > 0) {
      return error <= tolerance() ? Status::solved : limit_.value_or(Status::stalled);
    }
    return limit_ && limit_ != Status::iteration_limit ? *limit_ : Status::unchecked;
  }

  /// For a stage that may break off. Its caller then asks allows_work().
  [[nodiscard]] Deadline deadline() const { return {*settings_, stopwatch_}; }

  [[nodiscard]] double tolerance() const { return settings_->tolerance; }
  [[nodiscard]] std::optional<Status> limit() const { return limit_; }
  [[nodiscard]] std::int64_t iterations() const { return iterations_; }
  [[nodiscard]] double seconds() const { return stopwatch_.seconds(); }

 private:
  const Settings* settings_;
  Stopwatch stopwatch_;
  std::optional<Status> limit_;
  std::int64_t iterations_ = 0;
};

}  // namespace stiction
