#include "contact/host_problem.hpp"

#include "contact/host_problem_of.hpp"

namespace stiction {

template <class Form>
std::unique_ptr<FormOnHost<Form>> make_host_problem() {
  return std::make_unique<HostProblemOf<OperatorOf<Form>>>();
}

template std::unique_ptr<FormOnHost<kernels::DenseProblem<float>>> make_host_problem();
template std::unique_ptr<FormOnHost<kernels::DenseProblem<double>>> make_host_problem();
template std::unique_ptr<FormOnHost<kernels::SparseProblem<float>>> make_host_problem();
template std::unique_ptr<FormOnHost<kernels::SparseProblem<double>>> make_host_problem();
template std::unique_ptr<FormOnHost<kernels::BodyForm<float>>> make_host_problem();
template std::unique_ptr<FormOnHost<kernels::BodyForm<double>>> make_host_problem();

}  // namespace stiction
