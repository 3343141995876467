#pragma once

#include <vector>

#include "contact/body_input.hpp"
#include "contact/dense_input.hpp"
#include "contact/sparse_input.hpp"
#include "stiction/kernels/errors.hpp"
#include "stiction/kernels/internal/entry_points.hpp"
#include "stiction/kernels/internal/solver.hpp"

namespace stiction {

/// A solve's first check, and no sweep, of a form and of impulses in host memory. Throws
/// InputError for a bad problem. `islands` gets the number of each constraint's island.
template <class Form, class Impulses>
double checked_error(Form form, const Impulses& impulses, ErrorMeasure measure,
                     std::vector<int>* islands = nullptr) {
  // A check writes its answer, so it gets an array of its own.
  std::vector copy(impulses.data(), impulses.data() + impulses.size());
  form.impulses = copy.data();
  const auto solver = kernels::make<kernels::Solver<Form>, Method::pgs>(Device::cpu(1));
  solver->start(form, {.measure = measure});
  solver->check(kernels::Sweeper::When::now);
  const kernels::SolveState state = solver->state();
  using Kind = kernels::Fault::Kind;
  if (state.fault.kind != Kind::none && state.fault.kind != Kind::impulse) {
    throw InputError(describe(form, state.fault));
  }
  if (islands != nullptr) {
    islands->assign(solver->islands().data(), solver->islands().data() + state.constraints);
  }
  return state.best_error;
}

}  // namespace stiction
