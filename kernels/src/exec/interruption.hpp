#pragma once

#include <cstdint>
#include <exception>

namespace stiction::kernels::cpu {

/// Lets long work be broken off. Any thread may ask, and once the answer is yes it stays so.
class Interruption {
 public:
  [[nodiscard]] virtual bool has_passed() const = 0;

 protected:
  ~Interruption() = default;
};

/// For work that nothing breaks off.
class NoInterruption final : public Interruption {
 public:
  [[nodiscard]] bool has_passed() const override { return false; }
};

/// Ends a loop of a ThreadTeam that heeds an Interruption. It never leaves the library.
struct BrokenOff : std::exception {};

/// Makes a team or a solver heed an Interruption, while it lives.
template <class Subject>
class Heeding {
 public:
  Heeding(Subject& subject, const Interruption& interruption) : subject_(&subject) {
    subject.heed(&interruption);
  }
  Heeding(const Heeding&) = delete;
  Heeding& operator=(const Heeding&) = delete;
  ~Heeding() { subject_->heed(nullptr); }

 private:
  Subject* subject_;
};

/// Asks an Interruption, which may read a clock, once for each fixed amount of one thread's work.
class Poller {
 public:
  explicit Poller(const Interruption& interruption) : interruption_(&interruption) {}

  /// Whether to stop, after so many more steps of about a nanosecond, or a cache miss at worst.
  [[nodiscard]] bool stops_after(std::int64_t steps) {
    if (has_stopped()) return true;
    left_ -= steps;
    if (left_ > 0) return false;
    if (interruption_->has_passed()) return true;
    left_ = kStepsPerPoll;
    return false;
  }

  /// Whether stops_after() has said so.
  [[nodiscard]] bool has_stopped() const { return left_ <= 0; }

 private:
  static constexpr std::int64_t kStepsPerPoll = 1 << 16;

  const Interruption* interruption_;
  std::int64_t left_ = kStepsPerPoll;
};

}  // namespace stiction::kernels::cpu
