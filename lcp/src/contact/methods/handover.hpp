#pragma once

#include <memory>
#include <optional>

#include "contact/methods/analysis.hpp"
#include "contact/methods/strategy.hpp"

namespace stiction::methods {

/// Watches Gauss-Seidel, and then gradient steps, and stops them once another method promises to be
/// faster. Every choice follows from counts, so that a solve repeats exactly.
class Handover final : public Watcher {
 public:
  Handover(const Task& task, const Settings& settings);

  bool calls_off(const kernels::Course& course) override;

  /// From here on it watches gradient steps of this cost, which follow `so_far`.
  void watch_gradient(double step_cost, const Result& so_far);

  /// Whether to factorise, now that what it watched has ended.
  [[nodiscard]] bool should_factorise(const Result& so_far);

  /// Whether Gauss-Seidel was only slow, and would have gone on.
  [[nodiscard]] bool called_off_sweeps() const { return called_off_sweeps_; }
  [[nodiscard]] const Analysis& analysis() const { return *analysis_; }

 private:
  double forecast(double steps, double error);
  [[nodiscard]] double worth_of_factorisation(double steps, double ahead) const;
  [[nodiscard]] bool is_worth_momentum(double sweeps, double ahead) const;
  bool affords(double cost);

  const Task* task_;
  const Settings* settings_;
  bool watches_sweeps_ = true;
  double step_cost_;
  double most_steps_;
  double last_steps_ = 0;
  double last_error_ = 0;

  std::optional<double> entries_;
  std::unique_ptr<Analysis> analysis_;
  bool too_large_ = false;
  bool called_off_sweeps_ = false;
  enum class Choice : std::uint8_t { none, gradient, factorisation } choice_ = Choice::none;
};

}  // namespace stiction::methods
