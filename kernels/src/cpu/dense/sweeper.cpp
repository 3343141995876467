// Dense Gauss-Seidel on the CPU. A thread solves each world of a batch just as it would alone.

#include <algorithm>
#include <deque>

#include "cpu/dense/product.hpp"
#include "cpu/dense/reference.hpp"
#include "cpu/dense/simd.hpp"
#include "cpu/solver.hpp"
#include "methods/check.hpp"
#include "methods/loop.hpp"
#include "operators/dense.hpp"

namespace stiction::kernels::cpu {
namespace {

// With fewer entries of W, a thread's share of a batch takes no longer than waking it.
constexpr double kEntriesPerThread = 4096;

template <class T>
class DenseWorldSolve {
 public:
  explicit DenseWorldSolve(const Device& device) : x_(device), simd_(device) {}

  /// After this, no solve of this law and at most this size allocates.
  void reserve(Law law, int rows) {
    x_.reset(rows);
    simd_.reserve(law, rows);
  }

  void heed(const Interruption* interruption) { team_.heed(interruption); }

  void start(const math::DenseOperator<T>& all, const math::Islands& islands, int index,
             const StopCriteria& criteria, int threads) {
    const math::WorldOf world = all.world(index);
    op_ = world.op;
    islands_ = islands.within(op_.nodes(), op_.constraints(), world.first);
    op_.form.islands = islands_.labels;
    threads_ = useful_threads(op_.form.rows, threads);
    loaded_at_ = -1;
    x_.reset(op_.form.rows);
    std::copy_n(op_.form.impulses, op_.form.rows, x_.data());
    team_.assemble(threads_, [&] { math::begin_solve(team_, world, islands_, state_, criteria); });
  }

  void advance(std::int64_t sweeps) {
    if (math::sweeps_allowed(state_, sweeps) <= 0) return;
    const bool plain = state_.criteria.variant == Variant::reference;
    // The laws follow from the checks, which find the scale and close islands.
    if (!plain && std::exchange(loaded_at_, state_.closed_islands) != state_.closed_islands) {
      simd_.start(op_.form, x_.data(), state_);
    }
    team_.assemble(plain ? 1 : threads_, [&] {
      math::advance(team_, state_, sweeps, [&](const math::Iteration& /*iteration*/) {
        const double squared_step = plain ? sweep_plainly() : simd_.sweep(team_);
        state_.columns_read += plain ? op_.form.rows : simd_.columns_read();
        return squared_step;
      });
    });
  }

  void check(Sweeper::When when) {
    if (!math::should_check(state_, when)) return;
    team_.assemble(threads_, [&] {
      multiply(team_, op_.form, x_.data(), /*may_skip_zeros=*/state_.checks > 0, op_.products);
      math::check(team_, op_, islands_, state_, x_.data(), op_.products);
    });
  }

  [[nodiscard]] const SolveState& state() const { return state_; }

 private:
  double sweep_plainly() {
    return math::with_law(
        op_.form, [this]<class L>(L) { return reference_sweep<L>(op_.form, x_.data(), state_); });
  }

  math::DenseOperator<T> op_;
  math::Islands islands_;
  SolveState state_;
  Vector<T> x_;
  SimdSweep<T> simd_;
  int loaded_at_ = -1;
  ThreadTeam team_;
  int threads_ = 1;
};

template <class T>
class DenseGaussSeidel final : public CpuSolver<DenseProblem<T>> {
 public:
  explicit DenseGaussSeidel(const Device& device) : CpuSolver<DenseProblem<T>>(device) {
    solves_.emplace_back(device);
  }

  void start(const DenseProblem<T>& form, const StopCriteria& criteria) override {
    load(form);
    solves_[0].start(op_, this->islands_, 0, criteria, this->arena_.device().threads());
  }

  void advance(std::int64_t sweeps) override { solves_[0].advance(sweeps); }
  void check(Sweeper::When when) override { solves_[0].check(when); }
  SolveState state() override { return solves_[0].state(); }
  void heed(const Interruption* interruption) override { solves_[0].heed(interruption); }

  void enqueue(const DenseProblem<T>& form, const StopCriteria& criteria,
               Result* results) override {
    if (form.batch.worlds == nullptr) {
      start(form, criteria);
      *results = run_to_end(solves_[0]);
      return;
    }
    load(form);
    scan_reaches(form, op_.earlier);
    this->team_.assemble(ready_threads(), [&] {
      this->team_.take_turns(op_.worlds(), [&](int member, int world) {
        solves_[member].start(op_, this->islands_, world, criteria, 1);
        results[world] = run_to_end(solves_[member]);
      });
    });
  }

 private:
  void load(const DenseProblem<T>& form) {
    this->arena_.rewind();
    op_ = math::DenseOperator<T>::allocate(this->arena_, form);
    this->islands_ = math::Islands::allocate(this->arena_, op_.nodes(), op_.constraints());
  }

  /// Makes every allocation of a batch, since threads may not throw. Returns how many to use.
  int ready_threads() {
    int most_rows = 0;
    double entries = 0;
    for (int world = 0; world < op_.worlds(); ++world) {
      const int rows = op_.form.batch.fits(world, op_.earlier[world])
                           ? op_.form.batch.worlds[world].rows.count
                           : 0;
      most_rows = std::max(most_rows, rows);
      entries += static_cast<double>(rows) * rows;
    }
    const int threads =
        this->threads_for(std::min<double>(entries / kEntriesPerThread, op_.worlds()));
    while (std::ssize(solves_) < threads) solves_.emplace_back(this->arena_.device());
    for (DenseWorldSolve<T>& solve : solves_) solve.reserve(op_.form.law, most_rows);
    return threads;
  }

  math::DenseOperator<T> op_;
  /// One for each thread of a batch. The first also serves a single problem.
  std::deque<DenseWorldSolve<T>> solves_;
};

}  // namespace

STICTION_PROVIDE(DenseSolver, pgs, DenseGaussSeidel)

}  // namespace stiction::kernels::cpu
