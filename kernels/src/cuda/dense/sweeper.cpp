// Dense Gauss-Seidel on the GPU, in O(n) workspace.

#include "cuda/dense/kernels.hpp"
#include "cuda/solver.hpp"

namespace stiction::kernels::cuda {
namespace {

// One block finds the islands of this many entries in less time than a grid's barriers take.
constexpr double kEntriesPerBlock = 1 << 20;

template <class T>
class DenseGaussSeidel final : public CudaSolver<DenseProblem<T>> {
  using Base = CudaSolver<DenseProblem<T>>;
  using Base::arena_;
  using Base::device;

 public:
  explicit DenseGaussSeidel(const Device& given)
      : Base(given), residency_(DensePipeline<T>::residency(given)) {}

  void start(const DenseProblem<T>& form, const Goal& goal) override {
    const CurrentDevice current(device());
    load(form, goal);
    state_.problem.islands = state_.islands.labels;
    const double entries = static_cast<double>(form.rows) * form.rows;
    const int blocks = this->blocks_for(entries > kEntriesPerBlock ? form.rows / 32.0 : 0);
    DenseCheck<T>::start(device(), state_, goal, this->partials_, blocks);
    if (goal.variant == Variant::block_dependent || goal.variant == Variant::independent) {
      DenseStepwise<T>::prime_bands(device(), state_);
    }
  }

  void advance(std::int64_t sweeps) override {
    const CurrentDevice current(device());
    const auto repeat = [&](auto sweep) { this->repeat(sweeps, [&] { sweep(device(), state_); }); };
    switch (this->variant()) {
      case Variant::per_row:
        return repeat(DenseStepwise<T>::sweep_per_row);
      case Variant::block_dependent:
        return repeat(DenseStepwise<T>::sweep_block_dependent);
      case Variant::independent:
        return repeat(DenseStepwise<T>::sweep_independent);
      case Variant::single_block:
        return DensePipeline<T>::run(device(), state_, scratch_, {.blocks = 1}, sweeps);
      default:
        return DensePipeline<T>::run(device(), state_, scratch_, residency_, sweeps);
    }
  }

  void check(Sweeper::When when) override {
    const CurrentDevice current(device());
    DenseCheck<T>::check(device(), state_, when);
  }

  void enqueue(const DenseProblem<T>& form, const Goal& goal, Result* results) override {
    if (form.batch.worlds == nullptr) return this->enqueue_one(form, goal, results);
    const CurrentDevice current(device());
    load(form, goal);
    solve_dense_worlds(arena_, state_, goal, results);
  }

 private:
  void load(const DenseProblem<T>& form, const Goal& goal) {
    this->begin(goal);
    const int constraints = math::DenseOperator<T>{form}.constraints();
    this->islands_ = math::Islands::allocate(arena_, constraints, constraints);
    state_ = {.problem = form, .course = this->course_, .islands = this->islands_};
    arena_.provide(state_.x, form.rows);
    arena_.provide(state_.products, form.rows);
    arena_.provide(state_.sums, form.rows);
    arena_.provide(state_.squared_step, 1);
  }

  Residency residency_;
  DenseState<T> state_;
  Vector<std::byte> scratch_{device()};
};

}  // namespace

STICTION_PROVIDE(DenseSolver, pgs, DenseGaussSeidel)

}  // namespace stiction::kernels::cuda
