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

  void start(const DenseProblem<T>& form, const StopCriteria& criteria) override {
    const CurrentDevice current(device());
    load(form, criteria);
    data_.problem.islands = data_.islands.labels;
    const double entries = static_cast<double>(form.rows) * form.rows;
    const int blocks = this->blocks_for(entries > kEntriesPerBlock ? form.rows / 32.0 : 0);
    DenseCheck<T>::start(device(), data_, criteria, this->partials_, blocks);
    if (criteria.variant == Variant::block_dependent || criteria.variant == Variant::independent) {
      DenseStepwise<T>::prime_bands(device(), data_);
    }
  }

  void advance(std::int64_t sweeps) override {
    const CurrentDevice current(device());
    const auto repeat = [&](auto sweep) { this->repeat(sweeps, [&] { sweep(device(), data_); }); };
    switch (this->variant()) {
      case Variant::per_row:
        return repeat(DenseStepwise<T>::sweep_per_row);
      case Variant::block_dependent:
        return repeat(DenseStepwise<T>::sweep_block_dependent);
      case Variant::independent:
        return repeat(DenseStepwise<T>::sweep_independent);
      case Variant::single_block:
        return DensePipeline<T>::run(device(), data_, scratch_, {.blocks = 1}, sweeps);
      default:
        return DensePipeline<T>::run(device(), data_, scratch_, residency_, sweeps);
    }
  }

  void check(Sweeper::When when) override {
    const CurrentDevice current(device());
    DenseCheck<T>::check(device(), data_, when);
  }

  void enqueue(const DenseProblem<T>& form, const StopCriteria& criteria,
               Result* results) override {
    if (form.batch.worlds == nullptr) return this->enqueue_one(form, criteria, results);
    const CurrentDevice current(device());
    load(form, criteria);
    solve_dense_worlds(arena_, data_, criteria, results);
  }

 private:
  void load(const DenseProblem<T>& form, const StopCriteria& criteria) {
    this->begin(criteria);
    const int constraints = math::DenseOperator<T>{form}.constraints();
    this->islands_ = math::Islands::allocate(arena_, constraints, constraints);
    data_ = {.problem = form, .state = this->state_, .islands = this->islands_};
    arena_.provide(data_.x, form.rows);
    arena_.provide(data_.products, form.rows);
    arena_.provide(data_.sums, form.rows);
    arena_.provide(data_.squared_step, 1);
  }

  Residency residency_;
  DenseData<T> data_;
  Vector<std::byte> scratch_{device()};
};

}  // namespace

STICTION_PROVIDE(DenseSolver, pgs, DenseGaussSeidel)

}  // namespace stiction::kernels::cuda
