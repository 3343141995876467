#pragma once

#include <stop_token>
#include <thread>

namespace stiction::cli {

/// While it lives, the first Ctrl-C or SIGTERM requests a stop, and a second one ends the process.
/// Only one may exist at a time.
class StopOnSignal {
 public:
  StopOnSignal();
  StopOnSignal(const StopOnSignal&) = delete;
  StopOnSignal& operator=(const StopOnSignal&) = delete;
  StopOnSignal(StopOnSignal&&) = delete;
  StopOnSignal& operator=(StopOnSignal&&) = delete;
  ~StopOnSignal();

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }

  /// Requests the stop without a signal.
  void request() { source_.request_stop(); }

 private:
  void watch(const std::stop_token& retired);

  std::stop_source source_;
  std::jthread watcher_;
};

}  // namespace stiction::cli
