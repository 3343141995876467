#pragma once

#include "cpu/solver.hpp"
#include "methods/method.hpp"

namespace stiction::kernels::cpu {

/// A method of methods/method.hpp as a Solver. Threads share one problem, or each takes worlds.
template <class Method>
class MethodSolver final : public CpuSolver<typename Method::Operator::Form> {
  using Operator = typename Method::Operator;
  using Form = typename Operator::Form;

 public:
  using CpuSolver<Form>::CpuSolver;

  void start(const Form& form, const StopCriteria& criteria) override {
    load(form);
    this->islands_ = method_.world(0).islands;
    run({.starts = true, .criteria = criteria});
  }

  void advance(std::int64_t iterations) override { run({.iterations = iterations}); }
  void check(Sweeper::When when) override { run({.checks = true, .when = when}); }
  SolveState state() override { return method_.state(); }

  void enqueue(const Form& form, const StopCriteria& criteria, Result* results) override {
    load(form);
    run(math::Command::whole_solve(criteria, results));
  }

 private:
  // Fewer would take a thread less time than the fork and the join.
  static constexpr double kNumbersPerThread = 24'576;

  void load(const Form& form) {
    this->arena_.rewind();
    method_ = Method::allocate(this->arena_, Operator::allocate(this->arena_, form));
    if constexpr (requires { method_.op.earlier; }) scan_reaches(form, method_.op.earlier);
    this->threads_ = this->threads_for(method_.op.size() / kNumbersPerThread);
  }

  void run(const math::Command& command) {
    const ThreadTeam& team = this->team_;
    this->team_.assemble(this->threads_, [&] {
      if (method_.op.worlds() == 1) return run_world(team, 0, command);
      team.take_turns(method_.op.worlds(),
                      [&](int /*member*/, int world) { run_world(ThreadTeam(), world, command); });
    });
  }

  void run_world(const ThreadTeam& team, int world, const math::Command& command) const {
    math::execute(team, method_.world(world), world, command);
  }

  Method method_;
};

}  // namespace stiction::kernels::cpu
