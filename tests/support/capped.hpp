#pragma once

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "support/files.hpp"

namespace stiction::testing {

/// A test of input that must be refused with little memory and little work.
class CappedTest : public FileTest {
 protected:
  static constexpr rlim_t kSpareBytes = rlim_t{64} << 20;
  static constexpr rlim_t kProcessorSeconds = 2;

  void SetUp() override {
    FileTest::SetUp();
#ifdef STICTION_SANITIZED
    GTEST_SKIP() << "ASan cannot run in a capped address space";
#endif
  }

  /// A file of this size that begins with `start`. The rest is a hole, and takes no room on disk.
  [[nodiscard]] std::string padded(std::string_view start, std::uintmax_t bytes) const {
    std::string file = write("padded", start);
    std::filesystem::resize_file(file, bytes);
    return file;
  }

  /// As refusal_of, in a child process under the caps above.
  template <class Work>
  [[nodiscard]] std::string capped_refusal(const Work& work) const {
    const pid_t child = fork();
    if (child == 0) {
      cap_this_process();
      [&]() noexcept { std::ofstream(path("refusal")) << refusal_of(work); }();
      std::_Exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0 ? contents_of(path("refusal")) : "died: " + std::to_string(status);
  }

 private:
  static void cap_this_process() {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlim_t bytes = pages * getpagesize() + kSpareBytes;
    const rlimit memory{bytes, bytes};
    const rlimit time{kProcessorSeconds, kProcessorSeconds};
    if (setrlimit(RLIMIT_AS, &memory) != 0 || setrlimit(RLIMIT_CPU, &time) != 0) std::_Exit(1);
  }
};

}  // namespace stiction::testing
