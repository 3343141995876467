#pragma once

// A caller's problem and impulses as a Task, whatever their form, precision and memory.

#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

#include "contact/methods/forms.hpp"
#include "contact/methods/host_copy.hpp"
#include "contact/methods/strategy.hpp"
#include "contact/placement.hpp"

namespace stiction::methods {

/// The caller's impulses that are in use, which may lie in two runs.
template <class Input>
std::array<Slice, 2> runs_of(const Input& input) {
  return {{{0, static_cast<int>(input.impulses.size())}}};
}

template <class T>
std::array<Slice, 2> runs_of(const BodyInput<T>& input) {
  const kernels::BodyForm<T> form = input.in_place();
  const World world = form.world(0);
  return {{{3 * world.contacts.first, 3 * world.contacts.count},
           {form.first_row_impulse + world.rows.first, world.rows.count}}};
}

/// About how many numbers a copy of the problem has to go through.
template <class T>
double numbers_in(const DenseInput<T>& input) {
  return static_cast<double>(input.rows()) * input.rows();
}

template <class T>
double numbers_in(const SparseInput<T>& input) {
  return static_cast<double>(input.problem.matrix.values.size());
}

template <class T>
double numbers_in(const BodyInput<T>& input) {
  constexpr double kNumbersPerRow = 60;  // in J and M⁻¹Jᵀ, and in the steps towards them
  return kNumbersPerRow * static_cast<double>(input.impulses.size());
}

/// `Sweep` is a function like Task::sweep.
template <class T, class Input, class Sweep>
class TaskOf final : public Task {
 public:
  TaskOf(const Input& input, VectorView<T> impulses, const Placement& placement,
         const Device& device, Sweep sweep)
      : input_(&input), impulses_(impulses), sweep_(std::move(sweep)), copy_(device) {
    shape = {.rows = static_cast<double>(impulses.size()),
             .sweep_cost =
                 placement.sweep_seconds / (placement.backend == Backend::cpu ? 1 : kCautionOnGpu),
             .copy_cost = kCostOfCopiedNumber * numbers_in(input),
             .largest_impulse = std::numeric_limits<T>::max(),
             .device = device};
    if constexpr (std::is_same_v<Input, DenseInput<T>>) {
      shape.lcp = input.law == kernels::Law::unilateral;
    }
  }

  Result sweep(const Settings& limits, Watcher* watcher) override {
    return sweep_(limits, watcher);
  }

  [[nodiscard]] double most_entries() const override { return most_entries_of(on_host()); }
  [[nodiscard]] System assemble() const override { return system_of(on_host()); }
  [[nodiscard]] kernels::GradientProblem gradient_form() const override {
    return gradient_form_of(on_host());
  }

  [[nodiscard]] Values impulses() const override {
    Values x;
    for (const Slice& run : runs_of(on_host())) {
      std::vector<T> own(run.count);
      transfer(part_of_impulses(run), own);
      x.insert(x.end(), own.begin(), own.end());
    }
    return x;
  }

  void set_impulses(const Values& x) override {
    auto next = x.begin();
    for (const Slice& run : runs_of(on_host())) {
      transfer(std::vector<T>(next, next + run.count), part_of_impulses(run));
      next += run.count;
    }
  }

  [[nodiscard]] bool went_through_host() const { return on_host_ && input_->touches_device(); }

 private:
  /// How far on the slow side the guess of a sweep's time is.
  static constexpr double kCautionOnGpu = 5;
  static constexpr double kCostOfCopiedNumber = 1e-8;

  [[nodiscard]] const Input& on_host() const {
    if (!on_host_) on_host_ = copy_.of(*input_);
    return *on_host_;
  }

  [[nodiscard]] VectorView<T> part_of_impulses(const Slice& run) const {
    return {impulses_.data() + run.first, static_cast<std::size_t>(run.count), impulses_.memory()};
  }

  void transfer(VectorView<const T> from, VectorView<T> to) const {
    if (!from.empty()) detail::copy(shape.device, detail::as_bytes(from), detail::as_bytes(to));
  }

  const Input* input_;
  VectorView<T> impulses_;
  Sweep sweep_;
  mutable HostCopy copy_;
  mutable std::optional<Input> on_host_;
};

}  // namespace stiction::methods
