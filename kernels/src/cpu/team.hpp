#pragma once

#include "exec/worker.hpp"

namespace stiction::kernels::cpu {

/// The calling thread and some workers, for work that forks and joins every few microseconds.
///
/// A barrier would wait for every thread, and so lose a time slice whenever one has no core. Here
/// the leader offers each worker its share, and takes back those that nobody has begun.
class Team {
 public:
  /// Calls `lead()` on this thread while up to `threads` - 1 workers stand by. It must not throw.
  template <class Lead>
  void assemble(int threads, const Lead& lead) {
    if (threads <= 1) return lead();
    workers_ = Worker::recruit(threads - 1);
    for (const Worker* worker = workers_; worker != nullptr; worker = worker->next()) ++size_;
    lead();
    Worker::release(workers_);
    workers_ = nullptr;
    size_ = 1;
  }

  /// How many threads came, which may be fewer than were asked for.
  [[nodiscard]] int size() const { return size_; }

  /// Calls `work(member)` for each member below size(), and waits. The leader is member 0.
  template <class Work>
  void share(const Work& work) {
    if (size_ == 1) return work(0);
    fork_and_join(Job::of(work));
  }

 private:
  void fork_and_join(Job job) {
    int member = 0;
    for (Worker* one = workers_; one != nullptr; one = one->next()) one->offer(job, ++member);
    job.call(job.work, 0);
    for (Worker* one = workers_; one != nullptr; one = one->next()) one->take_job();
    for (const Worker* one = workers_; one != nullptr; one = one->next()) one->await_job();
  }

  Worker* workers_ = nullptr;
  int size_ = 1;
};

}  // namespace stiction::kernels::cpu
