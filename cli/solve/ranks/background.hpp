#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "cli/common/outcome.hpp"
#include "cli/common/signals.hpp"

namespace stiction::cli {

/// Solves one file at a time on a thread of its own, while the caller minds the messages.
class Background {
 public:
  using Solve = std::function<Outcome(const std::string& file)>;

  /// `stop` must be what cuts `solve` short.
  Background(Solve solve, StopOnSignal& stop) : solve_(std::move(solve)), stop_(&stop) {}
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  Background(Background&&) = delete;
  Background& operator=(Background&&) = delete;
  ~Background() {
    if (running_.valid()) stop();
  }

  void start(const std::string& file) { running_ = std::async(std::launch::async, solve_, file); }

  void stop() { stop_->request(); }
  [[nodiscard]] bool stopped() const { return stop_->token().stop_requested(); }

  /// Waits until the solve ends, or until it is time to look for messages. That comes soon after
  /// `hurry` or an outcome, when a reply is due, and then ever later.
  std::optional<Outcome> wait() {
    const std::chrono::microseconds pause = std::exchange(pause_, std::min(2 * pause_, kMostPause));
    if (!running_.valid()) {
      std::this_thread::sleep_for(pause);
    } else if (running_.wait_for(pause) == std::future_status::ready) {
      hurry();
      return running_.get();
    }
    return std::nullopt;
  }

  void hurry() { pause_ = kLeastPause; }

 private:
  static constexpr std::chrono::microseconds kLeastPause{50};
  /// A rank waits half of this for its next file, and a look takes some microseconds.
  static constexpr std::chrono::microseconds kMostPause{2000};

  Solve solve_;
  StopOnSignal* stop_;
  std::chrono::microseconds pause_ = kLeastPause;
  std::future<Outcome> running_;
};

}  // namespace stiction::cli
