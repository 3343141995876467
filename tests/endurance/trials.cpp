#include "endurance/trials.hpp"

#include <gtest/gtest.h>
#include <malloc.h>

#include <algorithm>
#include <barrier>
#include <exception>
#include <future>

#include "stiction/kernels/errors.hpp"
#include "support/variants.hpp"

// NOLINTNEXTLINE: the name is the sanitizers', and is null without them.
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace stiction::testing {
namespace {

constexpr int kSizesOfJob = 3;
using Outcomes = std::array<Outcome, kSizesOfJob>;

/// One solver takes each size. Threads differ in where they begin.
Outcomes do_job(const Job& job, const Device& device, int shrink, int first) {
  const Worker worker = job.hire(device);
  Outcomes outcomes;
  for (int turn = first; turn < first + kSizesOfJob; ++turn) {
    const int index = turn % kSizesOfJob;
    const int size = std::max(1, job.large / shrink >> 2 * index);
    outcomes[index] = worker({.size = size, .settings = {.tolerance = 1e-3}});
  }
  return outcomes;
}

struct Abandoned : std::exception {};

/// Every seventh order goes wrong, in one of three ways.
Order small_order(int count) {
  Order order{.size = 1 + count % 5, .settings = {.tolerance = 1e-3, .max_iterations = 8}};
  if (count % 21 == 6) order.spoiled = true;
  if (count % 21 == 13) {
    std::stop_source source;
    source.request_stop();
    order.settings.stop = source.get_token();
  }
  if (count % 21 == 20) {
    order.settings.on_progress = [](const Progress& /*progress*/) { throw Abandoned(); };
  }
  return order;
}

/// After this many, each size has met each way to go wrong.
constexpr int kOrdersInCycle = 5 * 21;

void carry_out(const Worker& worker, const Order& order) {
  bool refused = false;
  try {
    refused = worker(order).status == Status::invalid_input;
  } catch (const InputError&) {
    refused = true;
  } catch (const Abandoned&) {
    return;
  }
  ASSERT_EQ(refused, order.spoiled) << "at size " << order.size;
}

/// Some orders go to a solver that is made for them, at every place in the cycle in turn.
void run_cycles(const Job& job, const Device& device, const Worker& veteran, int cycles) {
  constexpr int kOrdersPerNewSolver = 22;
  for (int count = 0; count < cycles * kOrdersInCycle; ++count) {
    carry_out(veteran, small_order(count));
    if (count % kOrdersPerNewSolver == 0) carry_out(job.hire(device), small_order(count));
  }
}

}  // namespace

void expect_same_bits_together(std::span<const Device> devices, int shrink) {
  const std::vector<Job> jobs = every_job();
  // In the first pass all threads do the same job, and so race for whatever it sets up on first
  // use. In the second, each is at another one.
  for (const std::size_t stagger : {0, 5}) {
    std::barrier start(std::ssize(devices));
    const auto do_all = [&](std::size_t thread) {
      std::vector<Outcomes> outcomes(jobs.size());
      start.arrive_and_wait();
      for (std::size_t turn = 0; turn < jobs.size(); ++turn) {
        const std::size_t job = (turn + stagger * thread) % jobs.size();
        outcomes[job] = do_job(jobs[job], devices[thread], shrink, static_cast<int>(thread));
      }
      return outcomes;
    };
    std::vector<std::future<std::vector<Outcomes>>> threads;
    threads.reserve(devices.size());
    for (std::size_t thread = 0; thread < devices.size(); ++thread) {
      threads.push_back(std::async(std::launch::async, do_all, thread));
    }
    std::vector<std::vector<Outcomes>> together;
    together.reserve(threads.size());
    for (auto& thread : threads) together.push_back(thread.get());

    for (std::size_t job = 0; job < jobs.size(); ++job) {
      SCOPED_TRACE(jobs[job].name);
      const Outcomes alone = do_job(jobs[job], devices.front(), shrink, 0);
      for (const Outcome& outcome : alone) {
        EXPECT_TRUE(outcome.status != Status::invalid_input && !outcome.bits.empty());
      }
      for (const auto& outcomes : together) EXPECT_TRUE(outcomes[job] == alone);
    }
  }
}

Resource host_heap() {
  if (__sanitizer_get_current_allocated_bytes != nullptr) {
    return {"heap bytes",
            [] { return static_cast<std::int64_t>(__sanitizer_get_current_allocated_bytes()); }};
  }
  // glibc counts what waits in its per-thread caches as in use.
  constexpr std::int64_t kCached = 16 << 10;
  return {"heap bytes",
          [] { return static_cast<std::int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd); },
          kCached};
}

void expect_no_leaks(const Device& device, int solves, std::span<const Resource> resources) {
  const std::vector<Job> jobs = every_job();
  const auto quick_jobs = std::ranges::count(jobs, false, &Job::slow);
  const int quick_cycles = 1 + solves / static_cast<int>(quick_jobs * kOrdersInCycle);
  std::vector<std::int64_t> before(resources.size());
  for (const Job& job : jobs) {
    SCOPED_TRACE(job.name);
    const Worker veteran = job.hire(device);
    run_cycles(job, device, veteran, 1);  // Workspaces and the caches of libraries fill up.
    for (std::size_t k = 0; k < resources.size(); ++k) before[k] = resources[k].in_use();
    run_cycles(job, device, veteran, job.slow ? 1 : quick_cycles);
    for (std::size_t k = 0; k < resources.size(); ++k) {
      const std::int64_t growth = resources[k].in_use() - before[k];
      EXPECT_LE(growth, resources[k].noise) << resources[k].name;
    }
  }
}

}  // namespace stiction::testing
