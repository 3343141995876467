#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "cli/common/exit_status.hpp"
#include "frontend/simulation_options.hpp"
#include "stiction/kernels/result.hpp"

namespace stiction::cli {

struct StabilityOptions {
  /// The scene, the steps that settle it, the device, and `json`.
  frontend::SimulateOptions run{.steps = 0};
  std::optional<int> sides{};
  std::optional<double> gap{};
  std::optional<double> slack{};
  std::vector<double> towards{};
  bool no_margin = false;
  Method method = Method::automatic;
  double time_limit = std::numeric_limits<double>::infinity();
  std::string forces{};
  std::string motions{};
};

ExitStatus judge_stability(const StabilityOptions& options);

}  // namespace stiction::cli
