#pragma once

#include "cli/common/exit_status.hpp"
#include "frontend/simulation_options.hpp"

namespace stiction::cli {

ExitStatus simulate(const frontend::SimulateOptions& options);

void list_scenes(bool json);

}  // namespace stiction::cli
