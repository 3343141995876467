#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "cpu/range.hpp"
#include "exec/interruption.hpp"
#include "exec/team.hpp"
#include "exec/worker.hpp"
#include "stiction/kernels/internal/platform.hpp"

namespace stiction::kernels::cpu {

// Flattened, since passing their many small vectors through calls would double the time. A
// copy in each caller would only lengthen the build.
template <class Work>
[[gnu::noinline]] STICTION_FLATTEN void each_of(Range range, const Work& work) {
  for (int index = range.begin; index < range.end; ++index) work(index);
}

/// The calling thread and some workers, as a team of exec/team.hpp. Only the leader runs the code
/// around the loops, each of which forks and joins.
///
/// A barrier would wait for every thread, and so lose a time slice whenever one has no core. Here
/// the leader offers each worker its share, and takes back those that nobody has begun.
class ThreadTeam {
 public:
  static constexpr bool kOnHost = true;

  /// Calls `lead()` on this thread while up to `threads` - 1 workers stand by.
  template <class Lead>
  void assemble(int threads, const Lead& lead) {
    if (threads > 1) workers_ = Worker::recruit(threads - 1);
    for (const Worker* worker = workers_; worker != nullptr; worker = worker->next()) ++size_;
    const Parting parting{this};
    lead();
  }

  /// Once this has passed, a long `for_each` or `accumulate` is left unfinished, and throws
  /// BrokenOff. `distribute` always finishes, so it may hand over an answer. Only the leader asks.
  void heed(const Interruption* interruption) const { interruption_ = interruption; }

  /// Whether a member should drop the rest of its share, after which share() throws.
  [[nodiscard]] bool breaks_off(int member) const {
    if (interruption_ == nullptr) return false;
    if (member == 0 && interruption_->has_passed()) fetch_add(broken_, 1);
    return load_relaxed(broken_) != 0;
  }

  /// How many threads came, which may be fewer than were asked for.
  [[nodiscard]] int size() const { return size_; }

  /// Calls `work(member)` for each member below size(), and waits. The leader is member 0.
  template <class Work>
  void share(const Work& work) const {
    workers_ == nullptr ? work(0) : Worker::fork_and_join(*workers_, Job::of(work));
    if (broken_ != 0) give_up();
  }

  /// Calls `work(member, index)` for tasks of uneven cost, each on the next member that is free.
  template <class Work>
  void take_turns(int count, const Work& work) const {
    int next = 0;
    share([&](int member) {
      for (int index = fetch_add(next, 1); index < count; index = fetch_add(next, 1)) {
        work(member, index);
      }
    });
  }

  static bool leads() { return true; }
  static bool anywhere(bool holds) { return holds; }
  static void sync() {}

  template <class Value>
  static Value combine(Value value) {
    return value;
  }

  template <class Work>
  void distribute(int count, const Work& work) const {
    if (count == 0) return;
    share([&](int member) { each_of(Range{0, count}.part(member, size_), work); });
  }

  template <class Work>
  void for_each(int count, const Work& work) const {
    if (count == 0) return;
    share([&](int member) { in_stretches(member, Range{0, count}.part(member, size_), work); });
  }

  /// As `for_each`, but the leader does all of it, from first to last.
  template <class Work>
  void in_order(int count, const Work& work) const {
    in_stretches(0, {0, count}, work);
    if (broken_ != 0) give_up();
  }

  /// The pieces that are merged depend on `count` alone, so the team's size changes no bit.
  template <class Value, class Add>
  [[nodiscard]] Value accumulate(int count, const Add& add) const {
    const auto gather = [&](Range range) {
      Value value{};
      each_of(range, [&](int index) { add(value, index); });
      return value;
    };
    if (count < kFewestShared) return gather({0, count});
    const int pieces = std::min(count / kShortestPiece, kMostPieces);
    std::array<Value, kMostPieces> of_piece{};
    share([&](int member) {
      const Range own = Range{0, pieces}.part(member, size_);
      for (int piece = own.begin; piece < own.end; ++piece) {
        const Range range = Range{0, count}.part(piece, pieces);
        if (range.begin / kStretch < range.end / kStretch && breaks_off(member)) return;
        of_piece[piece] = gather(range);
      }
    });
    Value all = of_piece[0];
    for (int piece = 1; piece < pieces; ++piece) all = Merge{}(all, of_piece[piece]);
    return all;
  }

  template <class Value, class Add>
  [[nodiscard]] Value reduce(int count, const Add& add) const {
    return accumulate<Value>(count, add);
  }

  template <class Value, class Length, class Part, class Take>
  [[nodiscard]] Value accumulate_sums(Segments segments, const Length& length, const Part& part,
                                      const Take& take) const {
    return accumulate<Value>(segments.count, [&](Value& value, int index) {
      if (length(index) >= 0) take(value, index, part(index, 0, 1));
    });
  }

 private:
  static constexpr int kFewestShared = 96;
  static constexpr int kShortestPiece = 12;
  // Most numbers of cores divide this.
  static constexpr int kMostPieces = 96;
  // This many constraints take about a millisecond, beside which a look at the clock is free.
  static constexpr int kStretch = 8192;

  struct Parting {
    ThreadTeam* team;

    ~Parting() {
      if (team->workers_ != nullptr) Worker::release(std::exchange(team->workers_, nullptr));
      team->size_ = 1;
    }
  };

  template <class Work>
  void in_stretches(int member, Range rest, const Work& work) const {
    for (; rest.size() > kStretch; rest.begin += kStretch) {
      each_of({rest.begin, rest.begin + kStretch}, work);
      if (breaks_off(member)) return;
    }
    each_of(rest, work);
  }

  [[noreturn, gnu::noinline]] void give_up() const {
    broken_ = 0;
    throw BrokenOff();
  }

  Worker* workers_ = nullptr;
  int size_ = 1;
  mutable const Interruption* interruption_ = nullptr;
  mutable int broken_ = 0;
};

}  // namespace stiction::kernels::cpu
