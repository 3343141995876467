#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "support/fclib_fixture.hpp"

namespace stiction::testing {
namespace {

using Fork = FileTest;

TEST_F(Fork, LeavesTheChildFreeToReadWhileOtherThreadsUseHdf5) {
#ifdef STICTION_SANITIZED
  GTEST_SKIP() << "ASan's own allocator may be locked in a child";
#endif
  const std::string file = save(path("a"), global_fclib(one_freedom_on(2000)));
  const std::jthread reader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) io::read_contact_problem(file);
  });
  const std::jthread writer([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) io::write_fclib("/dev/null", FrictionProblem<double>{});
  });
  for (int attempt = 0; attempt < 20; ++attempt) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      std::_Exit(io::read_contact_problem(file).rows() == 6000 ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

}  // namespace
}  // namespace stiction::testing
