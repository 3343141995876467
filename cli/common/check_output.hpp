#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "frontend/simulation_options.hpp"

namespace stiction::cli {

/// Throws InputError if the option's `path` cannot be written, is one of the `inputs`, or is the
/// standard output that `json` needs. An empty path was not given.
void check_output(std::string_view option, const std::string& path,
                  std::initializer_list<std::string> inputs, bool json);

/// Throws if an output is bound to fail or to do harm. An empty one was not asked for.
void check_scene_output(const std::string& output, const frontend::SimulateOptions& options);

}  // namespace stiction::cli
