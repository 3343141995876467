#pragma once

#include <memory>

#include "stiction/step/stepper.hpp"

namespace stiction::step::queued {

/// Stepper::enqueue, with its workspace and its memory.
template <class T>
class QueuedStep {
 public:
  explicit QueuedStep(const Device& device);
  QueuedStep(const QueuedStep&) = delete;
  QueuedStep& operator=(const QueuedStep&) = delete;
  ~QueuedStep();

  void enqueue(double seconds, const StepSettings& settings, const QueuedStepInput<T>& input,
               const StepOutput<T>& output, VectorView<QueuedStepReport> report);

  /// A copy of the memory, or null if there has been no step.
  [[nodiscard]] std::shared_ptr<const KeptState> state() const;
  /// With null, it forgets.
  void restore(const KeptState* state);

 private:
  class Site;

  /// Moves the memory where it is to be, with room for so many contacts.
  void reserve(const Device& where, int capacity);

  Device device_;
  std::unique_ptr<KeptState> memory_;
  std::unique_ptr<Site> site_;
};

extern template class QueuedStep<float>;
extern template class QueuedStep<double>;

}  // namespace stiction::step::queued
