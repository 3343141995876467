#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "stage/stage.hpp"

namespace stiction::viewer {

/// Runs a stage on a thread of its own, so that the window stays alive however long a step takes.
class Backstage {
 public:
  explicit Backstage(Stage& stage);

  /// If the last orders are carried out, trades their snapshot for `snapshot` and returns true.
  /// Throws what the stage threw.
  bool collect(Snapshot& snapshot);

  /// Whether the last snapshot has been collected.
  [[nodiscard]] bool idle();
  /// Only when it is idle.
  void submit(const Orders& orders);

 private:
  enum class State : std::uint8_t { idle, busy, done };

  void serve(const std::stop_token& stop);

  Stage* stage_;
  std::mutex mutex_;
  std::condition_variable_any submitted_;
  State state_ = State::idle;
  // While it is busy, these three are the thread's.
  Orders orders_;
  Snapshot snapshot_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace stiction::viewer
