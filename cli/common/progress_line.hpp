#pragma once

#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

namespace stiction::cli {

/// One line on standard error that tells what long work is doing, and is erased at its end. It
/// appears only on a terminal. A thread draws it, so its clock runs on while a step blocks.
class ProgressLine {
 public:
  explicit ProgressLine(std::string subject);

  void show(std::string activity);

 private:
  void draw_until(const std::stop_token& finished);

  std::string subject_;
  std::mutex mutex_;
  std::string activity_;
  std::jthread painter_;  ///< Last, so that it ends before the members that it reads.
};

}  // namespace stiction::cli
