#pragma once

// Each form of problem as the methods see it. The problems are in host memory, and have been
// checked.

#include <limits>
#include <type_traits>
#include <utility>

#include "contact/body_input.hpp"
#include "contact/dense_input.hpp"
#include "contact/methods/strategy.hpp"
#include "contact/placement.hpp"
#include "contact/sparse_input.hpp"

namespace stiction::methods {

template <class T>
double most_entries_of(const DenseInput<T>& input);
template <class T>
double most_entries_of(const SparseInput<T>& input);
template <class T>
double most_entries_of(const BodyInput<T>& input);

template <class T>
System system_of(const DenseInput<T>& input);
template <class T>
System system_of(const SparseInput<T>& input);
template <class T>
System system_of(const BodyInput<T>& input);

template <class T>
kernels::GradientProblem gradient_form_of(const DenseInput<T>& input);
template <class T>
kernels::GradientProblem gradient_form_of(const SparseInput<T>& input);
template <class T>
kernels::GradientProblem gradient_form_of(const BodyInput<T>& input);

/// Calls `visit(row, column, value)` for the entries in one contact's rows.
template <class T, class Visit>
void for_each_entry(const kernels::SparseProblem<T>& problem, int contact, Visit visit) {
  for (int at = problem.row_starts[contact]; at < problem.row_starts[contact + 1]; ++at) {
    for (int entry = 0; entry < kernels::kBlockEntries; ++entry) {
      visit(3 * contact + entry / 3, 3 * problem.columns[at] + entry % 3, problem.block(at)[entry]);
    }
  }
}

/// The caller's impulses that are in use, which may lie in two runs.
template <class T>
using ImpulseRuns = std::array<std::span<T>, 2>;

template <class T>
ImpulseRuns<T> runs_of(VectorView<T> impulses) {
  return {std::span(impulses.data(), impulses.size())};
}

template <class T>
ImpulseRuns<T> runs_of(const BodyInput<T>& input) {
  const kernels::BodyForm<T> form = input.in_place();
  const World world = form.world(0);
  const std::span all(input.impulses.data(), input.impulses.size());
  return {all.subspan(3 * world.contacts.first, 3 * world.contacts.count),
          all.subspan(form.first_row_impulse + world.rows.first, world.rows.count)};
}

/// `Answer` is where the impulses go, and `Sweep` is a function like Task::sweep.
template <class T, class Input, class Answer, class Sweep>
class TaskOf final : public Task {
 public:
  TaskOf(const Input& input, const Answer& answer, const Placement& placement, const Device& device,
         Sweep sweep)
      : input_(&input), answer_(&answer), sweep_(std::move(sweep)) {
    shape = {.rows = static_cast<double>(input.impulses.size()),
             .sweep_cost =
                 placement.sweep_seconds / (placement.backend == Backend::cpu ? 1 : kCautionOnGpu),
             .largest_impulse = std::numeric_limits<T>::max(),
             .device = device};
    if constexpr (std::is_same_v<Input, DenseInput<T>>) {
      shape.lcp = input.law == kernels::Law::unilateral;
    }
  }

  Result sweep(const Settings& limits, Watcher* watcher) override {
    return sweep_(limits, watcher);
  }

  [[nodiscard]] double most_entries() const override { return most_entries_of(*input_); }
  [[nodiscard]] System assemble() const override { return system_of(*input_); }
  [[nodiscard]] kernels::GradientProblem gradient_form() const override {
    return gradient_form_of(*input_);
  }

  [[nodiscard]] Values impulses() const override {
    Values x;
    for (const std::span<T> run : runs_of(*answer_)) x.insert(x.end(), run.begin(), run.end());
    return x;
  }

  void set_impulses(const Values& x) override {
    auto next = x.begin();
    for (const std::span<T> run : runs_of(*answer_)) {
      for (T& impulse : run) impulse = static_cast<T>(*next++);
    }
  }

 private:
  /// How far on the slow side the guess of a sweep's time is.
  static constexpr double kCautionOnGpu = 5;

  const Input* input_;
  const Answer* answer_;
  Sweep sweep_;
};

}  // namespace stiction::methods
