#pragma once

#include <chrono>
#include <optional>
#include <utility>

#include "exec/interruption.hpp"
#include "stiction/lcp/settings.hpp"

namespace stiction {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// The one watch on a solve's time limit and stop token. Once it has passed it stays so: a stage
/// may just break off, and leave its caller to ask again.
class Deadline final : public kernels::cpu::Interruption {
 public:
  /// One that never passes.
  Deadline() = default;
  /// It passes `spare` seconds before the time limit, which are for work that must follow.
  Deadline(const Settings& settings, const Stopwatch& stopwatch, double spare = 0)
      : settings_(&settings), stopwatch_(&stopwatch), spare_(spare) {}

  [[nodiscard]] bool has_passed() const override {
    if (settings_ == nullptr) return false;
    if (settings_->on_poll) settings_->on_poll();
    return settings_->stop.stop_requested() || seconds_left() <= 0;
  }

  [[nodiscard]] double seconds_left() const {
    return settings_->time_limit - spare_ - stopwatch_->seconds();
  }

  [[nodiscard]] bool is_overdue_by(double seconds) const {
    return settings_ != nullptr && stopwatch_->seconds() >= settings_->time_limit + seconds;
  }

  /// Of a solve that it has ended.
  [[nodiscard]] Status status() const {
    return settings_->stop.stop_requested() ? Status::interrupted : Status::time_limit;
  }

  /// What ends a solve after so many iterations, if anything does.
  [[nodiscard]] std::optional<Status> limit(std::int64_t iterations) const {
    if (has_passed()) return status();
    if (iterations >= settings_->max_iterations) return Status::iteration_limit;
    return std::nullopt;
  }

  /// Calls the callback, if there is one. `error` is the least so far.
  void report(std::int64_t iterations, double error) const {
    if (settings_->on_progress) settings_->on_progress({iterations, error, stopwatch_->seconds()});
  }

 private:
  const Settings* settings_ = nullptr;
  const Stopwatch* stopwatch_ = nullptr;
  double spare_ = 0;
};

/// Passes a little after a deadline. That lets the check of an answer finish, unless it is so large
/// that the limit would no longer hold. Only one thread may ask.
class Overtime final : public kernels::cpu::Interruption {
 public:
  static constexpr double kSeconds = 0.2;

  explicit Overtime(Deadline deadline = {}) : deadline_(std::move(deadline)) {}

  /// A stop token does not say when it was set, so its overtime runs from the first look after
  /// that.
  void look() const {
    if (!since_deadline_ && deadline_.has_passed()) since_deadline_.emplace();
  }

  [[nodiscard]] bool has_passed() const override {
    look();
    return since_deadline_ &&
           (since_deadline_->seconds() >= kSeconds || deadline_.is_overdue_by(kSeconds));
  }

 private:
  Deadline deadline_;
  mutable std::optional<Stopwatch> since_deadline_;
};

}  // namespace stiction
