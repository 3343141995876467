#include "stiction/lcp/qp_solver.hpp"

#include <utility>

#include "program/input.hpp"
#include "qp/search.hpp"

namespace stiction {

template <class T>
QpSolver<T>::QpSolver(const Device& device, Settings settings)
    : device_(device), settings_(std::move(settings)) {
  validate(settings_, Method::interior_point);
}

template <class T>
Result QpSolver<T>::solve(const QuadraticProgram<T>& program, const ProgramSolution<T>& solution) {
  Monitor monitor(settings_, Method::interior_point);
  programs::ProgramInput input(device_);
  const programs::GivenProgram checked = input.check(program, monitor.deadline());
  programs::require_fit(solution, checked, device_);
  const bool is_convex = programs::require_convex(checked, device_.threads(), monitor.deadline());
  programs::Answer answer =
      programs::search(checked, monitor, programs::round_to<T>, device_.threads());
  // If the deadline cut either of those short, a point that passes the check need be no optimum.
  if (answer.status == Status::solved && !(is_convex && checked.is_complete)) {
    answer.status = monitor.deadline().status();
  }
  programs::deliver(answer.x, solution.x, device_);
  programs::deliver(answer.duals, solution.duals, device_);
  programs::deliver(answer.reduced_costs, solution.reduced_costs, device_);
  return {.status = answer.status,
          .backend = Backend::cpu,
          .method = Method::interior_point,
          .through_host = programs::touches_device(program.linear, solution) ||
                          programs::touches_device(program.hessian),
          .iterations = monitor.iterations(),
          .error = answer.error,
          .seconds = monitor.seconds(),
          .objective = answer.objective};
}

template <class T>
Result QpSolver<T>::solve(const LinearProgram<T>& program, const ProgramSolution<T>& solution) {
  return solve(QuadraticProgram<T>{.linear = program}, solution);
}

template class QpSolver<float>;
template class QpSolver<double>;

}  // namespace stiction
