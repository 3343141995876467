// Block-sparse Gauss-Seidel on the CPU. It reads W where it lies.

#include <algorithm>
#include <numeric>
#include <span>

#include "cpu/solver.hpp"
#include "cpu/sparse/reference.hpp"
#include "cpu/sparse/simd.hpp"
#include "cpu/sparse/strips.hpp"
#include "methods/check.hpp"
#include "methods/loop.hpp"

namespace stiction::kernels::cpu {
namespace {

// With fewer, a colour takes no longer than handing it over.
constexpr int kFewestSharedStrips = 3;

template <class T>
class SparseGaussSeidel final : public CpuSolver<SparseProblem<T>> {
  using Base = CpuSolver<SparseProblem<T>>;
  using Base::arena_;
  using Base::islands_;
  using Base::team_;
  using Base::threads_;

 public:
  using Base::Base;

  void start(const SparseProblem<T>& form, const StopCriteria& criteria) override {
    op_ = {form};
    sweep_strip_ = strip_kernel<T>();
    arena_.rewind();
    islands_ = math::Islands::allocate(arena_, form.contacts, form.contacts);
    arena_.provide(x_, 3 * form.contacts);
    arena_.provide(products_, 3 * form.contacts);
    arena_.provide(laws_, form.contacts);
    arena_.provide(squared_steps_, Strips::most(form.capacity));
    std::copy_n(form.impulses, 3 * form.contacts, x_);
    threads_ =
        criteria.variant == Variant::reference
            ? 1
            : this->threads_for(static_cast<double>(form.capacity) / Strips::kBlocksPerThread);
    team_.assemble(threads_,
                   [&] { math::begin_solve(team_, op_.world(0), islands_, state_, criteria); });
  }

  void advance(std::int64_t sweeps) override {
    if (math::sweeps_allowed(state_, sweeps) <= 0) return;
    const SparseProblem<T>& form = op_.form;
    const bool coloured = state_.criteria.variant != Variant::reference;
    const bool first = state_.sweeps == 0 && coloured;
    if (first) {
      strips_.cut(form.contacts, form.row_starts[form.contacts]);
      strips_.colour(form.row_starts, form.columns);
    }
    team_.assemble(threads_, [&] {
      team_.for_each(first ? form.contacts : 0,
                     [this](int contact) { laws_[contact] = op_.sweep_law(contact, state_); });
      math::advance(team_, state_, sweeps, [&](const math::Iteration& /*iteration*/) {
        return coloured ? coloured_sweep() : reference_sweep(team_, form, islands_, x_, state_);
      });
    });
  }

  void check(Sweeper::When when) override {
    if (!math::should_check(state_, when)) return;
    team_.assemble(threads_, [this] {
      math::multiply_open(team_, op_, islands_, x_, products_);
      math::check(team_, op_, islands_, state_, x_, products_);
    });
  }

  SolveState state() override { return state_; }

  void enqueue(const SparseProblem<T>& form, const StopCriteria& criteria,
               Result* results) override {
    start(form, criteria);
    *results = run_to_end(*this);
  }

 private:
  double coloured_sweep() {
    int done = 0;
    strips_.for_each_colour([&](std::span<const int> strips) {
      const Range all{0, static_cast<int>(strips.size())};
      const auto sweep = [&](int at) {
        squared_steps_[done + at] = sweep_strip_({op_.form, islands_, laws_, x_, state_.scale},
                                                 strips_.contacts_of(strips[at]));
      };
      all.size() < kFewestSharedStrips ? each_of(all, sweep) : team_.for_each(all.size(), sweep);
      done += all.size();
    });
    return std::accumulate(squared_steps_, squared_steps_ + done, 0.0);
  }

  math::SparseOperator<T> op_;
  SolveState state_;
  Strips strips_;
  StripKernel<T> sweep_strip_ = nullptr;
  T* x_ = nullptr;
  double* products_ = nullptr;
  math::Coulomb<T>* laws_ = nullptr;
  /// Of each strip, so that they are summed in one order at any number of threads.
  double* squared_steps_ = nullptr;
};

}  // namespace

STICTION_PROVIDE(SparseSolver, pgs, SparseGaussSeidel)

}  // namespace stiction::kernels::cpu
