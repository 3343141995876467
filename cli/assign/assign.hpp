#pragma once

#include <string>

#include "cli/common/exit_status.hpp"
#include "stiction/lcp/cost_file.hpp"
#include "stiction/lcp/settings.hpp"

namespace stiction::cli {

/// The arguments of `stiction assign`, each valid on its own. An empty path was not given.
struct AssignOptions {
  std::string file{};
  std::string out{};
  std::string device = "auto";
  std::string precision = "f64";
  io::CostReadOptions reading{};
  Settings settings{};
  bool json = false;
};

/// Throws, before it reads the file, if the options do not fit together or the device is missing.
ExitStatus assign_file(const AssignOptions& options);

}  // namespace stiction::cli
