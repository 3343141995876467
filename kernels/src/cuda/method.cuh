#pragma once

// A method of methods/method.hpp as a Solver. The whole grid takes one problem, and a block each
// world of a batch. A queued solve is one launch, which checks as often as it likes.

#include "cuda/launch.cuh"
#include "cuda/solver.hpp"
#include "exec/gpu_teams.cuh"
#include "methods/method.hpp"

namespace stiction::kernels::cuda {

inline constexpr int kMethodThreads = 512;

/// A grid for one problem, or a block for each world of a batch.
template <class Operator>
Grid grid_of_worlds(const Operator& op, int multiprocessors) {
  constexpr double kNumbersPerBlock = 6144;
  constexpr double kNumbersPerWarp = 1024;
  const int worlds = op.worlds();
  if (worlds == 1) {
    const double blocks = std::min<double>(1 + op.size() / kNumbersPerBlock, multiprocessors);
    return together(static_cast<int>(blocks), kMethodThreads);
  }
  const double warps =
      std::clamp<double>(op.size() / worlds / kNumbersPerWarp, 1, kMethodThreads / kWarpSize);
  return {worlds, kWarpSize * static_cast<int>(warps)};
}

/// Calls `work(team, all.world(index), index)` in a launch on that grid.
template <class View, class Work>
__device__ void with_own_world(const View& all, GridPartials* partials, const Work& work) {
  const bool batch = all.op.worlds() > 1;
  const int index = batch ? static_cast<int>(blockIdx.x) : 0;
  // Its many pointers would take the registers that the arithmetic needs.
  __shared__ alignas(View) std::byte storage[sizeof(View)];
  auto& world = reinterpret_cast<View&>(storage);
  if (threadIdx.x == 0) world = all.world(index);
  __syncthreads();
  work(GridTeam<kMethodThreads>(partials, !batch), world, index);
}

template <class Method>
__global__ void __launch_bounds__(kMethodThreads)
    run_method(const __grid_constant__ Method all, const __grid_constant__ math::Command command,
               GridPartials* partials) {
  with_own_world(all, partials, [&](const auto& team, const Method& method, int world) {
    math::execute(team, method, world, command);
  });
}

template <class Method>
class MethodSolver final : public CudaSolver<typename Method::Operator::Form> {
  using Operator = typename Method::Operator;
  using Form = typename Operator::Form;

 public:
  using CudaSolver<Form>::CudaSolver;

  void start(const Form& form, const StopCriteria& criteria) override {
    load(form, criteria);
    run({.starts = true, .criteria = criteria});
  }

  void advance(std::int64_t iterations) override { run({.iterations = iterations}); }
  void check(Sweeper::When when) override { run({.checks = true, .when = when}); }

  void enqueue(const Form& form, const StopCriteria& criteria, Result* results) override {
    load(form, criteria);
    run(math::Command::whole_solve(criteria, results));
  }

 private:
  void load(const Form& form, const StopCriteria& criteria) {
    const CurrentDevice current(this->device());
    this->begin(criteria);
    method_ = Method::allocate(this->arena_, Operator::allocate(this->arena_, form));
    this->state_ = &method_.state();
    this->islands_ = method_.islands;
    if constexpr (requires { method_.op.earlier; })
      scan_reaches(this->device(), form, method_.op.earlier);
    grid_ = grid_of_worlds(method_.op, this->multiprocessors());
  }

  void run(const math::Command& command) const {
    const CurrentDevice current(this->device());
    launch(this->device(), grid_, run_method<Method>, method_, command, this->partials_);
  }

  Method method_;
  Grid grid_;
};

}  // namespace stiction::kernels::cuda
