#include <algorithm>

#include "backends.hpp"
#include "cuda/dense/kernels.hpp"
#include "cuda/runtime.hpp"
#include "stiction/kernels/errors.hpp"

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
              .course = course_.data(),
              .x = x_.data(),
              .best = best_.data(),
              .products = products_.data(),
              .sums = sums_.data(),
              .squared_step = squared_step_.data()};
    last_seen_ = Course{.goal = goal, .next_check = goal.max_sweeps};
    DenseCheck<T>::start(device_, state_, warm_start, goal);
    if (goal.variant == Variant::block_dependent || goal.variant == Variant::independent) {
      DenseStepwise<T>::prime_bands(device_, state_);
    }
  }

  void advance(std::int64_t sweeps) override {
    const CurrentDevice current(device_);
    switch (last_seen_.goal.variant) {
      case Variant::per_row:
        return repeat(DenseStepwise<T>::sweep_per_row, sweeps);
      case Variant::block_dependent:
        return repeat(DenseStepwise<T>::sweep_block_dependent, sweeps);
      case Variant::independent:
        return repeat(DenseStepwise<T>::sweep_independent, sweeps);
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

  Course course() override {
    course_.copy_to({&last_seen_, 1});
    if (last_seen_.expired) throw DeviceError("a block waited too long for another, and gave up");
    return last_seen_;
  }

  void finish(T* impulses, Result* result) override {
    const CurrentDevice current(device_);
    DenseCheck<T>::finish(device_, state_, impulses, result);
  }

 private:
  // Sweeps past the next planned check would be launched only to do nothing.
  template <class Sweep>
  void repeat(Sweep sweep, std::int64_t sweeps) {
    for (auto left = std::min(sweeps, last_seen_.next_check - last_seen_.sweeps); left > 0;
         --left) {
      sweep(device_, state_);
    }
  }

  Device device_;
  Residency residency_;
  DenseState<T> state_;
  Course last_seen_;
  Vector<Course> course_{device_, 1};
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
