#pragma once

#include "stiction/kernels/view.hpp"

#include "stiction/kernels/internal/solve_state.hpp"

namespace stiction::kernels {

/// One method for one form of contact problem, on one back end. It keeps its workspace from one
/// solve to the next.
///
/// A form's arrays lie in the back end's memory, and must stay as they are until the solve has
/// ended. Its impulses are the warm start. Each check writes those of the islands that it has
/// improved.
template <class Form>
class Solver : public Sweeper {
 public:
  /// Validates a problem of one world, and finds its islands.
  virtual void start(const Form& form, const StopCriteria& criteria) = 0;

  /// Queues the whole solve of every world, each of which stops by itself and has its own result.
  virtual void enqueue(const Form& form, const StopCriteria& criteria, Result* results) = 0;

  /// An IslandLabel for each constraint of the solve that start() began, in the back end's memory.
  [[nodiscard]] virtual VectorView<const int> islands() const = 0;
};

/// Newton's method and the interior-point method, for each island of a queued solve by itself.
template <class Form>
class QueuedIslands {
 public:
  QueuedIslands() = default;
  QueuedIslands(const QueuedIslands&) = delete;
  QueuedIslands& operator=(const QueuedIslands&) = delete;
  virtual ~QueuedIslands() = default;

  /// Goes on with the worlds that an earlier stage has left open, and updates their results. It
  /// changes only the impulses, so a stage that resumes must follow, to check them.
  virtual void enqueue(const Form& form, const StopCriteria& criteria, Result* results) = 0;
};

}  // namespace stiction::kernels
