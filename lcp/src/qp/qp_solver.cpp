#include "stiction/lcp/qp_solver.hpp"

#include <utility>

#include "contact/messages.hpp"
#include "program/input.hpp"
#include "qp/convexity.hpp"
#include "qp/search.hpp"

namespace stiction {
namespace {

void require_interior_point(const Settings& settings) {
  if (settings.method == Method::automatic || settings.method == Method::interior_point) return;
  throw InputError(sentence("the method ", to_string(settings.method),
                            " cannot solve a quadratic program; use ", to_string(Method::automatic),
                            " or ", to_string(Method::interior_point)));
}

}  // namespace

template <class T>
QpSolver<T>::QpSolver(const Device& device, Settings settings)
    : device_(device), settings_(std::move(settings)) {
  validate(settings_);
  require_interior_point(settings_);
}

template <class T>
Result QpSolver<T>::solve(const QuadraticProgram<T>& program, const ProgramSolution<T>& solution) {
  Monitor monitor(settings_);
  require_interior_point(settings_);
  const programs::Program checked = programs::checked_program(program, device_);
  programs::require_fit(solution, checked, device_);
  programs::require_convex(checked);
  const programs::Answer answer = programs::search(checked, monitor, programs::round_to<T>);
  programs::deliver(answer.x, solution.x, device_);
  programs::deliver(answer.duals, solution.duals, device_);
  programs::deliver(answer.reduced_costs, solution.reduced_costs, device_);
  return {.status = answer.status,
          .backend = Backend::cpu,
          .method = Method::interior_point,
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
