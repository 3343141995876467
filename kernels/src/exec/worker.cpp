#include "exec/worker.hpp"

#include <hwy/cache_control.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include <algorithm>
#include <array>
#include <exception>
#include <memory>
#include <utility>

namespace stiction::kernels::cpu {
namespace {

using std::chrono::microseconds;

// The bits above these tell the lists apart.
constexpr int kTicketBits = 52;
// Some microseconds, which is more than most forks are apart.
constexpr int kSpinsPerLook = 128;
// A worker offers its core to other threads this often.
constexpr microseconds kYieldInterval{50};
// A yield that takes longer than this has let another thread run.
constexpr microseconds kLongestFreeYield{200};
// A worker stays awake this long after its release, since a step forks again and again.
constexpr microseconds kLinger{1000};
// Losing its core for less than one part in this many is no sign of a rival.
constexpr int kToleratedLoss = 10;
// Each rest that is followed by another loss is this many times longer than the last.
constexpr int kRestGrowth = 8;
constexpr microseconds kLongestRest{1'000'000};

/// A parallel region of the host program has already shared the cores out.
bool is_nested() {
#ifdef _OPENMP
  return omp_get_active_level() >= omp_get_max_active_levels();
#else
  return false;
#endif
}

/// Where OpenMP binds threads, it has bound the program's first one, whose mask a worker inherits.
void leave_inherited_place() {
#ifdef _OPENMP
  std::array<int, kMaxThreads> cores{};
  int count = 0;
  for (int place = 0; place < omp_get_num_places(); ++place) {
    const int more = omp_get_place_num_procs(place);
    if (count + more > kMaxThreads) break;
    omp_get_place_proc_ids(place, cores.data() + count);
    count += more;
  }
  if (count > 0) platform::bind_thread(std::span(cores).first(count));
#endif
}

}  // namespace

/// Workers are made on first use and never freed, since a solve may outlast the program's exit.
struct Worker::Pool {
  struct Slot {
    std::atomic<bool> claimed = false;
    std::atomic<Worker*> worker = nullptr;
  };

  static constinit std::array<Slot, kMaxThreads> slots;
  static constinit std::atomic<bool> closed;
  static const Pool instance;

