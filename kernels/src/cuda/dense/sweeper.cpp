#include "backends.hpp"
#include "cuda/course_mirror.hpp"
#include "cuda/dense/kernels.hpp"
#include "cuda/runtime.hpp"

namespace stiction::kernels::cuda {
namespace {

template <class T>
class CudaDenseSweeper final : public DenseSweeper<T> {
 public:
  explicit CudaDenseSweeper(const Device& device)
      : device_(device), residency_(DensePipeline<T>::residency(device)) {}

  void start(const DenseProblem<T>& problem, const T* warm_start, const Goal& goal) override {
    const CurrentDevice current(device_);
    for (Vector<T>* vector : {&x_, &best_, &sums_}) vector->reset(problem.rows);
    products_.reset(problem.rows);
    state_ = {.problem = problem,
              .course = course_.start(goal),
              .x = x_.data(),
              .best = best_.data(),
              .products = products_.data(),
              .sums = sums_.data(),
              .squared_step = squared_step_.data()};
    DenseCheck<T>::start(device_, state_, warm_start, goal);
    if (goal.variant == Variant::block_dependent || goal.variant == Variant::independent) {
      DenseStepwise<T>::prime_bands(device_, state_);
    }
  }

  void advance(std::int64_t sweeps) override {
    const CurrentDevice current(device_);
    const auto repeat = [&](auto sweep) {
      course_.repeat(sweeps, [&] { sweep(device_, state_); });
    };
    switch (course_.variant()) {
      case Variant::per_row:
        return repeat(DenseStepwise<T>::sweep_per_row);
      case Variant::block_dependent:
        return repeat(DenseStepwise<T>::sweep_block_dependent);
      case Variant::independent:
        return repeat(DenseStepwise<T>::sweep_independent);
      case Variant::single_block:
        return DensePipeline<T>::run(device_, state_, scratch_, {.blocks = 1}, sweeps);
      default:
        return DensePipeline<T>::run(device_, state_, scratch_, residency_, sweeps);
    }
  }

  void check(Sweeper::When when) override {
    const CurrentDevice current(device_);
    DenseCheck<T>::check(device_, state_, when);
  }

  Course course() override { return course_.fetch(); }

  void finish(T* impulses, Result* result) override {
    const CurrentDevice current(device_);
    DenseCheck<T>::finish(device_, state_, impulses, result);
  }

 private:
  Device device_;
  Residency residency_;
  DenseState<T> state_;
  CourseMirror course_{device_};
  Vector<double> squared_step_{device_, 1};
  Vector<T> x_{device_};
  Vector<T> best_{device_};
  Vector<T> sums_{device_};
  Vector<double> products_{device_};
  Vector<std::byte> scratch_{device_};
};

}  // namespace

template <class T>
std::unique_ptr<DenseSweeper<T>> make_dense_sweeper(const Device& device) {
  return std::make_unique<CudaDenseSweeper<T>>(device);
}

template std::unique_ptr<DenseSweeper<float>> make_dense_sweeper(const Device&);
template std::unique_ptr<DenseSweeper<double>> make_dense_sweeper(const Device&);

}  // namespace stiction::kernels::cuda
