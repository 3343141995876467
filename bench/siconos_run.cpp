#include "bench/siconos_run.hpp"

#include <fcntl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <deque>
#include <system_error>

#include "bench/siconos.hpp"

namespace stiction::bench {
namespace {

// Siconos stops by another error than ours. It gets the loosest of these multiples of the tolerance
// that passes. The last are for a tiny q, where its error is absolute.
constexpr std::array kSiconosMargins{10.0,  1.0,   0.3,   0.1,   1e-2,  1e-3,  1e-4, 1e-6,
                                     1e-10, 1e-14, 1e-16, 1e-17, 1e-18, 1e-19, 1e-22};

/// Ends this process after so many more CPU seconds.
void limit_cpu_time(double seconds) {
  const auto microseconds = std::lround(1e6 * seconds);
  const itimerval timer{{}, {microseconds / 1'000'000, microseconds % 1'000'000}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

Timing time_here(const FrictionCase& given, SiconosSolver solver) {
  Timing timing;
  for (const double margin : kSiconosMargins) {
    timing = given.time([&](std::vector<double>& impulses) {
      limit_cpu_time(given.limit);
      return solve_by_siconos(solver, given.problem, given.planar, margin * given.tolerance,
                              impulses);
    });
    if (timing.error <= given.tolerance) break;
  }
  return timing;
}

class Child {
 public:
  Child(const FrictionCase& given, std::size_t solver) : given_(&given), solver_(solver) {
    std::array<int, 2> ends{};
    id_ = pipe(ends.data()) == 0 ? fork() : -1;
    if (id_ < 0) throw std::system_error(errno, std::generic_category(), "Siconos cannot start");
    if (id_ == 0) run(ends[1]);
    close(ends[1]);
    answer_ = ends[0];
  }

  [[nodiscard]] Row wait() const {
    Timing timing;
    if (read(answer_, &timing, sizeof timing) != sizeof timing) timing = {given_->limit};
    close(answer_);
    waitpid(id_, nullptr, 0);
    return given_->row(kSiconosNames.at(solver_), timing);
  }

 private:
  [[noreturn]] void run(int answer) const noexcept {
    std::signal(SIGPROF, SIG_DFL);
    if (const int nowhere = open("/dev/null", O_WRONLY); nowhere >= 0) {
      dup2(nowhere, STDOUT_FILENO);
      dup2(nowhere, STDERR_FILENO);
    }
    const Timing timing = time_here(*given_, static_cast<SiconosSolver>(solver_));
    _exit(write(answer, &timing, sizeof timing) == sizeof timing ? 0 : 1);
  }

  const FrictionCase* given_;
  std::size_t solver_;
  pid_t id_ = -1;
  int answer_ = -1;
};

}  // namespace

void time_siconos(std::span<const FrictionCase> cases, int at_once, const Options& options) {
  if (!load_siconos().empty()) return;
  std::deque<Child> running;
  const auto leave_running = [&](int most) {
    for (; std::ssize(running) > most; running.pop_front()) options.report(running.front().wait());
  };
  for (const FrictionCase& given : cases) {
    for (std::size_t solver = 0; solver < kSiconosNames.size(); ++solver) {
      leave_running(at_once - 1);
      running.emplace_back(given, solver);
    }
  }
  leave_running(0);
}

}  // namespace stiction::bench