  // The child of a fork has none of the threads, and starts with an empty pool.
  Pool() noexcept {
    platform::on_fork({.in_child = [] {
      for (Slot& slot : slots) {
        slot.worker = nullptr;
        slot.claimed = false;
      }
    }});
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  // The threads must end before a plug-in's code is unloaded.
  ~Pool() {
    closed = true;
    for (const Slot& slot : slots) {
      Worker* worker = slot.worker;
      if (worker == nullptr) continue;
      worker->wake();
      worker->thread_.join();
    }
  }

  /// The worker of a claimed slot, or null if the system grants no thread.
  static Worker* worker_in(int index) noexcept {
    if (Worker* known = slots[index].worker) return known;
    try {
      auto made = std::make_unique<Worker>();
      made->slot_ = index;
      made->offer_.ticket = static_cast<Ticket>(index + 1) << kTicketBits;
      made->thread_ = std::thread(&Worker::serve, made.get());
      return slots[index].worker = made.release();
    } catch (const std::exception&) {
      return nullptr;
    }
  }
};

constinit std::array<Worker::Pool::Slot, kMaxThreads> Worker::Pool::slots{};
constinit std::atomic<bool> Worker::Pool::closed = false;
const Worker::Pool Worker::Pool::instance;

// Leaders that solve at once share one worker for each other core. One that rests is not replaced.
Worker* Worker::recruit(int count) noexcept {
  if (is_nested() || Pool::closed) return nullptr;
  static const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  const int slots = std::min(std::max(count, cores - 1), kMaxThreads);
  const Clock::time_point now = Clock::now();
  const auto rounding = platform::FloatMode::of_this_thread();
  Worker* first = nullptr;
  for (int index = 0; index < slots && count > 0; ++index) {
    if (Pool::slots[index].claimed.exchange(true, std::memory_order_acquire)) continue;
    --count;
    Worker* worker = Pool::worker_in(index);
    if (worker == nullptr || now < worker->rests_until_.load(std::memory_order_relaxed)) {
      Pool::slots[index].claimed.store(false, std::memory_order_release);
      continue;
    }
    worker->next_ = std::exchange(first, worker);
    // Simulators often flush denormals to zero, and the bits must not depend on who takes a job.
    worker->rounding_ = rounding;
    worker->rounding_is_new_ = true;
  }
  int member = 0;
  for (Worker* worker = first; worker != nullptr; worker = worker->next_) {
    worker->member_ = ++member;
    worker->watched_.store(&first->offer_, std::memory_order_release);
    worker->done_.store(first->offer_.ticket, std::memory_order_relaxed);
    worker->recruited_ = true;
    if (worker->asleep_) worker->wake();
  }
  return first;
}

void Worker::release(Worker* first) noexcept {
  // Once the first is free, its offer may be another leader's, which none of the rest must follow.
  for (Worker* one = first; one != nullptr; one = one->next_) {
    one->done_.store(0, std::memory_order_relaxed);
  }
  while (first != nullptr) {
    Worker* worker = std::exchange(first, first->next_);
    worker->recruited_ = false;
    Pool::slots[worker->slot_].claimed.store(false, std::memory_order_release);
  }
}

void Worker::fork_and_join(Worker& first, Job job) {
  Offer& offer = first.offer_;
  const Ticket ticket = offer.ticket.load(std::memory_order_relaxed) + 2;
  offer.job = job;
  offer.ticket.store(ticket, std::memory_order_release);
  job.call(job.work, 0);
  for (Worker* one = &first; one != nullptr; one = one->next_) one->take(offer, ticket);
  for (const Worker* one = &first; one != nullptr; one = one->next_) {
    for (int spins = 0; one->done_.load(std::memory_order_acquire) != ticket;) {
      if (spins < kSpinsPerLook) {
        hwy::Pause();
        ++spins;
      } else {
        std::this_thread::yield();
      }
    }
  }
}

/// Runs this worker's share on the calling thread, unless another has begun it. An old ticket, or
/// one of another list, follows no `done_`.
bool Worker::take(const Offer& offer, Ticket ticket) {
  Ticket last = ticket - 2;
  if (done_.load(std::memory_order_relaxed) != last ||
      !done_.compare_exchange_strong(last, ticket - 1, std::memory_order_acquire)) {
    return false;
  }
  if (rounding_is_new_ && std::this_thread::get_id() == thread_.get_id()) {
    rounding_.apply();
    rounding_is_new_ = false;
  }
  offer.job.call(offer.job.work, member_);
  done_.store(ticket, std::memory_order_release);
  return true;
}

void Worker::serve() {
  leave_inherited_place();
  for (; !Pool::closed; sleep()) {
    Clock::time_point last_yield = Clock::now();
    for (Clock::time_point last_needed = last_yield; !Pool::closed;) {
      spin_for_offer();
      const Clock::time_point now = Clock::now();
      if (now - last_yield < kYieldInterval) continue;
      if (recruited_.load(std::memory_order_relaxed)) last_needed = now;
      undisturbed_ += std::min<Clock::duration>(now - last_yield, kLongestFreeYield);
      if (now - last_needed > kLinger || !has_core_to_itself(now)) break;
      last_yield = Clock::now();
    }
  }
}

void Worker::spin_for_offer() {
  for (int spin = 0; spin < kSpinsPerLook; ++spin) {
    const Offer& offer = *watched_.load(std::memory_order_acquire);
    if (take(offer, offer.ticket.load(std::memory_order_acquire))) return;
    hwy::Pause();
  }
}

/// Yields, and begins a rest if that shows a rival for the core.
bool Worker::has_core_to_itself(Clock::time_point now) {
  std::this_thread::yield();
  const Clock::duration lost = Clock::now() - now;
  if (lost <= kLongestFreeYield) return true;
  if (std::exchange(undisturbed_, {}) > kToleratedLoss * lost) {
    last_rest_ = {};
    return true;
  }
  last_rest_ = std::min<Clock::duration>(kRestGrowth * std::max(last_rest_, lost), kLongestRest);
  rests_until_.store(now + lost + last_rest_, std::memory_order_relaxed);
  return false;
}

// A leader sets `recruited_` and then reads `asleep_`, so one of the two sees the other.
void Worker::sleep() {
  std::unique_lock lock(mutex_);
  asleep_ = true;
  woken_.wait(
      lock, [this] { return Pool::closed || (recruited_ && Clock::now() >= rests_until_.load()); });
  asleep_ = false;
}

void Worker::wake() {
  { const std::scoped_lock lock(mutex_); }
  woken_.notify_one();
}

}  // namespace stiction::kernels::cpu
