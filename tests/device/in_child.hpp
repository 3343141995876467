#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace stiction::testing {

/// Runs checks in a forked child, since a process probes its GPU only once.
template <class Checks>
void in_child(const Checks& checks) {
  static_cast<void>(std::fflush(nullptr));
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    [&]() noexcept { checks(); }();
    static_cast<void>(std::fflush(nullptr));
    std::_Exit(::testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace stiction::testing
