#include "cpu/team.hpp"

#include <hwy/cache_control.h>

#include <cfenv>
#include <thread>

#include "cpu/openmp.hpp"

namespace stiction::kernels::cpu {
namespace {

// Some tens of microseconds. A longer wait suggests that the awaited thread needs this core.
constexpr int kSpinsBeforeYield = 1000;

template <class Condition>
void wait_until(Condition holds) {
  for (int spin = 0; spin < kSpinsBeforeYield; ++spin) {
    if (holds()) return;
    hwy::Pause();
  }
  while (!holds()) std::this_thread::yield();
}

}  // namespace

void Team::Mailbox::run_if_offered(int member) {
  State expected = State::offered;
  if (state.load(std::memory_order_relaxed) != expected ||
      !state.compare_exchange_strong(expected, State::taken, std::memory_order_acquire)) {
    return;
  }
  job(member);
  state.store(State::idle, std::memory_order_release);
}

void Team::run_with_helpers(int threads, Job lead) {
  if (std::ssize(mailboxes_) < threads) mailboxes_ = std::vector<Mailbox>(threads);
  for (Mailbox& mailbox : mailboxes_) mailbox.state.store(State::idle, std::memory_order_relaxed);

  // Simulators often flush denormals to zero. Helpers must round as the caller does, or the bits
  // would depend on who took which share.
  std::fenv_t callers_rounding;
  std::fegetenv(&callers_rounding);

#pragma omp parallel num_threads(threads)
  if (const int member = omp_get_thread_num(); member == 0) {
    size_ = omp_get_num_threads();
    lead(0);
    for (int helper = 1; helper < size_; ++helper) mailboxes_[helper].state = State::dismissed;
    size_ = 1;
  } else {
    std::fenv_t own_rounding;
    std::fegetenv(&own_rounding);
    std::fesetenv(&callers_rounding);
    help(member);
    std::fesetenv(&own_rounding);
  }
}

void Team::fork_and_join(Job job) {
  for (int helper = 1; helper < size_; ++helper) {
    mailboxes_[helper].job = job;
    mailboxes_[helper].state.store(State::offered, std::memory_order_release);
  }
  job(0);
  for (int helper = 1; helper < size_; ++helper) mailboxes_[helper].run_if_offered(helper);
  for (int helper = 1; helper < size_; ++helper) {
    const std::atomic<State>& state = mailboxes_[helper].state;
    wait_until([&state] { return state.load(std::memory_order_acquire) == State::idle; });
  }
}

void Team::help(int member) {
  Mailbox& mailbox = mailboxes_[member];
  while (mailbox.state != State::dismissed) {
    mailbox.run_if_offered(member);
    wait_until([&mailbox] {
      const State state = mailbox.state.load(std::memory_order_relaxed);
      return state == State::offered || state == State::dismissed;
    });
  }
}

}  // namespace stiction::kernels::cpu
