// One problem takes one thread, since each step of a search is too short to share. A batch's
// problems are dealt out to all of them.

#include <algorithm>
#include <chrono>
#include <vector>

#include "backends.hpp"
#include "cpu/assignment/searches.hpp"
#include "exec/thread_team.hpp"
#include "math/assignment/batch.hpp"
#include "math/assignment/update.hpp"
#include "stiction/kernels/internal/assignment.hpp"

namespace stiction::kernels::cpu {
namespace {

constexpr std::chrono::milliseconds kRunOfSearches{20};

// With fewer costs, a thread's share of a batch takes no longer than waking it.
constexpr std::int64_t kCostsPerThread = 4096;

template <class T>
class CpuAssigner final : public Assigner<T> {
 public:
  explicit CpuAssigner(const Device& device)
      : most_threads_(device.threads()),
        storage_(device),
        minima_storage_(device),
        transposed_(device) {}

  void start(const Costs<T>& costs, Digits digits) override {
    costs_ = costs.column_step == 1 ? costs : with_consecutive_rows(costs);
    digits_ = digits;
    next_row_ = 0;
    minima_ = {};
    state_ = storage_.reserve(costs.columns);
    clear(SingleThread{}, costs.columns, state_);
  }

  void resume(const MatchingForm& earlier) override {
    adopt(SingleThread{}, costs_, state_, earlier);
    Searches<T>().find_least(costs_, state_);
    minima_ = hungarian::RowMinima::in(minima_storage_, costs_.columns);
    minima_.record(SingleThread{}, costs_, state_);
    release_loose_rows(SingleThread{}, costs_, state_);
  }

  AssignmentStanding advance(int most_searches) override {
    const Searches<T> searches;
    const auto end = std::chrono::steady_clock::now() + kRunOfSearches;
    AssignmentStanding standing;
    for (; next_row_ < costs_.rows && standing.searches < most_searches; ++next_row_) {
      if (state_.column_of[next_row_] != kUnassigned) continue;
      ++standing.searches;
      standing.blocked =
          digits_ == Digits::float64
              ? !searches.augment(costs_, state_, next_row_)
              : !augment<hungarian::DoubleDouble>(SingleThread{}, costs_, state_, next_row_);
      if (standing.blocked || std::chrono::steady_clock::now() > end) break;
    }
    standing.unassigned =
        static_cast<int>(std::count(state_.column_of, state_.column_of + costs_.rows, kUnassigned));
    return standing;
  }

  AssignmentVerdict check() override { return Searches<T>().check(costs_, state_, minima_); }

  void finish(Status status, const MatchingForm& matching) override {
    deliver(SingleThread{}, costs_, state_, status, matching);
  }

  void solve(const AssignmentBatchForm<T>& batch, Result* results) override {
    starts_.assign(batch.count + 1, {});
    for (int index = 0; index < batch.count; ++index) {
      starts_[index + 1] =
          hungarian::joined(starts_[index], hungarian::extent_of(batch.shapes[index]));
    }
    const hungarian::State states = storage_.reserve(batch.capacity.rows + batch.capacity.columns);
    const auto threads = static_cast<int>(std::clamp<std::int64_t>(
        starts_.back().entries / kCostsPerThread, 1, std::min(most_threads_, batch.count)));

    // Neighbours share cache lines, so a thread takes several problems at a time.
    const int run = std::clamp(batch.count / (8 * threads), 1, 32);
    const Searches<T> searches;
    team_.assemble(threads, [&] {
      team_.take_turns((batch.count + run - 1) / run, [&](int /*member*/, int turn) {
        for (int index = turn * run; index < std::min((turn + 1) * run, batch.count); ++index) {
          results[index] = solve_in_batch(SingleThread{}, searches, batch, batch.shapes[index],
                                          starts_[index], states);
        }
      });
    });
  }

 private:
  /// A copy, since a search would otherwise miss the cache for every cost.
  Costs<T> with_consecutive_rows(const Costs<T>& costs) {
    constexpr int kStrip = 16;
    transposed_.reset(static_cast<std::size_t>(costs.rows) * costs.columns);
    Costs<T> copy = costs;
    copy.data = transposed_.data();
    copy.row_step = costs.columns;
    copy.column_step = 1;
    for (int first = 0; first < costs.columns; first += kStrip) {
      for (int row = 0; row < costs.rows; ++row) {
        for (int column = first; column < std::min(first + kStrip, costs.columns); ++column) {
          transposed_.data()[row * copy.row_step + column] = costs.given(row, column);
        }
      }
    }
    return copy;
  }

  int most_threads_;
  hungarian::StateStorage storage_;
  Vector<double> minima_storage_;
  Vector<T> transposed_;
  Costs<T> costs_{};
  Digits digits_ = Digits::float64;
  hungarian::State state_{};
  hungarian::RowMinima minima_{};
  int next_row_ = 0;
  std::vector<BatchExtent> starts_;
  ThreadTeam team_;
};

}  // namespace

STICTION_PROVIDE(Assigner, automatic, CpuAssigner)

}  // namespace stiction::kernels::cpu
