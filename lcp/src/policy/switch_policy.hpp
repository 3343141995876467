#pragma once

#include <cstdint>

#include "policy/hard_islands.hpp"

namespace stiction::policy {

/// Watches Gauss-Seidel or gradient steps, and stops them once another method promises to be faster
/// for some island. It gives slow sweeps momentum. Every choice follows from counts, so that a
/// solve repeats exactly.
class SwitchPolicy final : public Watcher {
 public:
  SwitchPolicy(Task& task, HardIslands& islands, const Settings& settings)
      : task_(&task), islands_(&islands), settings_(&settings) {}

  /// Must come before each run. `iterations` are those of all the runs so far.
  void watch(Method method, std::int64_t iterations);

  bool calls_off(const kernels::SolveState& state) override;

  /// Whether any islands are chosen to be factorised, now that the run has ended in this state.
  [[nodiscard]] bool chooses_islands(const kernels::SolveState& state);

  /// Whether plain Gauss-Seidel was only slow, and would have gone on.
  [[nodiscard]] bool called_off_sweeps() const { return called_off_sweeps_ || has_accelerated_; }

  /// Whether the sweeps of the latest run got momentum.
  [[nodiscard]] bool is_accelerated() const { return is_accelerated_; }

 private:
  void accelerate_if_slow(const kernels::SolveState& state, double left);
  double forecast(double steps, double error);
  [[nodiscard]] double worth_of_factorisation(double steps, double ahead) const;

  Task* task_;
  HardIslands* islands_;
  const Settings* settings_;
  Method method_ = Method::pgs;
  /// The iterations before this run: all of them, and those before its method's first.
  double before_run_ = 0;
  double before_method_ = 0;
  double last_steps_ = 0;
  double last_error_ = 0;
  bool called_off_sweeps_ = false;
  bool wants_gradient_ = false;
  bool is_accelerated_ = false;
  bool has_accelerated_ = false;
};

}  // namespace stiction::policy
