// Many dense problems, each solved by one thread just as it would be alone.

#include <algorithm>
#include <atomic>
#include <deque>
#include <vector>

#include "backends.hpp"
#include "cpu/dense/sweeper.hpp"

namespace stiction::kernels::cpu {
namespace {

// With fewer entries of W, a thread's share of the solve takes no longer than waking it.
constexpr std::int64_t kEntriesPerThread = 4096;

template <class T>
Result solve_alone(CpuDenseSweeper<T>& sweeper, const DenseProblem<T>& problem, T* impulses,
                   const Goal& goal) {
  sweeper.start(problem, impulses, goal);
  sweeper.check(Sweeper::When::now);
  while (sweeper.course().running) {
    sweeper.advance(goal.max_sweeps);
    sweeper.check(Sweeper::When::due);
  }
  Result result;
  sweeper.finish(impulses, &result);
  return result;
}

Result misfit(const Goal& goal, int index) {
  Course course{.goal = goal};
  math::judge(course, {.fault = {Fault::Kind::world, index}});
  return result_of(course, Backend::cpu);
}

template <class T>
class CpuDenseBatchSweeper final : public DenseBatchSweeper<T> {
 public:
  explicit CpuDenseBatchSweeper(const Device& device) : most_threads_(device.threads()) {}

  // Worlds differ in size and in sweeps, so each thread takes the next when it is free.
  void solve(const DenseBatchForm<T>& batch, const Goal& goal, Result* results) override {
    const int threads = prepare(batch);
    std::atomic<int> next = 0;
    const BatchLayout& layout = batch.layout;
    const auto take_worlds = [&](int member) {
      for (int index = next++; index < layout.count; index = next++) {
        results[index] = layout.fits(index, earlier_[index])
                             ? solve_alone(sweepers_[member], batch.world(index),
                                           batch.impulses + layout.worlds[index].rows.first, goal)
                             : misfit(goal, index);
      }
    };
    team_.assemble(threads, [&] { team_.share(take_worlds); });
  }

 private:
  /// Makes every allocation, since the team may not throw. Returns the number of threads.
  int prepare(const DenseBatchForm<T>& batch) {
    earlier_.resize(batch.layout.count);
    batch.layout.survey(earlier_.data());
    int most_rows = 0;
    std::int64_t entries = 0;
    for (int index = 0; index < batch.layout.count; ++index) {
      const int rows =
          batch.layout.fits(index, earlier_[index]) ? batch.layout.worlds[index].rows.count : 0;
      most_rows = std::max(most_rows, rows);
      entries += std::int64_t{rows} * rows;
    }
    const auto threads = static_cast<int>(std::clamp<std::int64_t>(
        entries / kEntriesPerThread, 1, std::min(most_threads_, batch.layout.count)));
    while (std::ssize(sweepers_) < threads) sweepers_.emplace_back(Device::cpu(1));
    for (CpuDenseSweeper<T>& sweeper : sweepers_) sweeper.reserve(batch.arrays.law, most_rows);
    return threads;
  }

  int most_threads_;
  std::vector<int> earlier_;  // for each world: how far those before it reach
  std::deque<CpuDenseSweeper<T>> sweepers_;
  Team team_;
};

}  // namespace

template <class T>
std::unique_ptr<DenseBatchSweeper<T>> make_dense_batch_sweeper(const Device& device) {
  return std::make_unique<CpuDenseBatchSweeper<T>>(device);
}

template std::unique_ptr<DenseBatchSweeper<float>> make_dense_batch_sweeper(const Device&);
template std::unique_ptr<DenseBatchSweeper<double>> make_dense_batch_sweeper(const Device&);

}  // namespace stiction::kernels::cpu
