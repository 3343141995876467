#pragma once

#include <string>
#include <vector>

#include "cli/common/exit_status.hpp"
#include "stiction/lcp/form.hpp"
#include "stiction/lcp/settings.hpp"

namespace stiction::cli {

/// The arguments of `stiction solve`, each valid on its own. An empty path was not given.
struct SolveOptions {
  std::vector<std::string> files{};
  std::string rhs{};
  std::string start{};
  std::string start_duals{};
  std::string out{};
  std::string duals{};
  std::string reduced_costs{};
  std::string out_dir{};
  std::string device = "auto";
  std::string precision = "f64";
  io::Form form = io::Form::automatic;
  int threads = 0;
  Settings settings{};
  bool limits_iterations = false;  ///< Whether `settings.max_iterations` was given.
  bool relax_integers = false;
  bool json = false;
  bool no_mpi = false;
};

/// Solves and reports each file. Throws, before it reads any, if the options do not fit together
/// or the device is missing.
ExitStatus solve_files(const SolveOptions& options);

}  // namespace stiction::cli
