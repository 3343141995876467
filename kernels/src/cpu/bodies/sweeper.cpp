#include <algorithm>
#include <atomic>
#include <deque>
#include <vector>

#include "backends.hpp"
#include "body_storage.hpp"
#include "cpu/bodies/world.hpp"

namespace stiction::kernels::cpu {
namespace {

// With less than this, a thread's share of a colour takes no longer than handing it over.
constexpr int kConstraintsPerThread = 1024;

template <class T>
class CpuBodySweeper final : public BodySweeper<T> {
 public:
  explicit CpuBodySweeper(const Device& device) : device_(device), storage_(device) {
    solves_.emplace_back(device);
  }

  void start(const BodyForm<T>& form, const Goal& goal) override {
    const int threads = goal.variant == Variant::simd ? useful_threads(form.constraint_count()) : 1;
    solves_[0].start(storage_.state_for(form), 0, {}, goal, threads);
  }

  void advance(std::int64_t sweeps) override { solves_[0].advance(sweeps); }
  void check(Sweeper::When when) override { solves_[0].check(when); }
  Course course() override { return solves_[0].course(); }
  void report(Result* result) override { *result = result_of(course(), Backend::cpu); }

  // A world that would hold up a thread gets the whole team. The others differ in size and in
  // sweeps, so each thread takes the next when it is free.
  void solve_worlds(const BodyForm<T>& form, const Goal& goal, Result* results) override {
    arrays_ = storage_.state_for(form);
    const int threads = useful_threads(form.constraint_count());
    const int fair_share = std::max(form.constraint_count() / threads, 2 * kConstraintsPerThread);
    const bool coloured = goal.variant == Variant::simd;
    survey(threads, coloured ? fair_share : 0);

    const auto is_large = [&](int index) { return coloured && size_of(index) > fair_share; };
    for (int index = 0; index < form.world_count; ++index) {
      if (!is_large(index)) continue;
      results[index] = solve(solves_[0], index, goal, useful_threads(size_of(index)));
    }
    std::atomic<int> next = 0;
    const auto take_worlds = [&](int member) {
      for (int index = next++; index < form.world_count; index = next++) {
        if (!is_large(index)) results[index] = solve(solves_[member], index, goal, 1);
      }
    };
    team_.assemble(std::min(threads, form.world_count), [&] { team_.share(take_worlds); });
  }

 private:
  [[nodiscard]] int useful_threads(int constraints) const {
    return std::clamp(constraints / kConstraintsPerThread, 1, device_.threads());
  }

  /// A world's constraints, or 0 if it does not fit.
  [[nodiscard]] int size_of(int index) const {
    const World world = arrays_.form.world(index);
    const bool fits = math::fits(arrays_.form, world, earlier_[index]);
    return fits ? world.contacts.count + world.rows.count : 0;
  }

  /// Finds how far the earlier worlds reach, and readies each thread for any world of up to
  /// `most_constraints`, since a thread of the team must not fail to allocate.
  void survey(int threads, int most_constraints) {
    const BodyForm<T>& form = arrays_.form;
    earlier_.resize(form.world_count);
    math::Reach reach;
    int bodies = 0;
    int constraints = 0;
    for (int index = 0; index < form.world_count; ++index) {
      earlier_[index] = reach;
      reach = math::furthest(reach, math::reach_of(form, form.world(index)));
      if (const int size = size_of(index); size >= kFewestColoured && size <= most_constraints) {
        bodies = std::max(bodies, form.world(index).bodies.count);
        constraints = std::max(constraints, size);
      }
    }
    while (std::ssize(solves_) < threads) solves_.emplace_back(device_);
    for (WorldSolve<T>& one : solves_) one.reserve(bodies, constraints);
  }

  Result solve(WorldSolve<T>& one, int index, Goal goal, int threads) const {
    if (size_of(index) < kFewestColoured) goal.variant = Variant::reference;
    for (one.start(arrays_, index, earlier_[index], goal, threads); one.course().running;) {
      one.check(Sweeper::When::now);
      one.advance(goal.max_sweeps);
    }
    return result_of(one.course(), Backend::cpu);
  }

  Device device_;
  BodyStorage<T> storage_;
  /// One for each thread of a batch. The first also serves a single world.
  std::deque<WorldSolve<T>> solves_;
  math::BodyState<T> arrays_;
  std::vector<math::Reach> earlier_;
  Team team_;
};

}  // namespace

template <class T>
std::unique_ptr<BodySweeper<T>> make_body_sweeper(const Device& device) {
  return std::make_unique<CpuBodySweeper<T>>(device);
}

template std::unique_ptr<BodySweeper<float>> make_body_sweeper(const Device&);
template std::unique_ptr<BodySweeper<double>> make_body_sweeper(const Device&);

}  // namespace stiction::kernels::cpu
