#pragma once

#include <string>

#include "cli/exit_status.hpp"
#include "cli/simulation_options.hpp"

namespace stiction::cli {

/// Throws if an output is bound to fail or to do harm. An empty one was not asked for.
void check_scene_output(const std::string& output, const SimulateOptions& options);

ExitStatus simulate(const SimulateOptions& options);

void list_scenes(bool json);

}  // namespace stiction::cli
