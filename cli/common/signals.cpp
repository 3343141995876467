#include "cli/common/signals.hpp"

#include <semaphore.h>

#include <cerrno>
#include <chrono>
#include <csignal>

namespace stiction::cli {
namespace {

/// `timeout` and some shells deliver one request twice: to the process, and to its group.
constexpr std::chrono::milliseconds kEchoWindow{100};

/// A handler may not call request_stop, but it may post a semaphore to a thread that does.
sem_t wake_watcher;  // NOLINT(*-non-const-global-variables): a handler takes no context.

void on_signal(int /*number*/) {
  const int saved = errno;
  sem_post(&wake_watcher);
  errno = saved;
}

void handle_signals_with(void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

}  // namespace

StopOnSignal::StopOnSignal() {
  sem_init(&wake_watcher, /*pshared=*/0, /*value=*/0);
  watcher_ = std::jthread([this](const std::stop_token& retired) { watch(retired); });
  handle_signals_with(on_signal);
}

StopOnSignal::~StopOnSignal() {
  watcher_.request_stop();
  sem_post(&wake_watcher);
}

void StopOnSignal::watch(const std::stop_token& retired) {
  while (sem_wait(&wake_watcher) != 0 && errno == EINTR) {
  }
  if (!retired.stop_requested()) {
    source_.request_stop();
    std::this_thread::sleep_for(kEchoWindow);
  }
  handle_signals_with(SIG_DFL);
}

}  // namespace stiction::cli
