#include "cli/common/out_of_memory.hpp"

#include <LinearMath/btAlignedAllocator.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <system_error>

#include "cli/common/exit_status.hpp"
#include "stiction/lcp/io.hpp"

namespace stiction::cli {
namespace {

// NOLINTBEGIN(*-non-const-global-variables): none of the handlers takes a context.
std::atomic<const OutOfMemoryReport*> current_report = nullptr;
std::atomic<bool> in_main = false;
std::terminate_handler usual_terminate = nullptr;
// NOLINTEND(*-non-const-global-variables)

/// Tells a thread that lacked memory from one that other limits forbade.
bool is_memory_short() {
  constexpr std::size_t kSeveralStacks = std::size_t{64} << 20U;
  void* const room =
      mmap(nullptr, kSeveralStacks, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) return true;
  munmap(room, kSeveralStacks);
  return false;
}

// NOLINTBEGIN(*-no-malloc): Bullet frees with `free` what it had allocated before `main`.
void* allocate_for_bullet(std::size_t bytes) {
  void* const data = std::malloc(bytes);
  if (data == nullptr && bytes > 0) exit_out_of_memory();
  return data;
}
// NOLINTEND(*-no-malloc)

[[noreturn]] void on_terminate() {
  try {
    if (const std::exception_ptr thrown = std::current_exception()) std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    if (is_out_of_memory(error)) exit_out_of_memory();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the usual handler names it.
  }
  usual_terminate();
  std::abort();
}

/// OpenMP ends the program when a thread gets no stack: GCC's by `exit`, and LLVM's by `abort`.
void on_sudden_end() {
  if (in_main && is_memory_short()) exit_out_of_memory();
}

}  // namespace

OutOfMemoryExit::OutOfMemoryExit() {
  btAlignedAllocSetCustom(allocate_for_bullet, nullptr);
  usual_terminate = std::set_terminate(on_terminate);
  in_main = true;
  static_cast<void>(std::atexit(on_sudden_end));
  static_cast<void>(std::signal(SIGABRT, [](int /*signal*/) { on_sudden_end(); }));
}

OutOfMemoryExit::~OutOfMemoryExit() { in_main = false; }

OutOfMemoryReport::OutOfMemoryReport(const std::string& message, const std::string& json)
    : for_stderr_("stiction: " + message + '\n'), for_stdout_(json.empty() ? "" : json + '\n') {
  current_report = this;
  std::set_new_handler(exit_out_of_memory);
}

OutOfMemoryReport::~OutOfMemoryReport() {
  std::set_new_handler(nullptr);
  current_report = nullptr;
}

std::string lack_of_memory(const std::string& subject) {
  return subject + ": needs more memory than is available";
}

bool is_out_of_memory(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return true;
  const auto* const failure = dynamic_cast<const std::system_error*>(&error);
  return failure != nullptr &&
         (failure->code() == std::errc::not_enough_memory ||
          (failure->code() == std::errc::resource_unavailable_try_again && is_memory_short()));
}

void exit_out_of_memory() noexcept {
  // Threads tend to run out together, and only the first speaks.
  static std::atomic_flag ending;
  while (ending.test_and_set()) pause();

  io::remove_unfinished_files();
  const OutOfMemoryReport* const report = current_report;
  const auto print = [](const char* text, std::FILE* stream) {
    static_cast<void>(std::fputs(text, stream));
    static_cast<void>(std::fflush(stream));
  };
  if (isatty(STDERR_FILENO) != 0) print("\r\033[K", stderr);  // That erases a progress line.
  print(report != nullptr ? report->for_stderr().c_str()
                          : "stiction: needs more memory than is available\n",
        stderr);
  print(report != nullptr ? report->for_stdout().c_str() : "", stdout);
  std::_Exit(static_cast<int>(ExitStatus::bad_input));
}

}  // namespace stiction::cli
