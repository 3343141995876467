#pragma once

// A method of methods/method.hpp as a Solver. The whole grid takes one problem, and a block each
// world of a batch. A queued solve is one launch, which checks as often as it likes.

#include "cuda/launch.cuh"
#include "cuda/solver.hpp"
#include "exec/gpu_teams.cuh"
#include "methods/method.hpp"

namespace stiction::kernels::cuda {

inline constexpr int kMethodThreads = 512;

template <class Method>
__global__ void __launch_bounds__(kMethodThreads)
    run_method(const __grid_constant__ Method all, const __grid_constant__ math::Command command,
               GridPartials* partials) {
  const bool batch = all.op.worlds() > 1;
  const int world = batch ? static_cast<int>(blockIdx.x) : 0;
  // Its many pointers would take the registers that the arithmetic needs.
  __shared__ alignas(Method) std::byte storage[sizeof(Method)];
  auto& method = reinterpret_cast<Method&>(storage);
  if (threadIdx.x == 0) method = all.world(world);
  __syncthreads();
  math::execute(GridTeam<kMethodThreads>(partials, !batch), method, world, command);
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
  static constexpr double kNumbersPerBlock = 6144;
  static constexpr double kNumbersPerWarp = 1024;

  void load(const Form& form, const StopCriteria& criteria) {
    const CurrentDevice current(this->device());
    this->begin(criteria);
    method_ = Method::allocate(this->arena_, Operator::allocate(this->arena_, form));
    this->state_ = &method_.state();
    this->islands_ = method_.islands;
    if constexpr (requires { method_.op.earlier; })
      scan_reaches(this->device(), form, method_.op.earlier);
    const int worlds = method_.op.worlds();
    if (worlds == 1) {
      grid_ = together(this->blocks_for(method_.op.size() / kNumbersPerBlock), kMethodThreads);
    } else {
      const double warps = std::clamp<double>(method_.op.size() / worlds / kNumbersPerWarp, 1,
                                              kMethodThreads / kWarpSize);
      grid_ = {worlds, kWarpSize * static_cast<int>(warps)};
    }
  }

  void run(const math::Command& command) const {
    const CurrentDevice current(this->device());
    launch(this->device(), grid_, run_method<Method>, method_, command, this->partials_);
  }

  Method method_;
  Grid grid_;
};

}  // namespace stiction::kernels::cuda
