#pragma once

// Most of the code throws when memory runs out. Bullet takes the null pointer and crashes, and the
// runtimes of other libraries exit with 1. In those cases the program ends on the spot, with a
// message and the exit status 2.

#include <exception>
#include <string>

namespace stiction::cli {

/// One lives for the length of `main`.
class OutOfMemoryExit {
 public:
  OutOfMemoryExit();
  OutOfMemoryExit(const OutOfMemoryExit&) = delete;
  OutOfMemoryExit& operator=(const OutOfMemoryExit&) = delete;
  ~OutOfMemoryExit();
};

/// While it lives, any failed allocation ends the program with these words. That is for work in a
/// Bullet world, whose destructor would crash on what was left half changed.
class OutOfMemoryReport {
 public:
  /// `json` is a line for standard output, or empty.
  OutOfMemoryReport(const std::string& message, const std::string& json);
  OutOfMemoryReport(const OutOfMemoryReport&) = delete;
  OutOfMemoryReport& operator=(const OutOfMemoryReport&) = delete;
  ~OutOfMemoryReport();

  [[nodiscard]] const std::string& for_stderr() const { return for_stderr_; }
  [[nodiscard]] const std::string& for_stdout() const { return for_stdout_; }

 private:
  std::string for_stderr_;
  std::string for_stdout_;
};

/// The message about a file or scene.
std::string lack_of_memory(const std::string& subject);

/// Also true if a thread could not be started for lack of room for its stack.
bool is_out_of_memory(const std::exception& error);

[[noreturn]] void exit_out_of_memory() noexcept;

}  // namespace stiction::cli
