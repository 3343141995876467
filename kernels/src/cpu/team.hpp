#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

namespace stiction::kernels::cpu {

/// The calling thread and some helpers, for work that forks and joins every few microseconds.
///
/// A barrier would wait for every thread, and so lose a time slice whenever one has no core. Here
/// the leader offers each helper its share, and takes back those that nobody has begun.
class Team {
 public:
  /// Calls `lead()` on this thread while up to `threads` - 1 helpers stand by. It must not throw.
  template <class Lead>
  void assemble(int threads, const Lead& lead) {
    if (threads <= 1) return lead();
    run_with_helpers(threads, Job::of([&lead](int /*member*/) { lead(); }));
  }

  /// How many threads came, which OpenMP may make fewer than were asked for.
  [[nodiscard]] int size() const { return size_; }

  /// Calls `work(member)` for each member below size(), and waits. The leader is member 0.
  template <class Work>
  void share(const Work& work) {
    if (size_ == 1) return work(0);
    fork_and_join(Job::of(work));
  }

 private:
  /// A reference to a callable. std::function might allocate.
  struct Job {
    const void* work = nullptr;
    void (*call)(const void*, int) = nullptr;

    template <class Work>
    static Job of(const Work& work) {
      return {&work,
              [](const void* self, int member) { (*static_cast<const Work*>(self))(member); }};
    }
    void operator()(int member) const { call(work, member); }
  };

  enum class State : std::uint8_t { idle, offered, taken, dismissed };

  /// One cache line for each helper, so that none disturbs another.
  struct alignas(64) Mailbox {
    std::atomic<State> state = State::idle;
    Job job{};

    void run_if_offered(int member);
  };

  void run_with_helpers(int threads, Job lead);
  void fork_and_join(Job job);
  void help(int member);

  std::vector<Mailbox> mailboxes_;
  int size_ = 1;
};

}  // namespace stiction::kernels::cpu
